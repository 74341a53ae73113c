#include "nnue/tuned/batch_plan.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/bytes.h"
#include "nnue/learner/nnue_learner.h"

namespace plyline::nnue::tuned {
namespace {

// A sort key is (2 * bucket + side) * kPieceKeys + pieces - 1.
constexpr size_t kPieceKeys = kMostPieces;
constexpr size_t kBucketKeys = kPerspectives * kPieceKeys;

// Updating a row costs about as much as this many views, which the division into shares must count.
constexpr double kViewsPerRowUpdate = 0.3;

// Where a share ends. Each is smaller than the one before, so that the threads finish close together.
size_t tapered_end(size_t total, size_t share, size_t shares) {
    const size_t later = shares - 1 - share;
    return total - total * (later * (later + 1)) / (shares * (shares + 1));
}

}  // namespace

BatchPlan::BatchPlan(const Shape& shape, size_t shares)
    : shape_(shape),
      starts_stride_(round_up(shape.features->bucket_rows + 2, 32)),
      bucket_of_row_(shape.features->rows()),
      key_starts_(shape.features->buckets * kBucketKeys + 1),
      position_starts_(kPieceKeys + 1),
      shares_(shares),
      used_rows_(std::max(shape.features->buckets, shares) * shape.features->bucket_rows),
      use_marks_(shape.features->bucket_rows) {
    for (size_t row = 0; row < bucket_of_row_.size(); ++row) {
        bucket_of_row_[row] = static_cast<uint8_t>(row / shape.features->bucket_rows);
    }
}

void BatchPlan::reserve(size_t positions) {
    if (positions <= positions_.size()) {
        return;
    }
    const size_t views = kPerspectives * positions;
    const size_t most_segments = std::max(shape_.features->buckets, shares_.size());
    const size_t most_chunks = views / kChunkViews + most_segments;
    segments_.reserve(most_segments);
    chunks_.reserve(most_chunks);
    blocks_.reserve(views / kBlockViews + most_chunks + most_segments * kPerspectives * shape_.stacks);
    keys_ = PageBuffer<uint16_t>(views);
    views_ = PageBuffer<uint32_t>(views);
    row_counts_ = PageBuffer<uint8_t>(views);
    rows_ = PageBuffer<uint16_t>(views * kMostPieces);
    users_ = PageBuffer<uint16_t>(views * kMostPieces);
    user_starts_ = PageBuffer<uint16_t>(most_chunks * starts_stride_);
    positions_ = PageBuffer<PlannedPosition>(positions);
}

void BatchPlan::sort(const SparseBatch& batch) {
    position_count_ = batch.pieces.size();
    reserve(position_count_);
    count_keys(batch);
    blocks_.clear();
    chunks_.clear();
    segments_.clear();
    if (shape_.features->buckets > 1) {
        divide_buckets();
    } else {
        divide_lone_bucket();
    }
    place_views(batch);
}

void BatchPlan::count_keys(const SparseBatch& batch) {
    const FeatureSet& features = *shape_.features;
    std::ranges::fill(key_starts_, 0);
    std::ranges::fill(position_starts_, 0);
    for (size_t position = 0; position < position_count_; ++position) {
        const unsigned pieces = batch.pieces[position];
        check_labels(position, pieces, batch.results[position]);
        ++position_starts_[pieces];
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            // A view without rows may go in any bucket, and list_rows() finds a row that is out of range.
            const size_t row = features.buckets > 1 ? batch.features[view * kMostPieces] : 0;
            const size_t bucket = row < bucket_of_row_.size() ? bucket_of_row_[row] : 0;
            const size_t key = bucket * kBucketKeys + side * kPieceKeys + pieces - 1;
            keys_[view] = static_cast<uint16_t>(key);
            ++key_starts_[key + 1];
        }
    }
    std::partial_sum(key_starts_.begin(), key_starts_.end(), key_starts_.begin());
    std::partial_sum(position_starts_.begin(), position_starts_.end(), position_starts_.begin());
}

void BatchPlan::divide_buckets() {
    const size_t buckets = shape_.features->buckets;
    const auto update_cost =
        static_cast<size_t>(kViewsPerRowUpdate * static_cast<double>(shape_.features->bucket_rows));
    const auto cost_before = [&](size_t bucket) {
        return key_starts_[bucket * kBucketKeys] + bucket * update_cost;
    };
    size_t bucket = 0;
    for (size_t share = 0; share < shares_.size(); ++share) {
        const size_t goal = tapered_end(cost_before(buckets), share, shares_.size());
        shares_[share].begin = bucket;
        while (bucket < buckets && (cost_before(bucket) + cost_before(bucket + 1)) / 2 < goal) {
            add_segment(bucket, {key_starts_[bucket * kBucketKeys], key_starts_[(bucket + 1) * kBucketKeys]});
            ++bucket;
        }
        shares_[share].end = bucket;
    }
    // Buckets are lumpy, so restore the order.
    std::ranges::sort(shares_, std::greater(), [&](Range share) {
        return std::pair(cost_before(share.end) - cost_before(share.begin), share.begin);
    });
}

void BatchPlan::divide_lone_bucket() {
    Range slots;
    for (size_t share = 0; share < shares_.size(); ++share) {
        slots = {slots.end, tapered_end(key_starts_.back(), share, shares_.size())};
        add_segment(0, slots);
        shares_[share] = {share, share + 1};
    }
}

