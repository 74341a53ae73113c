#include "nnue/tuned/batch_plan.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/bytes.h"
#include "nnue/learner/labels.h"

namespace plyline::nnue::tuned {
namespace {

// Updating a row costs about as much as this many views, which the division into shares must count.
constexpr double kViewsPerRowUpdate = 0.3;

// A part of a bucket has a table of its own to fill, which fewer views would not repay.
constexpr size_t kFewestPartViews = 64;

// Users are sorted this many rows at a time. A view's list is padded with as many rows beyond the bucket's.
constexpr uint16_t kRowsAtOnce = 4;

// Where a share ends. Each is smaller than the one before, so that the threads finish close together.
size_t tapered_end(size_t total, size_t share, size_t shares) {
    const size_t later = shares - 1 - share;
    return total - total * (later * (later + 1)) / (shares * (shares + 1));
}

}  // namespace

BatchPlan::BatchPlan(const Shape& shape, Team& team)
    : shape_(shape),
      team_(team),
      order_(shape, team),
      starts_stride_(round_up(shape.features->bucket_rows + kRowsAtOnce + 2, 32)),
      shares_(team.sparse_shares()),
      used_rows_((shape.features->buckets + 2 * shares_.size()) * shape.features->bucket_rows),
      use_marks_(shape.features->bucket_rows),
      counters_(team.threads() * starts_stride_) {}

void BatchPlan::build(const SparseBatch& batch) {
    order_.sort(batch);
    reserve(kPerspectives * batch.pieces.size());
    divide_buckets();
    team_.run(chunks_.size(), [&](size_t chunk, size_t thread) {
        list_rows(batch, chunk);
        list_users(chunk, counters_.span().subspan(thread * starts_stride_, starts_stride_));
    });
    Range listed;
    for (Segment& segment : segments_) {
        listed = segment.used_rows = list_used_rows(segment.bucket, segment.chunks, listed.end);
    }
    for (SplitBucket& split : splits_) {
        listed = split.used_rows = list_used_rows(split.bucket, split.chunks, listed.end);
    }
}

std::span<const Chunk> BatchPlan::chunks_led_by(const Segment& segment) const {
    const Range chunks = segment.part
                             ? std::ranges::find(splits_, segment.bucket, &SplitBucket::bucket)->chunks
                             : segment.chunks;
    return std::span(chunks_).subspan(chunks.begin, chunks.begin == segment.chunks.begin ? chunks.size() : 0);
}

void BatchPlan::reserve(size_t views) {
    if (views <= row_counts_.size()) {
        return;
    }
    const size_t most_segments = shape_.features->buckets + shares_.size();
    const size_t most_chunks = views / kChunkViews + most_segments;
    segments_.reserve(most_segments);
    splits_.reserve(shares_.size());
    chunks_.reserve(most_chunks);
    blocks_.reserve(views / kBlockViews + most_chunks + most_segments * kPerspectives * shape_.stacks);
    rows_ = PageBuffer<uint16_t>(views * kMostPieces);
    users_ = PageBuffer<uint16_t>(views * kMostPieces + kUserLead);
    user_starts_ = PageBuffer<uint16_t>(most_chunks * starts_stride_);
    row_counts_ = PageBuffer<uint8_t>(views);
}

// Goes through the buckets, and ends each share at the edge of one that is nearest to its goal. Only a bucket
// that is larger than the share is split.
void BatchPlan::divide_buckets() {
    blocks_.clear();
    chunks_.clear();
    segments_.clear();
    splits_.clear();
    const size_t buckets = shape_.features->buckets;
    const auto update_cost =
        static_cast<size_t>(kViewsPerRowUpdate * static_cast<double>(shape_.features->bucket_rows));
    const size_t total = slots_of(buckets - 1).end + buckets * update_cost;
    size_t bucket = 0;
    size_t slot = 0;
    size_t goal = 0;
    for (size_t share = 0; share < shares_.size(); ++share) {
        const size_t last_goal = std::exchange(goal, tapered_end(total, share, shares_.size()));
        shares_[share].begin = segments_.size();
        for (; bucket < buckets; ++bucket) {
            const Range rest = {slot, slots_of(bucket).end};
            const size_t room = goal - std::min(goal, slot + bucket * update_cost);
            const bool is_large = slots_of(bucket).size() > goal - last_goal;
            if (is_large && rest.size() >= room + kFewestPartViews) {
                if (room >= kFewestPartViews) {
                    slot += room;
                    add_segment(bucket, {rest.begin, slot});
                }
                break;
            }
            if (2 * room < rest.size() + update_cost) {
                break;
            }
            add_segment(bucket, rest);
            slot = rest.end;
        }
        shares_[share].end = segments_.size();
    }
    // Buckets are lumpy, so restore the order.
    std::ranges::sort(shares_, std::greater(), [&](Range share) {
        size_t cost = share.size() * update_cost;
        for (const Segment& segment : std::span(segments_).subspan(share.begin, share.size())) {
            cost += chunks_[segment.chunks.end - 1].slots.end - chunks_[segment.chunks.begin].slots.begin;
        }
        return std::pair(cost, share.begin);
    });
}

Range BatchPlan::slots_of(size_t bucket) const {
    return {order_.first_slot_of(order_.first_key_of(bucket)),
            order_.first_slot_of(order_.first_key_of(bucket + 1))};
}

void BatchPlan::add_part(Segment& segment) {
    const size_t part = splits_.empty() ? 0 : splits_.back().parts.end;
    if (splits_.empty() || splits_.back().bucket != segment.bucket) {
        splits_.push_back({.bucket = segment.bucket, .parts = {part, part}, .chunks = segment.chunks});
    }
    segment.part = splits_.back().parts.end++;
    splits_.back().chunks.end = segment.chunks.end;
}

void BatchPlan::add_segment(size_t bucket, Range slots) {
    const auto group_of = [&](size_t key) {
        return kPerspectives * shape_.stack_of(order_.material_of(key)) + order_.side_of(key);
    };
    const size_t chunk_count = std::max<size_t>(divide_up(slots.size(), kChunkViews), 1);
    segments_.push_back({{chunks_.size(), chunks_.size() + chunk_count}, bucket});
    if (slots.size() < slots_of(bucket).size()) {
        add_part(segments_.back());
    }
    size_t key = order_.first_key_of(bucket);
    size_t slot = slots.begin;
    for (size_t index = 0; index < chunk_count; ++index) {
        Chunk chunk = {
            {slot, slots.begin + even_part(slots.size(), index, chunk_count).end}, {blocks_.size()}, bucket};
        while (slot < chunk.slots.end) {
            while (order_.first_slot_of(key + 1) <= slot) {
                ++key;
            }
            if (blocks_.size() == chunk.blocks.begin || blocks_.back().group != group_of(key) ||
                blocks_.back().slots.size() == kBlockViews) {
                blocks_.push_back({{slot, slot}, group_of(key)});
            }
            Range& block = blocks_.back().slots;
            slot = std::min({order_.first_slot_of(key + 1), chunk.slots.end, block.begin + kBlockViews});
            block.end = slot;
        }
        chunk.blocks.end = blocks_.size();
        chunks_.push_back(chunk);
    }
}

void BatchPlan::list_rows(const SparseBatch& batch, size_t chunk) {
    constexpr size_t kPrefetchViews = 16;
    const Range slots = chunks_[chunk].slots;
    const auto bucket_rows = static_cast<uint16_t>(shape_.features->bucket_rows);
    const auto first_row = static_cast<uint16_t>(chunks_[chunk].bucket * bucket_rows);
    std::array<uint16_t, kMostPieces> padding;
    for (size_t index = 0; index < kMostPieces; ++index) {
        padding[index] = static_cast<uint16_t>(bucket_rows + index % kRowsAtOnce);
    }
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        const size_t later = std::min(slot + kPrefetchViews, slots.end - 1);
        __builtin_prefetch(&batch.features[view_in(later) * kMostPieces]);
        __builtin_prefetch(&rows_[later * kMostPieces], 1);
        // Whole lines of fixed length, which the compiler turns into a few vector operations.
        std::array<uint16_t, kMostPieces> rows;
        std::memcpy(rows.data(), &batch.features[view_in(slot) * kMostPieces], sizeof rows);
        const auto count = static_cast<uint16_t>(
            shape_.features->active_count(shape_.features->pieces_in(order_.material_in(slot))));
        row_counts_[slot] = static_cast<uint8_t>(count);
        uint16_t highest = 0;
        for (uint16_t index = 0; index < uint16_t{kMostPieces}; ++index) {
            const auto row = static_cast<uint16_t>(rows[index] - first_row);
            const auto is_active = static_cast<uint16_t>(index < count ? UINT16_MAX : 0);
            highest = std::max<uint16_t>(highest, row & is_active);
            rows[index] = static_cast<uint16_t>((row & is_active) | (padding[index] & ~is_active));
        }
        if (highest >= bucket_rows) {
            throw_bad_features(view_in(slot) / kPerspectives, *shape_.features);
        }
        std::memcpy(&rows_[slot * kMostPieces], rows.data(), sizeof rows);
    }
}

