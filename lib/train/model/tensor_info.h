// The name and shape of a float32 tensor, as checkpoints store it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::train {

// The names of the optimiser's tensors start with this. All others are the net's weights.
inline constexpr std::string_view kOptimiserPrefix = "optimizer.";

struct TensorInfo {
    std::string name;
    std::vector<size_t> shape;  // Row-major: the last index runs fastest.

    size_t size() const {
        size_t product = 1;
        for (const size_t extent : shape) {
            product *= extent;
        }
        return product;
    }

    bool is_optimiser_state() const { return name.starts_with(kOptimiserPrefix); }
    bool operator==(const TensorInfo&) const = default;
};

// All but the optimiser's.
inline std::vector<TensorInfo> weights_among(std::vector<TensorInfo> tensors) {
    std::erase_if(tensors, [](const TensorInfo& tensor) { return tensor.is_optimiser_state(); });
    return tensors;
}

}  // namespace plyline::train
