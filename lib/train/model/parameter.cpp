#include "train/model/parameter.h"

#include "core/bytes.h"

namespace plyline::train {

Layout strided_layout(size_t size, std::vector<size_t> extents, std::vector<size_t> strides) {
    return {size, [extents = std::move(extents), strides = std::move(strides)](const StretchVisitor& visit) {
                size_t plain = 0;
                const auto walk = [&](const auto& deeper, size_t axis, size_t laid) -> void {
                    const size_t length = axis == extents.size() ? 1 : extents[axis];
                    if (axis == extents.size() || (axis + 1 == extents.size() && strides[axis] == 1)) {
                        visit(plain, laid, length);
                        plain += length;
                        return;
                    }
                    for (size_t index = 0; index < length; ++index) {
                        deeper(deeper, axis + 1, laid + index * strides[axis]);
                    }
                };
                walk(walk, 0, 0);
            }};
}

Layout plain_layout(const TensorInfo& tensor, size_t multiple) {
    return strided_layout(round_up(tensor.size(), multiple), {tensor.size()}, {1});
}

}  // namespace plyline::train
