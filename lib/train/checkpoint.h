// Checkpoint files: float32 tensors and text metadata in the safetensors format, with a version and checksum.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/input_file.h"
#include "train/tensor_info.h"

namespace plyline::train {

// Every checkpoint has the keys "net", as NetCatalogue::resolve() spells it, and "step".
using Metadata = std::map<std::string, std::string>;

// Asks for one tensor at a time, so that only the largest is ever copied. Writes nothing, and throws
// Error, if a value is not finite.
void write_checkpoint(const std::string& path, const Metadata& metadata, std::span<const TensorInfo> tensors,
                      const std::function<void(const TensorInfo&, std::span<float>)>& fill);

class Checkpoint {
public:
    // Reads and checks the header alone.
    explicit Checkpoint(const std::string& path);

    const std::string& name() const { return file_.name(); }
    const Metadata& metadata() const { return metadata_; }
    const std::vector<TensorInfo>& tensors() const { return tensors_; }

    // Reads the whole file and throws Error if its checksum is wrong.
    void verify() const;

    // Throws Error unless the file has a tensor of this name and shape.
    void read(const TensorInfo& tensor, std::span<float> values) const;

private:
    InputFile file_;
    Metadata metadata_;
    std::vector<TensorInfo> tensors_;
    std::vector<uint64_t> offsets_;
};

}  // namespace plyline::train
