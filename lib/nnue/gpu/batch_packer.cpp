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

// Each task's lists are followed by room for a block.
constexpr size_t kTaskPositions = 512;
// With more, the rest of a step would keep the host no less busy.
constexpr size_t kMostPackingThreads = 4;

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
    return {positions, active_rows, zero_row, arrays.placements, arrays.labels, arrays.lists, arrays.rows};
}

BatchPacker::BatchPacker(const LearnerSettings& settings, const Layout& layout)
    : settings_(settings),
      features_(*settings.shape.features),
      layout_(layout),
      score_weights_(position_weights(settings.loss)),
      next_places_(settings.shape.stacks),
      stack_ends_(settings.shape.stacks),
      pool_(std::min(settings.threads, kMostPackingThreads)) {}

size_t BatchPacker::most_rows(size_t positions) const {
    const size_t longest = kMostPieces + (features_.has_relations() ? kMostRelations : 0);
    return kPerspectives * positions * longest + divide_up(positions, kTaskPositions) * kBlockRows;
}

size_t BatchPacker::most_bytes(size_t positions) const {
    return packed_bytes(positions, most_rows(positions));
}

PackedBatch BatchPacker::pack(const stream::Batch& batch, const BatchLambda& lambda,
                              std::span<std::byte> target) {
    const SparseBatch sparse(batch.payload, batch.samples, features_);
    count_stacks(sparse);
    PackedBatch packed = {.positions = static_cast<uint32_t>(batch.samples),
                          .zero_row = layout_.zero_row(),
                          .bytes = packed_bytes(batch.samples, plan_tasks(sparse))};
    const LabelReader read_label = {settings_.loss.mates, score_weights_, lambda};
    pool_.run(tasks_.size(),
              [&](size_t task, size_t /*thread*/) { run_task(sparse, read_label, task, target.data()); });
    for (const Task& task : tasks_) {
        packed.active_rows += task.active_rows;
        packed.total_weight += task.weight;
    }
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

// Gives each position its place, and each task that of its lists. Returns the room that they take.
size_t BatchPacker::plan_tasks(const SparseBatch& batch) {
    relation_counts_.resize(kPerspectives * materials_.size());
    for (size_t view = 0; features_.has_relations() && view < relation_counts_.size(); ++view) {
        relation_counts_[view] = static_cast<uint8_t>(batch.relations_of(view).size());
    }
    places_.resize(materials_.size());
    tasks_.clear();
    size_t rows = 0;
    for (size_t first = 0; first < places_.size(); first += kTaskPositions) {
        tasks_.push_back({static_cast<uint32_t>(rows)});
        for (size_t position = first; position < std::min(first + kTaskPositions, places_.size());
             ++position) {
            places_[position] = next_places_[settings_.shape.stack_by_material[materials_[position]]]++;
            rows += kPerspectives * round_up(piece_count(position), kRowsAtOnce) +
                    round_up(relation_counts_[2 * position], kRowsAtOnce) +
                    round_up(relation_counts_[2 * position + 1], kRowsAtOnce);
        }
        rows += kBlockRows;
    }
    return rows;
}

void BatchPacker::run_task(const SparseBatch& batch, const LabelReader& read_label, size_t number,
                           std::byte* target) {
    const PackedArrays arrays(target, places_.size());
    Task task = tasks_[number];
    uint32_t written = task.first_row;
    const size_t end = std::min(places_.size(), (number + 1) * kTaskPositions);
    for (size_t position = number * kTaskPositions; position < end; ++position) {
        const uint32_t stack = settings_.shape.stack_by_material[materials_[position]];
        const uint32_t place = places_[position];
        const Label label = read_label(position, batch.scores[position], batch.results[position]);
        task.weight += label.weight;
        arrays.placements[place] = {stack, stack_ends_[stack]};
        arrays.labels[place] = label;
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            const RowList list = write_list(batch, view, written, arrays.rows);
            arrays.lists[kPerspectives * place + side] = list;
            written = list.end;
            task.active_rows += static_cast<uint32_t>(piece_count(position) + relation_counts_[view]);
        }
    }
    tasks_[number] = task;
}

// Inlined, since a RowList would be returned through memory.
[[gnu::always_inline]] inline RowList BatchPacker::write_list(const SparseBatch& batch, size_t view,
                                                              uint32_t first, uint32_t* rows) const {
    const auto pieces = static_cast<int32_t>(piece_count(view / kPerspectives));
    const int32_t relations = relation_counts_[view];
    if (widen_block(&batch.features[view * kMostPieces], pieces, 0, 0, 0, rows + first) >=
        layout_.first_relation) {
        throw_bad_features(view / kPerspectives, features_);
    }
    std::fill_n(rows + first + pieces, kRowsAtOnce - 1, layout_.zero_row());
    const auto first_relation = static_cast<uint32_t>(first + round_up(pieces, kRowsAtOnce));
    if (relations > 0) {
        const RelationList stored = batch.relations_of(view);
        for (int32_t done = 0; done < relations; done += kBlockRows) {
            if (widen_block(stored.stored.data() + done, relations - done, layout_.first_relation,
                            static_cast<int32_t>(stored.low_count) - done, stored.high_start,
                            rows + first_relation + done) >= layout_.bias_row) {
                throw_bad_features(view / kPerspectives, features_);
            }
        }
        std::fill_n(rows + first_relation + relations, kRowsAtOnce - 1, layout_.zero_row());
    }
    return {first, first_relation, static_cast<uint32_t>(first_relation + round_up(relations, kRowsAtOnce))};
}

}  // namespace plyline::nnue::on_gpu
