#include "nnue/sparse_batch.h"

#include "core/error.h"

namespace plyline::nnue {
namespace {

const stream::Encoding sparse_layout = {"nnue",
                                        {{"features", stream::ElementType::u16, {kPerspectives, kMostPieces}},
                                         {"pieces", stream::ElementType::u8, {}},
                                         {"score", stream::ElementType::i16, {}},
                                         {"result", stream::ElementType::i8, {}}}};

// The other tensors lie where they do without these.
const stream::Encoding relation_layout = [] {
    stream::Encoding layout = sparse_layout;
    layout.tensors.push_back({"relations", stream::ElementType::u16, {kPerspectives, kMostRelations}});
    layout.tensors.push_back({"relation_counts", stream::ElementType::u8, {kPerspectives, 2}});
    return layout;
}();

template <typename Byte>
struct TensorFinder {
    TensorFinder(const stream::Encoding& encoding, std::span<Byte> bytes, size_t count)
        : layout(encoding), payload(bytes), samples(count) {
        if (payload.size() < stream::payload_bytes(layout, samples)) {
            throw Error("a batch of {} bytes is too short for {} positions", payload.size(), samples);
        }
    }

    template <typename Item>
    void point(std::span<Item>& tensor, std::string_view name, size_t per_sample) const {
        Byte* start = payload.data() + stream::tensor_offset(layout, samples, name);
        tensor = {reinterpret_cast<Item*>(start), samples * per_sample};
    }

    const stream::Encoding& layout;
    std::span<Byte> payload;
    size_t samples;
};

}  // namespace

stream::Encoding sparse_encoding(const FeatureSet& features) {
    const stream::Encoding& layout = features.has_relations() ? relation_layout : sparse_layout;
    return {fmt::format("{}/{}", layout.name, features.name), layout.tensors};
}

template <typename Byte>
SparseTensors<Byte>::SparseTensors(std::span<Byte> payload, size_t samples) {
    const TensorFinder<Byte> finder(sparse_layout, payload, samples);
    finder.point(features, "features", kPerspectives * kMostPieces);
    finder.point(pieces, "pieces", 1);
    finder.point(scores, "score", 1);
    finder.point(results, "result", 1);
}

template <typename Byte>
SparseTensors<Byte>::SparseTensors(std::span<Byte> payload, size_t samples, const FeatureSet& set)
    : SparseTensors(payload, samples) {
    if (set.has_relations()) {
        const TensorFinder<Byte> finder(relation_layout, payload, samples);
        finder.point(relations, "relations", kPerspectives * kMostRelations);
        finder.point(relation_counts, "relation_counts", kPerspectives * 2);
        high_start = static_cast<uint32_t>(set.threat_rows() / 2);
    }
}

void write_relations(const WritableSparseBatch& batch, size_t view, std::vector<uint32_t> rows) {
    const auto high =
        std::ranges::stable_partition(rows, [&](uint32_t row) { return row < batch.high_start; });
    batch.relation_counts[2 * view] = static_cast<uint8_t>(rows.size());
    batch.relation_counts[2 * view + 1] = static_cast<uint8_t>(rows.size() - high.size());
    std::ranges::for_each(high, [&](uint32_t& row) { row -= batch.high_start; });
    rows.resize(kMostRelations, kNoFeature);
    std::ranges::copy(rows, &batch.relations[view * kMostRelations]);
}

template class SparseTensors<const std::byte>;
template class SparseTensors<std::byte>;

}  // namespace plyline::nnue
