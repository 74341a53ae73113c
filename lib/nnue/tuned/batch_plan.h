// A sorted batch, cut into pieces of work for the kernels, with the lists that they follow.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nnue/tuned/view_order.h"

namespace plyline::nnue::tuned {

// The gradients of this many views, one tile wide, are 256 KiB: they stay in L2 while rows gather them.
inline constexpr size_t kChunkViews = 1024;

// The activations of this many, one tile wide, stay in L1 on their way through the first dense layer.
inline constexpr size_t kBlockViews = 32;

// A list of users may be read this far beyond its end, for prefetching.
inline constexpr size_t kUserLead = 6;

// Slots of one chunk that meet the same first dense weights.
struct Block {
    Range slots;
    size_t group = 0;  // 2 * stack + side
};

struct Chunk {
    Range slots;
    Range blocks;
    size_t bucket = 0;
};

// The chunks of one bucket that one task handles. Even an empty bucket has a chunk.
struct Segment {
    Range chunks;
    size_t bucket = 0;
    Range used_rows;
    // If its bucket is split, the number of the table that takes its part of the rows' gradients.
    std::optional<size_t> part;
};

// A bucket with too many views for one share. In real games, a third of them have the same king square.
struct SplitBucket {
    size_t bucket = 0;
    Range parts;
    Range chunks;
    Range used_rows;
};

// For each row of a bucket, the views of one chunk that use it, counted from the chunk's start.
struct UserLists {
    const uint16_t* starts;
    const uint16_t* users;

    std::span<const uint16_t> operator[](size_t row) const {
        return {users + starts[row], users + starts[row + 1]};
    }
};

class BatchPlan {
public:
    BatchPlan(const Shape& shape, Team& team);

    // After this nothing reads the batch's pieces again. Allocates only for a batch larger than any before.
    void build(const SparseBatch& batch);

    std::span<const PlannedPosition> positions() const { return order_.positions(); }  // By stack.
    std::span<const Chunk> chunks() const { return chunks_; }
    std::span<const SplitBucket> split_buckets() const { return splits_; }
    size_t most_parts() const { return shares_.size() > 1 ? 2 * shares_.size() : 0; }

    std::span<const Block> blocks_of(const Chunk& chunk) const {
        return std::span(blocks_).subspan(chunk.blocks.begin, chunk.blocks.size());
    }
    std::span<const Block> blocks_of(const Segment& segment) const {
        return {blocks_.data() + chunks_[segment.chunks.begin].blocks.begin,
                blocks_.data() + chunks_[segment.chunks.end - 1].blocks.end};
    }
    // All its bucket's chunks if the segment is the first of that bucket, and otherwise none.
    std::span<const Chunk> chunks_led_by(const Segment& segment) const;
    std::span<const Segment> segments_of(size_t share) const {
        return std::span(segments_).subspan(shares_[share].begin, shares_[share].size());
    }

    // The rows that any view of some consecutive segments uses, in order for each segment.
    std::span<const uint16_t> used_rows() const { return used_rows(segments_); }
    std::span<const uint16_t> used_rows(const Segment& segment) const { return used_rows({&segment, 1}); }
    std::span<const uint16_t> used_rows(std::span<const Segment> segments) const {
        if (segments.empty()) {
            return {};
        }
        return {used_rows_.data() + segments.front().used_rows.begin,
                used_rows_.data() + segments.back().used_rows.end};
    }

    std::span<const uint16_t> used_rows(const SplitBucket& split) const {
        return std::span(used_rows_).subspan(split.used_rows.begin, split.used_rows.size());
    }

    size_t view_in(size_t slot) const { return order_.view_in(slot); }
    size_t stack_in(size_t slot) const { return shape_.stack_of(order_.material_in(slot)); }

    // A view's active rows, counted from the start of its bucket.
    std::span<const uint16_t> rows_of(size_t slot) const {
        return {&rows_[slot * kMostPieces], row_counts_[slot]};
    }

    UserLists users_in(size_t chunk) const {
        return {&user_starts_[chunk * starts_stride_],
                users_.data() + chunks_[chunk].slots.begin * kMostPieces};
    }

private:
    Range slots_of(size_t bucket) const;
    void reserve(size_t views);
    void divide_buckets();
    void add_part(Segment& segment);
    void add_segment(size_t bucket, Range slots);
    void list_rows(const SparseBatch& batch, size_t chunk);
    void list_users(size_t chunk, std::span<uint32_t> starts);
    Range list_used_rows(size_t bucket, Range chunks, size_t start);

    const Shape& shape_;
    Team& team_;
    ViewOrder order_;
    size_t starts_stride_;
    std::vector<Block> blocks_;
    std::vector<Chunk> chunks_;
    std::vector<Segment> segments_;
    std::vector<SplitBucket> splits_;
    std::vector<Range> shares_;  // Of segments.
    std::vector<uint16_t> used_rows_;
    std::vector<uint16_t> use_marks_;  // By row of one bucket.
    PageBuffer<uint32_t> counters_;    // By thread and row. Those of 16 bits would be slower to count in.
    PageBuffer<uint8_t> row_counts_;   // By slot.
    PageBuffer<uint16_t> rows_;
    PageBuffer<uint16_t> user_starts_;
    PageBuffer<uint16_t> users_;
};

}  // namespace plyline::nnue::tuned
