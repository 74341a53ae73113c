// The optimiser, and the summing of the gradients that it is given. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// One vector of a parameter, with its optimiser state, in registers. The steps between loading and saving
// touch the arrays in `touched` alone. kIsPlain spares the usual optimisers the others' branches.
template <bool kIsPlain>
struct Lanes {
    HWY_INLINE Lanes(const Optimised& arrays, size_t offset, Touched touched)
        : weight(load(arrays.weights + offset)),
          first(load(arrays.first_moment + offset)),
          second(load(arrays.second_moment + offset)),
          other(!kIsPlain && arrays.other_moment ? load(arrays.other_moment + offset) : first),
          slow(touched.slow_weights ? load(arrays.slow_weights + offset) : weight) {}

    static HWY_INLINE Vector blend(Vector moment, float decay, float gain, Vector gradient) {
        return hn::MulAdd(splat(decay), moment, hn::Mul(splat(gain), gradient));
    }

    // Moves the first moments, and returns what the rate multiplies.
    HWY_INLINE Vector direction(const Rule& rule, Vector gradient) {
        const Vector root = hn::Add(hn::Sqrt(second), splat(rule.epsilon));
        if (kIsPlain || rule.form == train::UpdateForm::moments) {
            first = blend(first, rule.beta1, rule.first_gain, gradient);
            return rule.is_adaptive ? hn::Div(first, root) : first;
        }
        if (rule.form == train::UpdateForm::alternating) {
            const Vector resting = rule.moves_other ? first : other;
            const Vector moved =
                blend(rule.moves_other ? other : first, rule.beta1, rule.first_gain, gradient);
            first = rule.moves_other ? resting : moved;
            other = rule.moves_other ? moved : resting;
            return hn::Div(hn::MulAdd(splat(rule.contrast), hn::Sub(moved, resting), moved), root);
        }
        if (rule.form == train::UpdateForm::nesterov) {
            first = hn::MulAdd(splat(rule.beta1), first, gradient);
            return hn::MulAdd(splat(rule.beta1), first, gradient);
        }
        first = hn::MulAdd(splat(rule.beta1), first, hn::Div(gradient, root));
        return first;
    }

    HWY_INLINE void step(const Rule& rule, Vector gradient, float limit) {
        if constexpr (!kIsPlain) {
            gradient = hn::MulAdd(splat(rule.penalty), weight, gradient);
        }
        second = hn::MulAdd(splat(rule.beta2), second,
                            hn::Mul(hn::Mul(splat(rule.second_gain), gradient), gradient));
        weight =
            hn::NegMulAdd(splat(rule.rate), direction(rule, gradient), hn::Mul(splat(rule.decay), weight));
        if (rule.looks_ahead) {
            weight = hn::MulAdd(splat(rule.lookahead_alpha), hn::Sub(weight, slow), slow);
        }
        weight = clamp(weight, splat(-limit), splat(limit));
        slow = rule.looks_ahead ? weight : slow;
    }

    HWY_INLINE void save(const Optimised& arrays, size_t offset, Touched touched) const {
        store(weight, arrays.weights + offset);
        store(second, arrays.second_moment + offset);
        if (kIsPlain || touched.first_moment) {
            store(first, arrays.first_moment + offset);
        }
        if (!kIsPlain && touched.other_moment) {
            store(other, arrays.other_moment + offset);
        }
        if (touched.slow_weights) {
            store(slow, arrays.slow_weights + offset);
        }
    }

    Vector weight;
    Vector first;
    Vector second;
    Vector other;
    Vector slow;
};

// By value: no store can alias the copies, so they stay in registers.
template <bool kIsPlain>
HWY_INLINE void update_stretch(const Optimised arrays, const Rule rule, size_t offset,
                               std::span<const float> gradient, float gradient_scale) {
    for (size_t index = 0; index < gradient.size(); index += kLanes) {
        Lanes<kIsPlain> lanes(arrays, offset + index, rule.touched());
        lanes.step(rule, hn::Mul(load(&gradient[index]), splat(gradient_scale)), arrays.limit);
        lanes.save(arrays, offset + index, rule.touched());
    }
}

HWY_NOINLINE inline void update_weights(const Optimised& arrays, const Rule& rule, size_t offset,
                                        std::span<const float> gradient, float gradient_scale) {
    // NOLINTNEXTLINE(bugprone-branch-clone)
    if (rule.is_plain() && rule.is_adaptive && !rule.looks_ahead) {
        // Most steps of most runs. This copy of the loop is compiled without a branch.
        update_stretch<true>(arrays, rule, offset, gradient, gradient_scale);
    } else if (rule.is_plain()) {
        update_stretch<true>(arrays, rule, offset, gradient, gradient_scale);
    } else {
        update_stretch<false>(arrays, rule, offset, gradient, gradient_scale);
    }
}

