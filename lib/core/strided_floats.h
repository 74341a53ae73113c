// Equal runs of floats at equal distances, such as some columns of a matrix. They may be on any device.
#pragma once

#include <cstddef>
#include <span>

namespace plyline {

struct StridedFloats {
    float* first = nullptr;
    size_t run_size = 0;
    size_t runs = 1;
    size_t stride = run_size;

    std::span<float> run(size_t index) const { return {first + index * stride, run_size}; }
};

}  // namespace plyline
