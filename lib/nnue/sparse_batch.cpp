#include "nnue/sparse_batch.h"

#include "core/error.h"

namespace plyline::nnue {
namespace {

const stream::Encoding sparse_layout = {"nnue",
                                        {{"features", stream::ElementType::u16, {kPerspectives, kMostPieces}},
                                         {"pieces", stream::ElementType::u8, {}},
                                         {"score", stream::ElementType::i16, {}},
                                         {"result", stream::ElementType::i8, {}}}};

}  // namespace

stream::Encoding sparse_encoding(const FeatureSet& features) {
    return {fmt::format("{}/{}", sparse_layout.name, features.name), sparse_layout.tensors};
}

template <typename Byte>
SparseTensors<Byte>::SparseTensors(std::span<Byte> payload, size_t samples) {
    if (payload.size() < stream::payload_bytes(sparse_layout, samples)) {
        throw Error("a batch of {} bytes is too short for {} positions", payload.size(), samples);
    }
    const auto point = [&]<typename Item>(std::span<Item>& tensor, std::string_view name, size_t per_sample) {
        Byte* start = payload.data() + stream::tensor_offset(sparse_layout, samples, name);
        tensor = {reinterpret_cast<Item*>(start), samples * per_sample};
    };
    point(features, "features", kPerspectives * kMostPieces);
    point(pieces, "pieces", 1);
    point(scores, "score", 1);
    point(results, "result", 1);
}

template class SparseTensors<const std::byte>;
template class SparseTensors<std::byte>;

}  // namespace plyline::nnue
