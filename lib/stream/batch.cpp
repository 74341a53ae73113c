#include "stream/batch.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"

namespace plyline::stream {
namespace {

size_t padded_tensor_bytes(const TensorSpec& tensor, size_t batch_size) {
    constexpr size_t kTensorAlignment = 64;
    return round_up(tensor_bytes(tensor, batch_size), kTensorAlignment);
}

}  // namespace

size_t element_bytes(ElementType type) {
    switch (type) {
        case ElementType::u8:
        case ElementType::i8:
            return 1;
        case ElementType::u16:
        case ElementType::i16:
            return 2;
        case ElementType::u32:
        case ElementType::i32:
        case ElementType::f32:
            return 4;
        case ElementType::u64:
            break;
    }
    return 8;
}

size_t tensor_offset(const Encoding& encoding, size_t batch_size, std::string_view name) {
    size_t offset = 0;
    for (const TensorSpec& tensor : encoding.tensors) {
        if (tensor.name == name) {
            return offset;
        }
        offset += padded_tensor_bytes(tensor, batch_size);
    }
    throw Error("the encoding {} has no tensor '{}'", encoding.name, name);
}

size_t payload_bytes(const Encoding& encoding, size_t batch_size) {
    return sum_of(encoding.tensors,
                  [&](const TensorSpec& one) { return padded_tensor_bytes(one, batch_size); });
}

size_t tensor_bytes(const TensorSpec& tensor, size_t batch_size) {
    size_t bytes = batch_size * element_bytes(tensor.type);
    for (const size_t extent : tensor.sample_shape) {
        bytes *= extent;
    }
    return bytes;
}

void clear_padding(std::span<std::byte> payload, const Encoding& encoding, size_t batch_size) {
    for (const TensorSpec& tensor : encoding.tensors) {
        const size_t padded = padded_tensor_bytes(tensor, batch_size);
        std::ranges::fill(payload.first(padded).subspan(tensor_bytes(tensor, batch_size)), std::byte{0});
        payload = payload.subspan(padded);
    }
}

}  // namespace plyline::stream
