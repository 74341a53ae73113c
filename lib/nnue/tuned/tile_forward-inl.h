// The forward pass of one tile: sum the rows of each view, activate, and multiply by the first dense layer.
// One bucket of the tile stays in L2, and a block of activations in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// Adds the factors to the bucket's rows once, instead of once for each view that uses them.
inline void merge_rows(const TileJob& job, const Segment& segment, float* table, Prefetcher& prefetcher) {
    for (const uint16_t& used : job.plan->used_rows(segment)) {
        prefetcher.stay_ahead_of(used);
        const size_t row = used;
        const size_t local_row = row - segment.bucket * job.shape->features->bucket_rows;
        if (!job.backlog->owed_by(row).empty()) {
            catch_up_row(job.rows, row, job.backlog->owed_by(row));
        }
        const std::array<uint16_t, 2> factors = factors_in(job, row);
        for (size_t column = 0; column < kTileWidth; column += kStripWidth) {
            Strip strip;
            load_strip(job.rows.weights + row * kTileWidth + column, strip);
            for (const size_t factor : factors) {
                if (factor != kNoFactor) {
                    add_to_strip(job.factors + factor * kTileWidth + column, strip);
                }
            }
            store_strip(strip, table + local_row * kTileWidth + column);
        }
    }
}

// `kept` is read again only after the whole batch, so it is written past the caches.
HWY_INLINE void sum_view(const float* table, const float* bias, std::span<const uint16_t> rows, float* sums,
                         float* kept) {
    for (size_t column = 0; column < kTileWidth; column += kStripWidth) {
        Strip strip;
        load_strip(bias + column, strip);
        add_listed_rows(table + column, rows, strip);
        store_strip(strip, sums + column);
        if (kept) {
            HWY_UNROLL(8)
            for (size_t index = 0; index < kStripVectors; ++index) {
                hn::Stream(strip[index], kTag, kept + column + index * kLanes);
            }
        }
    }
}

template <typename Activate>
HWY_INLINE float activated_dot(Activate activate, const float* sums, const float* weights) {
    Vector dot = hn::Zero(kTag);
    HWY_UNROLL(8)
    for (size_t column = 0; column < Activate::kWidth; column += kLanes) {
        dot = hn::MulAdd(activate.forward(sums, column), load(weights + column), dot);
    }
    return hn::ReduceSum(kTag, dot);
}

template <typename Activate>
void forward_block(const TileJob& job, Activate activate, const TileScratch& scratch, const Block& block,
                   Prefetcher& prefetcher) {
    const size_t matrix = block.group * job.tiles;
    const Rows activations = {scratch.activations, Activate::kWidth};
    for (size_t slot = block.slots.begin; slot < block.slots.end; ++slot) {
        HWY_ALIGN std::array<float, kTileWidth> sums;
        float* kept = job.sums ? job.sums + slot * kTileWidth : nullptr;
        sum_view(scratch.table, job.bias, job.plan->rows_of(slot), sums.data(), kept);
        if (job.dense.outputs == 1) {
            job.products[slot] =
                activated_dot(activate, sums.data(), job.dense_weights + matrix * Activate::kWidth);
        } else {
            activate.forward_row(sums.data(), activations[slot - block.slots.begin]);
        }
    }
    if (job.dense.outputs > 1) {
        const Rows products = {job.products + block.slots.begin * job.dense.padded_outputs,
                               job.dense.padded_outputs};
        dense_forward(job.dense, job.dense_transposed + matrix * job.dense.transposed_size(),
                      block.slots.size(), activations, products, &prefetcher);
    }
}

// Rows fetched any earlier would push those in use out of L2 for nothing.
inline bool is_near_end(const TileJob& job, const Segment& segment, const Block& block) {
    return block.slots.begin + 4 * kChunkViews >= job.plan->chunks()[segment.chunks.end - 1].slots.end;
}

struct ForwardPass {
    template <typename Activate>
    static void run(const TileJob& job, Activate activate) {
        const TileScratch scratch(job);
        Prefetcher prefetcher(job, true);
        for (const Segment& segment : job.segments) {
            merge_rows(job, segment, scratch.table, prefetcher);
            for (const Block& block : job.plan->blocks_of(segment)) {
                if (is_near_end(job, segment, block) && &segment != &job.segments.back()) {
                    prefetcher.allow(job.plan->used_rows(*(&segment + 1)));
                }
                forward_block(job, activate, scratch, block, prefetcher);
            }
        }
        hwy::FlushStream();
    }
};

inline void forward_tile(const TileJob& job) {
    with_activation<ForwardPass>(job);
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
