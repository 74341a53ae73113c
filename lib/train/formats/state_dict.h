// The files of torch.save, read and written without libtorch. Reading executes nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_file.h"
#include "train/model/tensor_info.h"

namespace plyline::train {

// How many of a file's first bytes looks_like_state_dict() needs.
inline constexpr size_t kStateDictStartSize = 512;
bool looks_like_state_dict(std::span<const std::byte> start);

// Whether write_state_dict() made the file that has these first kilobytes. Another may hold more than
// weights.
bool is_own_state_dict(std::span<const std::byte> start);

// Both the zip format and the one before PyTorch 1.6. Nested dictionaries, and the parts of a module that was
// saved whole, are flattened with dots: "state_dict.model.l1.weight". All else in the file is ignored.
class StateDict {
public:
    // Reads the description alone. Throws Error.
    explicit StateDict(const std::string& path);

    const std::string& name() const { return file_.name(); }

    // In the file's order.
    const std::vector<TensorInfo>& tensors() const { return tensors_; }
    std::optional<int64_t> integer(const std::string& key) const;

    // Converts from any real type and any strides. Throws Error unless the file has a tensor of this name and
    // shape, undamaged and finite.
    void read(const TensorInfo& tensor, std::span<float> values) const;

    // Where a tensor lies in its storage, in elements.
    struct Layout {
        std::string storage;
        size_t type = 0;
        uint64_t offset = 0;
        std::vector<size_t> strides;
    };

private:
    class Finder;

    // A member of the zip archive, or else a stretch of the file.
    struct Storage {
        std::string member;
        uint64_t offset = 0;
        uint64_t size = 0;
    };

    std::vector<std::byte> read_storage(const Storage& storage, std::string_view what) const;
    void open_zip();
    void open_legacy();

    InputFile file_;
    std::vector<TensorInfo> tensors_;
    std::vector<Layout> layouts_;
    std::map<std::string, int64_t> integers_;
    std::map<std::string, Storage> storages_;
};

// A flat dictionary of float32 tensors, which torch.load accepts with weights_only=True.
void write_state_dict(const std::string& path, std::span<const TensorInfo> tensors,
                      const std::function<void(const TensorInfo&, std::span<float>)>& fill);

}  // namespace plyline::train
