// A batch rearranged for the kernels. A "view" is one perspective of one position. Views are sorted into
// "slots" by king bucket, side and number of pieces, so that neighbours use the same weights.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/shape.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue::tuned {

// The gradients of this many views, one tile wide, are 256 KiB: they stay in L2 while rows gather them.
inline constexpr size_t kChunkViews = 1024;

// The activations of this many, one tile wide, stay in L1 on their way through the first dense layer.
inline constexpr size_t kBlockViews = 32;

struct Range {
    size_t begin = 0;
    size_t end = 0;

    size_t size() const { return end - begin; }
};

// Part `part` of `parts` nearly equal ones of 0 .. total - 1.
inline Range even_part(size_t total, size_t part, size_t parts) {
    return {total * part / parts, total * (part + 1) / parts};
}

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
};

struct PlannedPosition {
    std::array<uint32_t, kPerspectives> slots;
    uint32_t number;  // In the batch.
    int16_t score;
    int8_t result;
    uint8_t stack;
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
    // The sparse work is divided into `shares`. A share owns whole buckets, unless there is only one.
    BatchPlan(const Shape& shape, size_t shares);

    // The serial stage. Allocates only for a batch larger than any before.
    void sort(const SparseBatch& batch);

    // The parallel stage, once for each chunk. After it nothing reads the batch again.
    void list_rows(const SparseBatch& batch, size_t chunk);
    void list_users(size_t chunk);

    // The last stage.
    void list_used_rows();

    std::span<const PlannedPosition> positions() const {
        return positions_.span().first(position_count_);
    }  // By stack.
    std::span<const Chunk> chunks() const { return chunks_; }
    std::span<const Block> blocks_of(const Chunk& chunk) const {
        return std::span(blocks_).subspan(chunk.blocks.begin, chunk.blocks.size());
    }
    std::span<const Block> blocks_of(const Segment& segment) const {
        return {blocks_.data() + chunks_[segment.chunks.begin].blocks.begin,
                blocks_.data() + chunks_[segment.chunks.end - 1].blocks.end};
    }
    std::span<const Segment> segments_of(size_t share) const {
        return std::span(segments_).subspan(shares_[share].begin, shares_[share].size());
    }

    // The rows that any view of some consecutive segments uses, in order.
    std::span<const uint16_t> used_rows() const { return used_rows(segments_); }
    std::span<const uint16_t> used_rows(const Segment& segment) const { return used_rows({&segment, 1}); }
    std::span<const uint16_t> used_rows(std::span<const Segment> segments) const {
        if (segments.empty()) {
            return {};
        }
        return {used_rows_.data() + segments.front().used_rows.begin,
                used_rows_.data() + segments.back().used_rows.end};
    }

    size_t view_in(size_t slot) const { return views_[slot]; }
    size_t stack_in(size_t slot) const { return shape_.stack_of(keys_[views_[slot]] % kMostPieces + 1); }

    // A view's active rows, counted from the start of its bucket.
    std::span<const uint16_t> rows_of(size_t slot) const {
        return {&rows_[slot * kMostPieces], row_counts_[slot]};
    }

    UserLists users_in(size_t chunk) const {
        return {&user_starts_[chunk * starts_stride_],
                users_.data() + chunks_[chunk].slots.begin * kMostPieces};
    }

private:
    void reserve(size_t positions);
    void count_keys(const SparseBatch& batch);
    void divide_buckets();
    void divide_lone_bucket();
    void add_segment(size_t bucket, Range slots);
    void place_views(const SparseBatch& batch);

    const Shape& shape_;
    size_t starts_stride_;
    size_t position_count_ = 0;
    std::vector<uint8_t> bucket_of_row_;
    std::vector<uint32_t> key_starts_;       // By sort key: its first slot.
    std::vector<uint32_t> position_starts_;  // By number of pieces.
    std::vector<Block> blocks_;
    std::vector<Chunk> chunks_;
    std::vector<Segment> segments_;
    std::vector<Range> shares_;
    std::vector<uint16_t> used_rows_;
    std::vector<uint16_t> use_marks_;  // By row of one bucket.
    PageBuffer<PlannedPosition> positions_;
    PageBuffer<uint16_t> keys_;       // By view.
    PageBuffer<uint32_t> views_;      // By slot.
    PageBuffer<uint8_t> row_counts_;  // By slot.
    PageBuffer<uint16_t> rows_;
    PageBuffer<uint16_t> user_starts_;
    PageBuffer<uint16_t> users_;
};

}  // namespace plyline::nnue::tuned
