#include "nnue/gpu/batch_packer.h"

#include <algorithm>
#include <numeric>

#include "core/bytes.h"

namespace plyline::nnue::on_gpu {
namespace {

// The arrays of Inputs, in this order, so that each is aligned and only the last has a varying length.
template <typename Byte>
struct PackedArrays {
    template <typename Item>
    using Pointer = std::conditional_t<std::is_const_v<Byte>, const Item*, Item*>;

    PackedArrays(Byte* start, size_t positions)
        : labels(reinterpret_cast<Pointer<Label>>(start)),
          lists(reinterpret_cast<Pointer<RowList>>(labels + positions)),
          placements(reinterpret_cast<Pointer<Placement>>(lists + kPerspectives * positions)),
          rows(reinterpret_cast<Pointer<uint32_t>>(start + bytes_before_rows(positions))) {}

    static size_t bytes_before_rows(size_t positions) {
        return round_up(positions * (sizeof(Label) + kPerspectives * sizeof(RowList) + sizeof(Placement)),
                        gpu::kWidestAccess);
    }

    Pointer<Label> labels;
    Pointer<RowList> lists;
    Pointer<Placement> placements;
    Pointer<uint32_t> rows;
};

size_t packed_bytes(size_t positions, size_t rows) {
    return PackedArrays<std::byte>::bytes_before_rows(positions) + rows * sizeof(uint32_t);
}

// Lists are copied in whole blocks and masked, since a branch on their length would be mispredicted.
constexpr int32_t kBlockRows = 32;
static_assert(kMostPieces == kBlockRows && kMostRelations % kBlockRows == 0);

constexpr uint32_t mask_if(bool condition) {
    return -static_cast<uint32_t>(condition);
}

// Adds `base` to each stored number, and `high_start` too from `low_count` on. Returns the largest result
// among the first `count`.
uint32_t widen_block(const uint16_t* stored, int32_t count, uint32_t base, int32_t low_count,
                     uint32_t high_start, uint32_t* rows) {
    uint32_t largest = 0;
    for (int32_t place = 0; place < kBlockRows; ++place) {
        const uint32_t row = stored[place] + base + (mask_if(place >= low_count) & high_start);
        rows[place] = row;
        largest = std::max(largest, mask_if(place < count) & row);
    }
    return largest;
}

}  // namespace

Inputs PackedBatch::inputs(const std::byte* start) const {
    const PackedArrays arrays(start, positions);
    return {positions, active_rows, arrays.placements, arrays.labels, arrays.lists, arrays.rows};
}

BatchPacker::BatchPacker(const LearnerSettings& settings, const Layout& layout)
    : settings_(settings),
      features_(*settings.shape.features),
      layout_(layout),
      score_weights_(position_weights(settings.loss)),
      next_places_(settings.shape.stacks),
      stack_ends_(settings.shape.stacks) {}

size_t BatchPacker::most_rows(size_t positions) const {
    const size_t longest = kMostPieces + (features_.has_relations() ? kMostRelations : 0) + 1;
    return kPerspectives * positions * round_up(longest + kRowsAtOnce - 1, kRowsAtOnce);
}

size_t BatchPacker::most_bytes(size_t positions) const {
    return packed_bytes(positions, most_rows(positions));
}

PackedBatch BatchPacker::pack(const stream::Batch& batch, const BatchLambda& lambda,
                              std::span<std::byte> target) {
    const SparseBatch sparse(batch.payload, batch.samples, features_);
    count_stacks(sparse);
    const PackedArrays arrays(target.data(), batch.samples);
    const LabelReader read_label = {settings_.loss.mates, score_weights_, lambda};
    PackedBatch packed = {.positions = static_cast<uint32_t>(batch.samples)};
    uint32_t written = 0;
    for (size_t position = 0; position < batch.samples; ++position) {
        const uint32_t stack = settings_.shape.stack_by_material[materials_[position]];
        const uint32_t place = next_places_[stack]++;
        const Label label = read_label(position, sparse.scores[position], sparse.results[position]);
        packed.total_weight += label.weight;
        arrays.placements[place] = {stack, stack_ends_[stack]};
        arrays.labels[place] = label;
        for (size_t side = 0; side < kPerspectives; ++side) {
            const uint32_t count = write_list(sparse, kPerspectives * position + side, arrays.rows + written);
            arrays.lists[kPerspectives * place + side] = {written, count};
            packed.active_rows += count;
            written += static_cast<uint32_t>(round_up(count, kRowsAtOnce));
        }
    }
    packed.bytes = packed_bytes(batch.samples, written);
    return packed;
}

void BatchPacker::count_stacks(const SparseBatch& batch) {
    materials_.assign(batch.pieces.begin(), batch.pieces.end());
    std::ranges::fill(stack_ends_, 0);
    for (size_t position = 0; position < materials_.size(); ++position) {
        check_labels(position, features_.pieces_in(materials_[position]), batch.results[position]);
        ++stack_ends_[settings_.shape.stack_by_material[materials_[position]]];
    }
    std::exclusive_scan(stack_ends_.begin(), stack_ends_.end(), next_places_.begin(), 0U);
    std::inclusive_scan(stack_ends_.begin(), stack_ends_.end(), stack_ends_.begin());
}

// Returns the length without the padding.
uint32_t BatchPacker::write_list(const SparseBatch& batch, size_t view, uint32_t* rows) const {
    const size_t position = view / kPerspectives;
    const auto piece_rows = static_cast<uint32_t>(features_.rows());
    auto count = static_cast<int32_t>(features_.active_count(features_.pieces_in(materials_[position])));
    if (widen_block(&batch.features[view * kMostPieces], count, 0, 0, 0, rows) >= piece_rows) {
        throw_bad_features(position, features_);
    }
    if (features_.has_relations()) {
        const RelationList list = batch.relations_of(view);
        const auto size = static_cast<int32_t>(list.size());
        for (int32_t done = 0; done < size; done += kBlockRows) {
            if (widen_block(&list.stored[done], size - done, piece_rows,
                            static_cast<int32_t>(list.low_count) - done, list.high_start,
                            rows + count + done) >= layout_.bias_row) {
                throw_bad_features(position, features_);
            }
        }
        count += size;
    }
    rows[count++] = layout_.bias_row;
    std::fill_n(rows + count, kRowsAtOnce - 1, layout_.zero_row());
    return count;
}

}  // namespace plyline::nnue::on_gpu
