// The backward pass of one tile. A chunk of views turns its gradients into those of its sums, which stay in
// L2; then each row adds up those of its users in registers. In the last chunk of a bucket the row goes
// straight on to the optimiser, whose waits for memory thus overlap with the additions. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// What the loss adds to the gradient by the activations. Padding gets none.
HWY_INLINE Columns direct_gradient(const TileJob& job, size_t column, float unit) {
    const Vector gradient = splat(job.activation_gradient * unit);
    return {hn::IfThenElseZero(lanes_below(job.real_columns, column), gradient),
            hn::IfThenElseZero(lanes_below(job.real_columns, column + kHalfTile), gradient)};
}

HWY_INLINE Columns scaled(Columns columns, float factor) {
    return {hn::Mul(columns.first, splat(factor)), hn::Mul(columns.second, splat(factor))};
}

// With one output, the dense layer is a multiplication by one number and needs no pass of its own.
template <bool kHasDirect, typename Activate>
void backward_narrow_block(const TileJob& job, Activate activate, const Block& block, Packed* sum_gradients) {
    const float* weights = job.dense_weights + block.group * job.tiles * Activate::kWidth;
    float* weight_gradient = job.dense_gradient + block.group * job.tiles * Activate::kWidth;
    const Packed* sums = job.sums + block.slots.begin * kHalfTile;
    const float* product_gradients = job.product_gradients + block.slots.begin;
    const size_t count = block.slots.size();
    for (size_t column = 0; column < kHalfTile; column += kLanes) {
        const Columns weight = scaled(Activate::load_activated(weights + column), activate.gradient_unit());
        const Columns direct = direct_gradient(job, column, activate.gradient_unit());
        Columns total = {hn::Zero(kTag), hn::Zero(kTag)};
        for (size_t index = 0; index < count; ++index) {
            const size_t offset = index * kHalfTile + column;
            prefetch_line(sums + offset + kBlockViews * kHalfTile);
            const Vector gradient = splat(product_gradients[index]);
            const Shorts sum = load_sums(sums + offset);
            const Columns values = activate.forward(sum);
            total = {hn::MulAdd(gradient, values.first, total.first),
                     hn::MulAdd(gradient, values.second, total.second)};
            const Columns incoming =
                kHasDirect ? Columns{hn::MulAdd(gradient, weight.first, direct.first),
                                     hn::MulAdd(gradient, weight.second, direct.second)}
                           : Columns{hn::Mul(gradient, weight.first), hn::Mul(gradient, weight.second)};
            store(activate.backward(sum, incoming), sum_gradients + offset);
        }
        const Columns before = Activate::load_activated(weight_gradient + column);
        total = scaled(total, activate.value_unit());
        Activate::store_activated({hn::Add(before.first, total.first), hn::Add(before.second, total.second)},
                                  weight_gradient + column);
    }
}

// Each view's activations take on its gradients' unit. Returns the unit of the two multiplied.
template <typename Activate>
HWY_INLINE float pair_activations(const Activate& activate, const Packed* sums, std::span<const float> units,
                                  Packed* pairs) {
    const float unit = std::ranges::max(units) * activate.largest() / kMostActivation;
    for (size_t view = 0; view < units.size(); view += 2) {
        const size_t next = std::min(view + 1, units.size() - 1);
        const float low_scale = units[view] * (activate.value_unit() / unit);
        const float high_scale = units[next] * (activate.value_unit() / unit);
        HWY_UNROLL(4)
        for (size_t column = 0; column < kHalfTile; column += kLanes) {
            const Columns low = activate.forward(load_sums(sums + view * kHalfTile + column));
            const Columns high = activate.forward(load_sums(sums + next * kHalfTile + column));
            Packed* place = pairs + view / 2 * Activate::kWidth + column;
            store(pair_up(scale_to_integers(high.first, high_scale), scale_to_integers(low.first, low_scale)),
                  place);
            if constexpr (!Activate::kIsPairwise) {
                store(pair_up(scale_to_integers(high.second, high_scale),
                              scale_to_integers(low.second, low_scale)),
                      place + kHalfTile);
            }
        }
    }
    return unit;
}

