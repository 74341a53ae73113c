// The optimiser, and the summing of the gradients that it is given. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

HWY_INLINE void update_vector(const Update& update, size_t offset, Vector gradient) {
    const Vector first = hn::MulAdd(splat(update.beta1), load(update.first_moment + offset),
                                    hn::Mul(splat(update.first_gain), gradient));
    const Vector second = hn::MulAdd(splat(update.beta2), load(update.second_moment + offset),
                                     hn::Mul(hn::Mul(splat(update.second_gain), gradient), gradient));
    const Vector direction =
        update.is_adaptive ? hn::Div(first, hn::Add(hn::Sqrt(second), splat(update.epsilon))) : first;
    Vector weight = hn::NegMulAdd(splat(update.rate), direction,
                                  hn::Mul(splat(update.decay), load(update.weights + offset)));
    if (update.slow_weights) {
        weight = hn::Mul(splat(0.5F), hn::Add(weight, load(update.slow_weights + offset)));
        store(weight, update.slow_weights + offset);
    }
    store(first, update.first_moment + offset);
    store(second, update.second_moment + offset);
    store(clamp(weight, splat(-update.limit), splat(update.limit)), update.weights + offset);
}

inline void update_weights(const Update& shared_update, size_t offset, std::span<const float> gradient) {
    const Update update = shared_update;  // A copy that no store can alias, so it stays in registers.
    for (size_t index = 0; index < gradient.size(); index += kLanes) {
        update_vector(update, offset + index, hn::Mul(load(&gradient[index]), splat(update.gradient_scale)));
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
