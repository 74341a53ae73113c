// The losses of learner/loss.h with their derivatives. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// A function's value, and its derivative by the first argument.
struct Sloped {
    Vector value;
    Vector slope;
};

HWY_INLINE Sloped sigmoid(Vector score, float scale) {
    const Vector small = hn::Exp(kTag, hn::Mul(hn::Abs(score), splat(-1 / scale)));
    const Vector upper = hn::Div(splat(1), hn::Add(splat(1), small));
    const Vector lower = hn::Mul(small, upper);
    return {hn::IfThenElse(hn::Lt(score, hn::Zero(kTag)), lower, upper),
            hn::Mul(hn::Mul(upper, lower), splat(1 / scale))};
}

HWY_INLINE Sloped expected_points(Vector score, float scale) {
    const Sloped win = sigmoid(hn::Sub(score, splat(kPowerOffset)), scale);
    const Sloped defeat = sigmoid(hn::Sub(splat(-kPowerOffset), score), scale);
    return {hn::MulAdd(splat(0.5F), hn::Sub(win.value, defeat.value), splat(0.5F)),
            hn::Mul(splat(0.5F), hn::Add(win.slope, defeat.slope))};
}

HWY_INLINE Vector mix(float lambda, Vector from_score, Vector from_result) {
    return hn::MulAdd(splat(lambda), from_score, hn::Mul(splat(1 - lambda), from_result));
}

// Of `target` against sigmoid(score / kCrossEntropyScale).
HWY_INLINE Vector cross_entropy(Vector score, Vector target) {
    const Vector logit = hn::Mul(score, splat(1 / kCrossEntropyScale));
    const Vector linear_part = hn::NegMulAdd(target, logit, hn::Max(hn::Zero(kTag), logit));
    return hn::Add(linear_part, hn::Log1p(kTag, hn::Exp(kTag, hn::Neg(hn::Abs(logit)))));
}

HWY_INLINE Sloped power_loss(Vector predicted, Vector score, Vector points, float lambda) {
    const Sloped expected = expected_points(predicted, kPowerNetScale);
    const Vector error =
        hn::Sub(expected.value, mix(lambda, expected_points(score, kPowerDataScale).value, points));
    const Vector signed_power = hn::Mul(error, hn::Sqrt(hn::Abs(error)));
    return {hn::Mul(signed_power, error), hn::Mul(hn::Mul(splat(2.5F), signed_power), expected.slope)};
}

HWY_INLINE Sloped cross_entropy_loss(Vector predicted, Vector score, Vector points, float lambda) {
    const Vector teacher = sigmoid(score, kCrossEntropyScale).value;
    const Vector target = mix(lambda, teacher, points);
    const Vector result_entropy =
        hn::IfThenElseZero(hn::Eq(points, splat(0.5F)), splat(std::numbers::ln2_v<float>));
    const Vector error = hn::Sub(sigmoid(predicted, kCrossEntropyScale).value, target);
    return {
        hn::Sub(cross_entropy(predicted, target), mix(lambda, cross_entropy(score, teacher), result_entropy)),
        hn::Mul(error, splat(1 / kCrossEntropyScale))};
}

HWY_INLINE Sloped squared_loss(Vector predicted, Vector score, Vector points, float lambda) {
    const Sloped expected = sigmoid(predicted, kSquaredScale);
    const Vector error = hn::Sub(expected.value, mix(lambda, sigmoid(score, kSquaredScale).value, points));
    return {hn::Mul(error, error), hn::Mul(hn::Add(error, error), expected.slope)};
}

// One head block's numbers, a position to a lane.
struct alignas(kLine * sizeof(float)) LossBlock {
    std::array<float, kHeadBlock> outputs;
    std::array<float, kHeadBlock> scores;
    std::array<float, kHeadBlock> points;
    std::array<float, kHeadBlock> gradients;  // Of the batch's mean loss, by the output.
};

// Returns the sum of the first `count` losses.
inline float compute_losses(const HeadJob& job, size_t count, LossBlock& block) {
    const auto score_scale = static_cast<float>(job.shape->score_scale);
    Vector total = hn::Zero(kTag);
    for (size_t index = 0; index < count; index += kLanes) {
        const Vector predicted = hn::Mul(load(&block.outputs[index]), splat(score_scale));
        const Vector score = load(&block.scores[index]);
        const Vector points = load(&block.points[index]);
        Sloped loss;
        if (job.loss == LossKind::power) {
            loss = power_loss(predicted, score, points, job.lambda);
        } else if (job.loss == LossKind::cross_entropy) {
            loss = cross_entropy_loss(predicted, score, points, job.lambda);
        } else {
            loss = squared_loss(predicted, score, points, job.lambda);
        }
        // A sigmoid hides an infinite output; zero times that does not.
        const Vector checked = hn::MulAdd(predicted, hn::Zero(kTag), loss.value);
        total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(kTag, count - index), checked));
        store(hn::Mul(loss.slope, splat(score_scale * job.position_weight)), &block.gradients[index]);
    }
    return hn::ReduceSum(kTag, total);
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