template <typename Activate>
void backward_wide_block(const TileJob& job, Activate activate, const TileScratch& scratch,
                         const Block& block, Packed* sum_gradients, Prefetcher& prefetcher) {
    constexpr size_t kWidth = Activate::kWidth;
    const MatrixSet& set = job.dense;
    const size_t matrix = block.group * job.tiles;
    const size_t count = block.slots.size();
    const Packed* sums = job.sums + block.slots.begin * kHalfTile;
    const int16_t* incoming = job.integer_gradients + block.slots.begin * set.padded_outputs;
    const float* units = job.product_gradients + block.slots.begin;
    const Rows gradients = {scratch.activation_gradients, kWidth};
    prefetch_row<kBlockViews>(units + kBlockViews);
    pair_views(incoming, count, set.padded_outputs, scratch.paired_gradients);
    const float unit = pair_activations(activate, sums, {units, count}, scratch.paired_activations);
    prefetcher.want_sums(sums + kBlockViews * kHalfTile, count);
    multiply<Packed>({scratch.paired_gradients, 1, set.padded_outputs, scratch.paired_activations, kWidth,
                      job.dense_gradient + matrix * set.matrix_size(), kWidth, set.outputs,
                      divide_up(count, 2), kWidth, true, &prefetcher, unit});
    multiply<Packed>({reinterpret_cast<const Packed*>(incoming), set.padded_outputs / 2, 1,
                      job.dense_output_pairs + matrix * set.paired_size(), kWidth, gradients.values, kWidth,
                      count, divide_up(set.outputs, 2), kWidth, false, &prefetcher,
                      job.dense_units[matrix] * activate.gradient_unit(), units});
    for (size_t column = 0; job.activation_gradient != 0 && column < kWidth; column += kLanes) {
        const Vector direct = direct_gradient(job, column, activate.gradient_unit()).first;
        for (size_t index = 0; index < count; ++index) {
            store(hn::Add(load(gradients[index] + column), direct), gradients[index] + column);
        }
    }
    for (size_t index = 0; index < count; ++index) {
        HWY_UNROLL(4)
        for (size_t column = 0; column < kHalfTile; column += kLanes) {
            const size_t offset = index * kHalfTile + column;
            store(activate.backward(load_sums(sums + offset),
                                    Activate::load_activated(gradients[index] + column)),
                  sum_gradients + offset);
        }
    }
}

inline void add_to_bias_gradient(const TileJob& job, size_t count, const Packed* sum_gradients) {
    for (size_t column = 0; column < kHalfTile; column += kStripStep) {
        Strip strip;
        zero_strip(strip);
        for (size_t index = 0; index < count; ++index) {
            add_packed(sum_gradients + index * kHalfTile + column, strip);
        }
        add_strip_to(strip, job.bias_gradient + column);
    }
}

inline float squares_of(const Packed* sum_gradients, size_t count) {
    Strip squares;
    zero_strip(squares);
    for (size_t start = 0; start < count * kHalfTile; start += kStripStep) {
        HWY_UNROLL(4)
        for (size_t index = 0; index < kHalfStrip; ++index) {
            const Words pair = load(sum_gradients + start + index * kLanes);
            squares[index] = hn::MulAdd(high_half(pair), high_half(pair), squares[index]);
            squares[kHalfStrip + index] =
                hn::MulAdd(low_half(pair), low_half(pair), squares[kHalfStrip + index]);
        }
    }
    Vector total = hn::Zero(kTag);
    for (const Vector& part : squares) {
        total = hn::Add(total, part);
    }
    return hn::ReduceSum(kTag, total);
}

inline Packed* sum_gradients_of(const TileJob& job, const Chunk& chunk) {
    return job.sum_gradients ? job.sum_gradients : job.sums + chunk.slots.begin * kHalfTile;
}

template <typename Activate>
void backward_chunk(const TileJob& job, Activate activate, const TileScratch& scratch, const Chunk& chunk,
                    Prefetcher& prefetcher) {
    for (const Block& block : job.plan->blocks_of(chunk)) {
        Packed* gradients =
            sum_gradients_of(job, chunk) + (block.slots.begin - chunk.slots.begin) * kHalfTile;
        if (job.dense.outputs == 1) {
            job.activation_gradient == 0 ? backward_narrow_block<false>(job, activate, block, gradients)
                                         : backward_narrow_block<true>(job, activate, block, gradients);
        } else {
            backward_wide_block(job, activate, scratch, block, gradients, prefetcher);
        }
        add_to_bias_gradient(job, block.slots.size(), gradients);
        if (job.squared_sum_gradients) {
            *job.squared_sum_gradients += squares_of(gradients, block.slots.size());
        }
    }
}

// Prefetching goes on into the next row's list, and so through the branch that ends this one.
HWY_INLINE void add_users(const Packed* sum_gradients, std::span<const uint16_t> users, Strip& strip) {
    for (const uint16_t& user : users) {
        prefetch_soon<kStripStep>(sum_gradients + *(&user + kUserLead) * kHalfTile);
        add_packed(sum_gradients + user * kHalfTile, strip);
    }
}

