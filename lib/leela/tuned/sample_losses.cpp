#include "leela/tuned/sample_losses.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace plyline::leela {
namespace {

// Writes the gradient over the logits.
SampleLoss cross_entropy(std::span<float> logits, std::span<const float> targets, double weight) {
    if (logits.empty()) {
        return {};
    }
    const auto choice = static_cast<size_t>(std::ranges::max_element(logits) - logits.begin());
    const float highest = logits[choice];
    double partition = 0;
    double mass = 0;
    double loss = 0;
    for (size_t index = 0; index < logits.size(); ++index) {
        loss += targets[index] * (highest - logits[index]);
        mass += targets[index];
        logits[index] = std::exp(logits[index] - highest);
        partition += logits[index];
    }
    for (size_t index = 0; index < logits.size(); ++index) {
        logits[index] = static_cast<float>(weight * (mass * logits[index] / partition - targets[index]));
    }
    return {loss + mass * std::log(partition),
            targets[choice] > 0 && targets[choice] == std::ranges::max(targets)};
}

}  // namespace

SampleLoss policy_loss(const BatchView& batch, size_t sample, const float* logits, size_t channels,
                       double weight, float* gradient) {
    std::array<float, kPolicySize> targets;
    std::array<float, kPolicySize> chosen;
    std::array<size_t, kPolicySize> places;
    batch.expand_policy(sample, targets);
    const auto& offsets = policy_head_offsets();
    size_t count = 0;
    for (size_t move = 0; move < kPolicySize; ++move) {
        if (targets[move] >= 0) {
            places[count] = offsets[move] % kSquares * channels + offsets[move] / kSquares;
            chosen[count] = logits[places[count]];
            targets[count++] = targets[move];
        }
    }
    const SampleLoss result =
        cross_entropy(std::span(chosen).first(count), std::span(targets).first(count), weight);
    for (size_t index = 0; index < count; ++index) {
        gradient[places[index]] = chosen[index];
    }
    return result;
}

SampleLoss value_loss(const BatchView& batch, size_t sample, double q_ratio, double weight, float* logits) {
    const auto blended = [&](size_t index) {
        return std::lerp(batch.result[index], batch.best[index], static_cast<float>(q_ratio));
    };
    const float lead = blended(2 * sample);
    const float draw = blended(2 * sample + 1);
    const std::array<float, 3> targets = {(1 + lead - draw) / 2, draw, (1 - lead - draw) / 2};
    return cross_entropy({logits, targets.size()}, targets, weight);
}

double moves_left_loss(const BatchView& batch, size_t sample, double weight, float& output) {
    if ((batch.known[sample] & kKnowsPliesLeft) == 0) {
        output = 0;
        return 0;
    }
    const double error = (std::max(output, 0.0F) - batch.plies_left[sample]) / kPliesPerLossUnit;
    const double slope = std::clamp(error, -kHuberDelta, kHuberDelta);
    output = output > 0 ? static_cast<float>(weight * slope / kPliesPerLossUnit) : 0;
    return slope * (error - slope / 2);
}

}  // namespace plyline::leela
