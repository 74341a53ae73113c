// The optimiser, and the summing of the gradients that it is given. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// One vector of a parameter, with its optimiser state, in registers.
struct Lanes {
    HWY_INLINE Lanes(const Optimised& arrays, size_t offset, bool looks_ahead)
        : weight(load(arrays.weights + offset)),
          first(load(arrays.first_moment + offset)),
          second(load(arrays.second_moment + offset)),
          slow(looks_ahead ? load(arrays.slow_weights + offset) : weight) {}

    HWY_INLINE void step(const Rule& rule, Vector gradient, float limit) {
        first = hn::MulAdd(splat(rule.beta1), first, hn::Mul(splat(rule.first_gain), gradient));
        second = hn::MulAdd(splat(rule.beta2), second,
                            hn::Mul(hn::Mul(splat(rule.second_gain), gradient), gradient));
        const Vector direction =
            rule.is_adaptive ? hn::Div(first, hn::Add(hn::Sqrt(second), splat(rule.epsilon))) : first;
        weight = hn::NegMulAdd(splat(rule.rate), direction, hn::Mul(splat(rule.decay), weight));
        if (rule.looks_ahead) {
            weight = hn::Mul(splat(0.5F), hn::Add(weight, slow));
            slow = weight;
        }
        weight = clamp(weight, splat(-limit), splat(limit));
    }

    HWY_INLINE void save(const Optimised& arrays, size_t offset, bool looks_ahead) const {
        store(weight, arrays.weights + offset);
        store(first, arrays.first_moment + offset);
        store(second, arrays.second_moment + offset);
        if (looks_ahead) {
            store(slow, arrays.slow_weights + offset);
        }
    }

    Vector weight;
    Vector first;
    Vector second;
    Vector slow;
};

HWY_INLINE void update_vector(const Optimised& arrays, const Rule& rule, size_t offset, Vector gradient) {
    Lanes lanes(arrays, offset, rule.looks_ahead);
    lanes.step(rule, gradient, arrays.limit);
    lanes.save(arrays, offset, rule.looks_ahead);
}

inline void update_weights(const Optimised& shared_arrays, const Rule& shared_rule, size_t offset,
                           std::span<const float> gradient, float gradient_scale) {
    // Copies that no store can alias, so they stay in registers.
    const Optimised arrays = shared_arrays;
    const Rule rule = shared_rule;
    for (size_t index = 0; index < gradient.size(); index += kLanes) {
        update_vector(arrays, rule, offset + index, hn::Mul(load(&gradient[index]), splat(gradient_scale)));
    }
}

// Takes steps with a gradient of zero. Two vectors go together, since each step waits for the one before.
inline void catch_up_row(const Optimised& tile, size_t row, std::span<const Rule> steps) {
    const bool looks_ahead = any_looks_ahead(steps);
    for (size_t offset = row * kTileWidth; offset < (row + 1) * kTileWidth; offset += 2 * kLanes) {
        Lanes left(tile, offset, looks_ahead);
        Lanes right(tile, offset + kLanes, looks_ahead);
        for (const Rule& rule : steps) {
            left.step(rule, hn::Zero(kTag), tile.limit);
            right.step(rule, hn::Zero(kTag), tile.limit);
        }
        left.save(tile, offset, looks_ahead);
        right.save(tile, offset + kLanes, looks_ahead);
    }
}

inline void catch_up_rows(const Optimised& tile, const Backlog& backlog, Range rows) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
        if (!backlog.owed_by(row).empty()) {
            catch_up_row(tile, row, backlog.owed_by(row));
        }
    }
}

inline double add_copies(const float* first, size_t copies, size_t stride, std::span<float> sum) {
    Vector squares = hn::Zero(kTag);
    for (size_t index = 0; index < sum.size(); index += kLanes) {
        Vector total = load(first + index);
        for (size_t copy = 1; copy < copies; ++copy) {
            total = hn::Add(total, load(first + copy * stride + index));
        }
        if (copies > 1 || first != sum.data()) {
            store(total, &sum[index]);
        }
        squares = hn::MulAdd(total, total, squares);
    }
    return hn::ReduceSum(kTag, squares);
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