// Takes steps with a gradient of zero. Four vectors go together, since each step waits for the one before.
template <bool kIsPlain>
void replay_steps(const Optimised tile, size_t row, std::span<const Rule> steps) {
    const Touched touched = touched_by(steps);
    for (size_t offset = row * kTileWidth; offset < (row + 1) * kTileWidth; offset += 4 * kLanes) {
        const auto part = [&](size_t index)
                              HWY_ATTR { return Lanes<kIsPlain>(tile, offset + index * kLanes, touched); };
        std::array parts = {part(0), part(1), part(2), part(3)};
        for (const Rule& rule : steps) {
            HWY_UNROLL(4)
            for (Lanes<kIsPlain>& lanes : parts) {
                lanes.step(rule, hn::Zero(kTag), tile.limit);
            }
        }
        HWY_UNROLL(4)
        for (size_t index = 0; index < parts.size(); ++index) {
            parts[index].save(tile, offset + index * kLanes, touched);
        }
    }
}

inline void catch_up_row(const RowTile& tile, size_t row) {
    const std::span<const Rule> steps = tile.backlog->owed_by(row);
    if (steps.empty()) {
        return;
    }
    if (steps.front().is_plain()) {
        replay_steps<true>(tile.arrays, row, steps);
    } else {
        replay_steps<false>(tile.arrays, row, steps);
    }
}

// Whether steps without gradient or decay leave the row as it is. So they do one that no batch has used, and
// many a threat can never occur.
inline bool is_at_rest(const Optimised& tile, size_t row) {
    const Vector limit = splat(tile.limit);
    for (size_t offset = row * kTileWidth; offset < (row + 1) * kTileWidth; offset += kLanes) {
        const Lanes<false> lanes(tile, offset, {.slow_weights = tile.slow_weights != nullptr});
        const Vector moments = hn::Or3(lanes.first, lanes.second, lanes.other);
        const Vector lead = hn::Xor(clamp(lanes.weight, hn::Neg(limit), limit), lanes.weight);
        const Words bits = hn::BitCast(kWordTag, hn::Or3(moments, lead, hn::Xor(lanes.weight, lanes.slow)));
        if (!hn::AllTrue(kWordTag, hn::Eq(bits, hn::Zero(kWordTag)))) {
            return false;
        }
    }
    return true;
}

inline void catch_up_rows(const RowTile& tile, Range rows) {
    const bool decays = tile.backlog->decays();
    for (size_t row = rows.begin; row < rows.end; ++row) {
        if (!tile.backlog->owed_by(row).empty() && (decays || !is_at_rest(tile.arrays, row))) {
            catch_up_row(tile, row);
        }
    }
}

inline void update_rows(const RowTile& tile, std::span<const uint32_t> rows, float gradient_scale) {
    size_t fetched = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
        for (; fetched < std::min(index + kLeadRows, rows.size()); ++fetched) {
            prefetch_state(tile.arrays, rows[fetched], {tile.rule, 1});
            prefetch_row(tile.gradient + rows[fetched] * kTileWidth);
        }
        const size_t offset = rows[index] * kTileWidth;
        catch_up_row(tile, rows[index]);
        update_weights(tile.arrays, *tile.rule, offset, {tile.gradient + offset, kTileWidth}, gradient_scale);
    }
}

// Takes a row's gradient that is complete for this batch. Given a rule, it goes straight to the optimiser.
// Otherwise it is stored past the caches, or added to earlier batches'.
HWY_INLINE void finish_row(const RowTile& tile, size_t row, const float* gradient) {
    if (tile.rule) {
        update_weights(tile.arrays, *tile.rule, row * kTileWidth, {gradient, kTileWidth}, 1);
        return;
    }
    float* stored = tile.gradient + row * kTileWidth;
    const bool adds = tile.has_gradient[row] != 0;
    Vector squares = hn::Zero(kTag);
    for (size_t column = 0; column < kTileWidth; column += kLanes) {
        const Vector value = load(gradient + column);
        const Vector sum = adds ? hn::Add(value, load(stored + column)) : value;
        hn::Stream(sum, kTag, stored + column);
        squares = hn::MulAdd(sum, sum, squares);
    }
    tile.squared_norms[row] = hn::ReduceSum(kTag, squares);
}

inline void add_copies(const float* first, size_t copies, size_t stride, std::span<float> sum,
                       bool keeps_sum) {
    for (size_t index = 0; index < sum.size(); index += kLanes) {
        Vector total = keeps_sum ? load(&sum[index]) : hn::Zero(kTag);
        for (size_t copy = 0; copy < copies; ++copy) {
            total = hn::Add(total, load(first + copy * stride + index));
        }
        store(total, &sum[index]);
    }
}

inline double squared_norm(std::span<const float> values) {
    Vector squares = hn::Zero(kTag);
    for (size_t index = 0; index < values.size(); index += kLanes) {
        squares = hn::MulAdd(load(&values[index]), load(&values[index]), squares);
    }
    return hn::ReduceSum(kTag, squares);
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
