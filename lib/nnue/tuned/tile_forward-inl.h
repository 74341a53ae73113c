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
            if (job.weight_scale == 0) {
                store_strip(strip, scratch.table + start);
                continue;
            }
            HWY_UNROLL(4)
            for (size_t index = 0; index < kHalfStrip; ++index) {
                store_integers(round_pair(strip[index], strip[kHalfStrip + index], job.weight_scale),
                               scratch.integer_table + start + column + index * kShortLanes);
            }
        }
    }
}

// How a view's activations reach the first dense layer. With one output that is a dot product, taken straight
// from the registers.
enum class Handover : uint8_t { dot_product, floats, integers };

// Takes a view's sums a vector at a time, and passes them on.
template <Handover kHandover, typename Activate>
struct ViewOutput {
    // The sums are read again only after the whole batch, so they are written past the caches.
    HWY_INLINE void keep(size_t column, Shorts sums) const {
        hn::Stream(hn::BitCast(kWordTag, sums), kWordTag, kept + column);
    }

    template <typename Sums>
    HWY_INLINE void take(size_t column, const Activate& activate, Sums sums) {
        if constexpr (kHandover == Handover::dot_product) {
            const Columns values = activate.forward(sums);
            const Columns weight = Activate::load_activated(weights + column);
            dot = {hn::MulAdd(values.first, weight.first, dot.first),
                   hn::MulAdd(values.second, weight.second, dot.second)};
        } else if constexpr (kHandover == Handover::floats) {
            Activate::store_activated(activate.forward(sums), activations + column);
        } else if constexpr (Activate::kIsPairwise) {
            // As in a row of sums, a column of the first half shares a word with one of the second.
            const Words value = scale_to_integers(activate.forward(sums).first, 1);
            Packed* pair = reinterpret_cast<Packed*>(activations) + column % (kHalfTile / 2);
            store(column < kHalfTile / 2 ? value : pair_up(load(pair), value), pair);
        } else {
            store(hn::BitCast(kWordTag, activate.clip_integers(sums)),
                  reinterpret_cast<Packed*>(activations) + column);
        }
    }

    Packed* kept;  // May be null.
    const float* weights;
    float* activations;
    Columns dot;
};

// Much of a step's time goes to these additions, each with a load from L1 or L2.
template <typename Activate, typename Output>
HWY_INLINE void forward_integer_view(const TileJob& job, const Activate& activate, const TileScratch& scratch,
                                     size_t slot, Output& output) {
    IntegerSums sums;
    if (job.integer_relations.bytes) {
        sum_byte_relations(job.integer_relations.bytes, job.relations->rows_of(slot), sums);
        add_integer_row(scratch.integer_bias, sums);
    } else {
        load_integer_row(scratch.integer_bias, sums);
    }
    for (const size_t row : job.plan->rows_of(slot)) {
        add_integer_row(scratch.integer_table + row * kTileWidth, sums);
    }
    if (job.integer_relations.shorts) {
        add_short_relations(job.integer_relations.shorts, job.relations->rows_of(slot), sums);
    }
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        if (output.kept) {
            output.keep(index * kLanes, sums[index]);
        }
        output.take(index * kLanes, activate, sums[index]);
    }
}

template <typename Activate, typename Output>
HWY_INLINE void forward_float_view(const TileJob& job, const Activate& activate, const TileScratch& scratch,
                                   size_t slot, Output& output) {
    if (job.relations) {
        sum_relations(job, slot, scratch.first_sums);
    }
    for (size_t start = 0; start < kHalfTile; start += kStripStep) {
        Strip strip;
        load_strip((job.relations ? scratch.first_sums : job.bias) + start, strip);
        for (const size_t row : job.plan->rows_of(slot)) {
            add_to_strip(scratch.table + row * kTileWidth + start, strip);
        }
        HWY_UNROLL(4)
        for (size_t index = 0; index < kHalfStrip; ++index) {
            const Columns sums = {strip[index], strip[kHalfStrip + index]};
            if (output.kept) {
                output.keep(start + index * kLanes, activate.keep(sums));
            }
            output.take(start + index * kLanes, activate, sums);
        }
    }
}

