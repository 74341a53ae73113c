// Checkpoint files: float32 tensors and text metadata in the safetensors format, with a version and checksum.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/input_file.h"
#include "core/page_buffer.h"
#include "train/model/tensor_info.h"

namespace plyline::train {

// Every checkpoint has the keys "net", as NetCatalogue::resolve() spells it, and "step".
// The keys "format", "format_version" and "checksum" belong to the file, and a reader does not see them.
using Metadata = std::map<std::string, std::string>;

// The file is not what was written, as opposed to unreadable or from a later release.
class DamagedCheckpoint : public Error {
public:
    using Error::Error;
};

// A loss or a weight is infinite or not a number.
class NotFinite : public Error {
public:
    using Error::Error;
};

// Asks for one tensor at a time, so that only the largest is ever copied. Writes nothing, and throws
// NotFinite, if a value is not finite.
void write_checkpoint(const std::string& path, const Metadata& metadata, std::span<const TensorInfo> tensors,
                      const std::function<void(const TensorInfo&, std::span<float>)>& fill);

// Scratch space through which each of the tensors can pass in turn.
PageBuffer<float> room_for_largest(std::span<const TensorInfo> tensors);

class Checkpoint {
public:
    // Reads and checks the header alone.
    explicit Checkpoint(const std::string& path);

    const std::string& name() const { return file_.name(); }
    const Metadata& metadata() const { return metadata_; }
    const std::vector<TensorInfo>& tensors() const { return tensors_; }

    // Each throws DamagedCheckpoint unless the metadata has the key, with a value of that kind.
    const std::string& text(const std::string& key) const;
    uint64_t count(const std::string& key) const;
    double real(const std::string& key) const;

    // Reads the whole file and throws Error if its checksum is wrong.
    void verify() const;

    // Throws Error unless the file has a tensor of this name and shape.
    void read(const TensorInfo& tensor, std::span<float> values) const;

private:
    std::string read_header() const;
    void parse_header(const std::string& header);
    void check_format(const std::string& header);
    [[noreturn]] void refuse(const std::string& cause) const;

    InputFile file_;
    Metadata metadata_;
    std::vector<TensorInfo> tensors_;
    std::vector<uint64_t> offsets_;
    uint64_t checksum_offset_ = 0;  // Of its digits in the file.
    std::string checksum_;
};

}  // namespace plyline::train
