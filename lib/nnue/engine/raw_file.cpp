#include "nnue/engine/raw_file.h"

#include <cmath>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"
#include "nnue/engine/factoring.h"
#include "nnue/engine/stored_order.h"

namespace plyline::nnue {
namespace {

std::vector<StoredTensor> raw_tensors(const Shape& shape) {
    std::vector<StoredTensor> tensors;
    for (const auto& item : shape.file_layout().items) {
        if (const auto* tensor = std::get_if<StoredTensor>(&item);
            tensor != nullptr && tensor->bucket.value_or(0) == 0) {
            tensors.push_back(*tensor);
            tensors.back().bucket.reset();
            tensors.back().order = is_dense(tensor->role) ? input_major_order() : std::vector<Axis>();
        }
    }
    return tensors;
}

}  // namespace

size_t raw_bytes(const Shape& shape) {
    const auto numbers_in = [&](const StoredTensor& tensor) { return StoredOrder(shape, tensor).size(); };
    return sizeof(float) * sum_of(raw_tensors(shape), numbers_in);
}

std::string raw_file_bytes(const FloatNet& net) {
    std::string bytes(raw_bytes(net.shape()), '\0');
    std::byte* next = std::as_writable_bytes(std::span(bytes)).data();
    for (const StoredTensor& tensor : raw_tensors(net.shape())) {
        const std::vector<float> values = net.folded(tensor.role, tensor.layer);
        StoredOrder(net.shape(), tensor).for_each([&](size_t index) {
            store_little(std::exchange(next, next + sizeof(float)), values[index]);
        });
    }
    return bytes;
}

train::Weights read_raw_file(const Shape& shape, const std::string& name, std::span<const std::byte> bytes) {
    const Parameters parameters(shape);
    std::vector<std::vector<float>> values = zero_values(parameters);
    const std::byte* next = bytes.data();
    for (const StoredTensor& tensor : raw_tensors(shape)) {
        std::vector<float>& own = values[parameters.index_of(tensor.role, tensor.layer).value_or(0)];
        StoredOrder(shape, tensor).for_each([&](size_t index) {
            own[index] = load_little<float>(std::exchange(next, next + sizeof(float)));
            if (!std::isfinite(own[index])) {
                throw Error("{}: {} holds a value that is not finite", name, tensor.name);
            }
        });
    }
    part_with_factors(shape, values);
    return weights_of(shape, std::move(values));
}

}  // namespace plyline::nnue
