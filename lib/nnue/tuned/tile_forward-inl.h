// The forward pass of one tile: sum the rows of each view, activate, and multiply by the first dense layer.
// One bucket of the tile stays in L2, and a block of activations in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// Adds the factors to the bucket's rows once, instead of once for each view that uses them.
inline void merge_rows(const TileJob& job, const Segment& segment, const TileScratch& scratch,
                       Prefetcher& prefetcher) {
    for (const uint16_t& used : job.plan->used_rows(segment)) {
        prefetcher.stay_ahead_of(used);
        const size_t row = used;
        const size_t local_row = row - segment.bucket * job.shape->features->bucket_rows;
        catch_up_row(job.rows, row);
        const std::array<uint16_t, 2> factors = factors_in(job, row);
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            Strip strip;
            load_strip(job.rows.weights + row * kTileWidth + column, strip);
            for (const size_t factor : factors) {
                if (factor != kNoFactor) {
                    add_to_strip(job.factors + factor * kTileWidth + column, strip);
                }
            }
            const size_t start = local_row * kTileWidth + column;
            if (job.weight_grid == 0) {
                store_strip(strip, scratch.table + start);
                continue;
            }
            HWY_UNROLL(8)
            for (size_t index = 0; index < kStripVectors; ++index) {
                store_rounded(strip[index], job.weight_grid, scratch.whole_table + start + column_of(index));
            }
        }
    }
}

// Much of a step's time goes to this loop: one load from L2 and one addition for each vector.
HWY_INLINE void sum_rows(const float* table, const float* bias, std::span<const uint16_t> rows,
                         Strip& strip) {
    load_strip(bias, strip);
    for (const size_t row : rows) {
        add_to_strip(table + row * kTileWidth, strip);
    }
}

// All of a view's rows, with rounded weights.
HWY_NOINLINE inline void sum_whole_rows(const TileJob& job, const TileScratch& scratch, size_t slot) {
    WholeSums sums;
    load_whole_row(scratch.whole_bias, sums);
    for (const size_t row : job.plan->rows_of(slot)) {
        add_whole_row(scratch.whole_table + row * kTileWidth, sums);
    }
    if (job.whole_relations.bytes) {
        add_whole_relations(job.whole_relations.bytes, job.relations->rows_of(slot), sums);
    } else if (job.whole_relations.shorts) {
        add_whole_relations(job.whole_relations.shorts, job.relations->rows_of(slot), sums);
    }
    store_as_floats(sums, 1 / job.weight_grid, scratch.first_sums);
}

// A view's sums so far, and the piece rows that they still lack.
struct StartedSums {
    const float* sums;
    std::span<const uint16_t> rows;
};

HWY_INLINE StartedSums start_sums(const TileJob& job, const TileScratch& scratch, size_t slot) {
    if (job.weight_grid > 0) {
        sum_whole_rows(job, scratch, slot);
        return {scratch.first_sums, {}};
    }
    if (job.relations) {
        sum_relations(job, slot, scratch.first_sums);
    }
    return {job.relations ? scratch.first_sums : job.bias, job.plan->rows_of(slot)};
}

// The sums are read again only after the whole batch, so they are written past the caches.
template <typename Activate>
HWY_INLINE void keep_sums(const Activate& activate, const Strip& strip, Packed* kept) {
    HWY_UNROLL(4)
    for (size_t index = 0; index < kHalfStrip; ++index) {
        hn::Stream(activate.pack_sums(strip[index], strip[kHalfStrip + index]), kWordTag,
                   kept + index * kLanes);
    }
}

// A dense layer with one output is a dot product, taken straight from the registers.
template <bool kHasOneOutput, typename Activate>
void forward_block(const TileJob& job, Activate activate, const TileScratch& scratch, const Block& block,
                   Prefetcher& prefetcher) {
    const size_t matrix = block.group * job.tiles;
    const Rows activations = {scratch.activations, Activate::kWidth};
    const float* weights = job.dense_weights + matrix * job.dense.matrix_size();
    for (size_t slot = block.slots.begin; slot < block.slots.end; ++slot) {
        const StartedSums started = start_sums(job, scratch, slot);
        Columns dot = {hn::Zero(kTag), hn::Zero(kTag)};
        for (size_t start = 0; start < kHalfTile; start += kStripStep) {
            Strip strip;
            sum_rows(scratch.table + start, started.sums + start, started.rows, strip);
            if (job.sums) {
                keep_sums(activate, strip, job.sums + slot * kHalfTile + start);
            }
            HWY_UNROLL(4)
            for (size_t index = 0; index < kHalfStrip; ++index) {
                const size_t column = start + index * kLanes;
                const Columns values = activate.forward({strip[index], strip[kHalfStrip + index]});
                if constexpr (kHasOneOutput) {
                    const Columns weight = Activate::load_activated(weights + column);
                    dot = {hn::MulAdd(values.first, weight.first, dot.first),
                           hn::MulAdd(values.second, weight.second, dot.second)};
                } else {
                    Activate::store_activated(values, activations[slot - block.slots.begin] + column);
                }
            }
        }
        if constexpr (kHasOneOutput) {
            job.products[slot] = hn::ReduceSum(kTag, hn::Add(dot.first, dot.second));
        }
    }
    if constexpr (!kHasOneOutput) {
        const Rows products = {job.products + block.slots.begin * job.dense.padded_outputs,
                               job.dense.padded_outputs};
        dense_forward(job.dense, job.dense_transposed + matrix * job.dense.transposed_size(),
                      block.slots.size(), activations, products, &prefetcher);
    }
}

// Rows fetched any earlier would push those in use out of L2 for nothing.
inline bool is_near_end(const TileJob& job, const Segment& segment, const Block& block) {
    return block.slots.begin + 2 * kChunkViews >= job.plan->chunks()[segment.chunks.end - 1].slots.end;
}

struct ForwardPass {
    template <typename Activate>
    static void run(const TileJob& job, Activate activate) {
        const TileScratch scratch(job);
        Prefetcher prefetcher(job, true);
        if (job.weight_grid > 0) {
            round_row(job.bias, job.weight_grid, scratch.whole_bias);
        }
        for (const Segment& segment : job.segments) {
            merge_rows(job, segment, scratch, prefetcher);
            for (const Block& block : job.plan->blocks_of(segment)) {
                if (is_near_end(job, segment, block) && &segment != &job.segments.back()) {
                    prefetcher.allow(job.plan->used_rows(*(&segment + 1)));
                }
                if (job.dense.outputs == 1) {
                    forward_block<true>(job, activate, scratch, block, prefetcher);
                } else {
                    forward_block<false>(job, activate, scratch, block, prefetcher);
                }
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