// Adds one chunk to the rows' gradients in `table`, or starts them with it.
HWY_NOINLINE inline void gather_rows(const TileJob& job, size_t chunk, bool is_first, float* table) {
    const UserLists users = job.plan->users_in(chunk);
    const Packed* sum_gradients = sum_gradients_of(job, job.plan->chunks()[chunk]);
    for (size_t row = 0; row < job.shape->features->bucket_rows; ++row) {
        if (!is_first && users[row].empty()) {
            continue;
        }
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            Strip strip;
            zero_strip(strip);
            add_users(sum_gradients + column, users[row], strip);
            if (is_first) {
                store_strip(strip, table + row * kTileWidth + column);
            } else {
                add_strip_to(strip, table + row * kTileWidth + column);
            }
        }
    }
}

HWY_INLINE void add_to_factor_gradients(const TileJob& job, size_t row, size_t column, const Strip& strip) {
    for (const size_t factor : factors_in(job, row)) {
        if (factor != kNoFactor) {
            add_strip_to(strip, job.factor_gradient + factor * kTileWidth + column);
        }
    }
}

inline void add_part_to_factor_gradients(const TileJob& job, const Segment& segment, const float* table) {
    const size_t first_row = segment.bucket * job.shape->features->bucket_rows;
    for (const size_t row : job.plan->used_rows(segment)) {
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            Strip strip;
            load_strip(table + (row - first_row) * kTileWidth + column, strip);
            add_to_factor_gradients(job, row, column, strip);
        }
    }
}

// Adds the last chunk, which completes each used row's gradient, and passes that on.
inline void finish_rows(const TileJob& job, const TileScratch& scratch, const Segment& segment,
                        Prefetcher& prefetcher) {
    const UserLists users = job.plan->users_in(segment.chunks.end - 1);
    const size_t first_row = segment.bucket * job.shape->features->bucket_rows;
    const Packed* sum_gradients = sum_gradients_of(job, job.plan->chunks()[segment.chunks.end - 1]);
    const RowTile tile = job.rows;
    HWY_ALIGN std::array<float, kTileWidth> gradient;
    for (const uint16_t& used : job.plan->used_rows(segment)) {
        const size_t row = used;
        if (tile.rule) {
            prefetcher.stay_ahead_of(used);
        }
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            Strip strip;
            zero_strip(strip);
            if (segment.chunks.size() > 1) {
                load_strip(scratch.table + (row - first_row) * kTileWidth + column, strip);
            }
            add_users(sum_gradients + column, users[row - first_row], strip);
            add_to_factor_gradients(job, row, column, strip);
            store_strip(strip, gradient.data() + column);
        }
        finish_row(tile, row, gradient.data());
    }
}

inline void clear_tile_gradients(const TileJob& job) {
    std::fill_n(job.bias_gradient, kTileWidth, 0.0F);
    if (job.factors) {
        std::fill_n(job.factor_gradient, job.shape->features->factor_rows * kTileWidth, 0.0F);
    }
    for (size_t group = 0; group < kPerspectives * job.shape->stacks; ++group) {
        std::fill_n(job.dense_gradient + group * job.tiles * job.dense.matrix_size(), job.dense.matrix_size(),
                    0.0F);
    }
}

template <typename Activate>
void backward_segments(const TileJob& job, Activate activate) {
    const TileScratch scratch(job);
    const size_t table_size = job.shape->features->bucket_rows * kTileWidth;
    clear_tile_gradients(job);
    Prefetcher prefetcher(job, false);
    for (const Segment& segment : job.segments) {
        float* table = segment.part ? job.part_tables + *segment.part * table_size : scratch.table;
        for (size_t chunk = segment.chunks.begin; chunk < segment.chunks.end; ++chunk) {
            const bool finishes = !segment.part && chunk + 1 == segment.chunks.end;
            if (finishes) {
                prefetcher.allow(job.plan->used_rows(segment));
            }
            backward_chunk(job, activate, scratch, job.plan->chunks()[chunk], prefetcher);
            if (finishes) {
                finish_rows(job, scratch, segment, prefetcher);
            } else {
                gather_rows(job, chunk, chunk == segment.chunks.begin, table);
            }
        }
        if (segment.part && job.factors) {
            add_part_to_factor_gradients(job, segment, table);
        }
    }
    hwy::FlushStream();
}

inline void backward_tile(const TileJob& job) {
    with_activation(job, [&](auto activate) HWY_ATTR { backward_segments(job, activate); });
}

inline void finish_split_rows(const SplitJob& job) {
    HWY_ALIGN std::array<float, kTileWidth> gradient;
    for (const size_t row : job.used_rows) {
        const float* first = job.part_tables + row % job.bucket_rows * kTileWidth;
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            Strip strip;
            zero_strip(strip);
            for (size_t part = 0; part < job.parts; ++part) {
                add_to_strip(first + part * job.bucket_rows * kTileWidth + column, strip);
            }
            store_strip(strip, gradient.data() + column);
        }
        finish_row(job.rows, row, gradient.data());
    }
    hwy::FlushStream();
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