void BatchPlan::add_segment(size_t bucket, Range slots) {
    const auto group_of = [&](size_t key) {
        return kPerspectives * shape_.stack_of(key % kPieceKeys + 1) + key / kPieceKeys % kPerspectives;
    };
    const size_t chunk_count = std::max<size_t>(divide_up(slots.size(), kChunkViews), 1);
    segments_.push_back({{chunks_.size(), chunks_.size() + chunk_count}, bucket});
    size_t key = bucket * kBucketKeys;
    size_t slot = slots.begin;
    for (size_t index = 0; index < chunk_count; ++index) {
        Chunk chunk = {
            {slot, slots.begin + even_part(slots.size(), index, chunk_count).end}, {blocks_.size()}, bucket};
        while (slot < chunk.slots.end) {
            while (key_starts_[key + 1] <= slot) {
                ++key;
            }
            if (blocks_.size() == chunk.blocks.begin || blocks_.back().group != group_of(key) ||
                blocks_.back().slots.size() == kBlockViews) {
                blocks_.push_back({{slot, slot}, group_of(key)});
            }
            Range& block = blocks_.back().slots;
            slot = std::min({size_t{key_starts_[key + 1]}, chunk.slots.end, block.begin + kBlockViews});
            block.end = slot;
        }
        chunk.blocks.end = blocks_.size();
        chunks_.push_back(chunk);
    }
}

void BatchPlan::place_views(const SparseBatch& batch) {
    for (size_t position = 0; position < position_count_; ++position) {
        const size_t pieces = keys_[kPerspectives * position] % kPieceKeys + 1;
        PlannedPosition& planned = positions_[position_starts_[pieces - 1]++];
        planned.number = static_cast<uint32_t>(position);
        planned.score = batch.scores[position];
        planned.result = batch.results[position];
        planned.stack = static_cast<uint8_t>(shape_.stack_of(pieces));
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            const uint32_t slot = key_starts_[keys_[view]]++;
            planned.slots[side] = slot;
            views_[slot] = static_cast<uint32_t>(view);
            row_counts_[slot] = static_cast<uint8_t>(shape_.features->active_count(pieces));
        }
    }
}

void BatchPlan::list_rows(const SparseBatch& batch, size_t chunk) {
    constexpr size_t kPrefetchViews = 16;
    const Range slots = chunks_[chunk].slots;
    const auto bucket_rows = static_cast<uint16_t>(shape_.features->bucket_rows);
    const auto first_row = static_cast<uint16_t>(chunks_[chunk].bucket * bucket_rows);
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        __builtin_prefetch(
            &batch.features[views_[std::min(slot + kPrefetchViews, slots.end - 1)] * kMostPieces]);
        // Whole lines of fixed length, which the compiler turns into a few vector operations.
        std::array<uint16_t, kMostPieces> rows;
        std::memcpy(rows.data(), &batch.features[views_[slot] * kMostPieces], sizeof rows);
        const uint16_t count = row_counts_[slot];
        uint16_t highest = 0;
        for (uint16_t index = 0; index < uint16_t{kMostPieces}; ++index) {
            const auto row = static_cast<uint16_t>(rows[index] - first_row);
            rows[index] = index < count ? row : 0;
            highest = std::max(highest, rows[index]);
        }
        if (highest >= bucket_rows) {
            throw_bad_features(views_[slot] / kPerspectives, *shape_.features);
        }
        std::memcpy(&rows_[slot * kMostPieces], rows.data(), sizeof rows);
    }
}

void BatchPlan::list_users(size_t chunk) {
    const Range slots = chunks_[chunk].slots;
    // A counting sort. The counts lie two places up, so that filling moves each start into its own place.
    const std::span<uint16_t> starts(&user_starts_[chunk * starts_stride_], starts_stride_);
    std::ranges::fill(starts, 0);
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        for (const uint16_t row : rows_of(slot)) {
            ++starts[row + 2];
        }
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    uint16_t* users = users_.data() + slots.begin * kMostPieces;
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        for (const uint16_t row : rows_of(slot)) {
            users[starts[row + 1]++] = static_cast<uint16_t>(slot - slots.begin);
        }
    }
}

void BatchPlan::list_used_rows() {
    const size_t bucket_rows = use_marks_.size();
    uint16_t* marks = use_marks_.data();
    size_t count = 0;
    for (Segment& segment : segments_) {
        std::ranges::fill(use_marks_, 0);
        for (size_t chunk = segment.chunks.begin; chunk < segment.chunks.end; ++chunk) {
            const uint16_t* starts = users_in(chunk).starts;
            for (size_t row = 0; row < bucket_rows; ++row) {
                marks[row] |= starts[row] ^ starts[row + 1];
            }
        }
        segment.used_rows.begin = count;
        const size_t first_row = segment.bucket * bucket_rows;
        for (size_t row = 0; row < bucket_rows; ++row) {
            used_rows_[count] = static_cast<uint16_t>(first_row + row);
            count += marks[row] != 0 ? 1 : 0;
        }
        segment.used_rows.end = count;
    }
}

}  // namespace plyline::nnue::tuned