// A counting sort. The counts lie two places up, so that filling moves each start into its own place.
void BatchPlan::list_users(size_t chunk, std::span<uint32_t> starts) {
    const Range slots = chunks_[chunk].slots;
    uint16_t* users = users_.data() + slots.begin * kMostPieces;
    const auto for_each_use = [&](const auto& visit) {
        for (size_t view = 0; view < slots.size(); ++view) {
            __builtin_prefetch(users + view * kMostPieces, 1);
            const std::span<const uint16_t> rows = rows_of(slots.begin + view);
            for (const uint16_t* some = rows.data(); some < rows.data() + rows.size(); some += kRowsAtOnce) {
                for (size_t index = 0; index < kRowsAtOnce; ++index) {
                    visit(some[index], static_cast<uint16_t>(view));
                }
            }
        }
    };
    std::ranges::fill(starts, 0);
    for_each_use([starts](size_t row, uint16_t /*view*/) { ++starts[row + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for_each_use([starts, users](size_t row, uint16_t view) { users[starts[row + 1]++] = view; });
    std::ranges::transform(starts, &user_starts_[chunk * starts_stride_],
                           [](uint32_t start) { return static_cast<uint16_t>(start); });
}

Range BatchPlan::list_used_rows(size_t bucket, Range chunks, size_t start) {
    const size_t bucket_rows = use_marks_.size();
    uint16_t* marks = use_marks_.data();
    std::ranges::fill(use_marks_, 0);
    for (size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
        const uint16_t* starts = users_in(chunk).starts;
        for (size_t row = 0; row < bucket_rows; ++row) {
            marks[row] |= starts[row] ^ starts[row + 1];
        }
    }
    size_t end = start;
    for (size_t row = 0; row < bucket_rows; ++row) {
        used_rows_[end] = static_cast<uint16_t>(bucket * bucket_rows + row);
        end += marks[row] != 0 ? 1 : 0;
    }
    return {start, end};
}

}  // namespace plyline::nnue::tuned