// By value, so that no store can seem to change them.
template <Handover kHandover, bool kIsInteger, typename Activate>
HWY_NOINLINE void forward_views(const TileJob& job, const Activate activate, const TileScratch scratch,
                                const Block block) {
    const float* weights = job.dense_weights + block.group * job.tiles * job.dense.matrix_size();
    for (size_t slot = block.slots.begin; slot < block.slots.end; ++slot) {
        ViewOutput<kHandover, Activate> output = {
            .kept = job.sums ? job.sums + slot * kHalfTile : nullptr,
            .weights = weights,
            .activations = scratch.activations + (slot - block.slots.begin) * Activate::kWidth,
            .dot = {hn::Zero(kTag), hn::Zero(kTag)}};
        if constexpr (kIsInteger) {
            forward_integer_view(job, activate, scratch, slot, output);
        } else {
            forward_float_view(job, activate, scratch, slot, output);
        }
        if constexpr (kHandover == Handover::dot_product) {
            job.products[slot] =
                activate.value_unit() * hn::ReduceSum(kTag, hn::Add(output.dot.first, output.dot.second));
        }
    }
}

template <Handover kHandover, typename Activate>
void sum_views(const TileJob& job, Activate activate, const TileScratch& scratch, const Block& block) {
    if (job.weight_scale > 0) {
        forward_views<kHandover, true>(job, activate, scratch, block);
    } else {
        forward_views<kHandover, false>(job, activate, scratch, block);
    }
}

template <typename Activate>
void forward_block(const TileJob& job, Activate activate, const TileScratch& scratch, const Block& block,
                   Prefetcher& prefetcher) {
    if (job.dense.outputs == 1) {
        sum_views<Handover::dot_product>(job, activate, scratch, block);
        return;
    }
    const size_t width = job.dense.padded_outputs;
    const size_t matrix = block.group * job.tiles * job.dense.transposed_size();
    const Rows products = {job.products + block.slots.begin * width, width};
    if constexpr (Activate::kHasIntegerValues) {
        if (job.dense_input_pairs) {
            forward_views<Handover::integers, true>(job, activate, scratch, block);
            multiply<Packed>({scratch.paired_activations, Activate::kWidth, 1,
                              job.dense_input_pairs + matrix / 2, width, products.values, width,
                              block.slots.size(), Activate::kWidth / 2, width, false, &prefetcher,
                              activate.value_unit() / job.dense_scale});
            return;
        }
    }
    sum_views<Handover::floats>(job, activate, scratch, block);
    dense_forward(job.dense, job.dense_transposed + matrix, block.slots.size(),
                  {scratch.activations, Activate::kWidth}, products, &prefetcher, activate.value_unit());
}

// Rows fetched any earlier would push those in use out of L2 for nothing.
inline bool is_near_end(const TileJob& job, const Segment& segment, const Block& block) {
    return block.slots.begin + 2 * kChunkViews >= job.plan->chunks()[segment.chunks.end - 1].slots.end;
}

template <typename Activate>
void forward_segments(const TileJob& job, Activate activate) {
    const TileScratch scratch(job);
    Prefetcher prefetcher(job, true);
    if (job.weight_scale > 0) {
        round_row(job.bias, job.weight_scale, scratch.integer_bias);
    }
    for (const Segment& segment : job.segments) {
        merge_rows(job, segment, scratch, prefetcher);
        for (const Block& block : job.plan->blocks_of(segment)) {
            if (is_near_end(job, segment, block) && &segment != &job.segments.back()) {
                prefetcher.allow(job.plan->used_rows(*(&segment + 1)));
            }
            forward_block(job, activate, scratch, block, prefetcher);
        }
    }
    hwy::FlushStream();
}

inline void forward_tile(const TileJob& job) {
    with_activation(job, [&](auto activate) HWY_ATTR { forward_segments(job, activate); });
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
