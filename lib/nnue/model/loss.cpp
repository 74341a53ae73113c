#include "nnue/model/loss.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/error.h"

namespace plyline::nnue {
namespace {

// With the constants of each one's home: nnue-pytorch of 2022 and of 2021, and bullet.
LossSettings default_loss(const Options& options, float sigmoid_scale) {
    const ScoreMapping plain = {0, sigmoid_scale};
    const std::map<std::string, LossSettings> losses = {
        {"power", {.kind = LossKind::power, .net = {270, 340}, .data = {270, 380}}},
        {"cross-entropy", {.kind = LossKind::cross_entropy, .net = {0, 361}, .data = {0, 361}}},
        {"squared", {.kind = LossKind::squared, .net = plain, .data = plain}},
        {"lopsided", {.kind = LossKind::lopsided, .net = plain, .data = plain, .asymmetry = 0.15F}}};
    const auto names = std::views::keys(losses);
    const std::string name = options.choice("loss", {names.begin(), names.end()}).value_or("power");
    for (const char* flag : {"in-offset", "out-offset", "pow-exp", "w1", "w2"}) {
        if (options.given(flag) && name != "power") {
            throw UsageError("--{} needs --loss power, not {}", flag, name);
        }
    }
    if (options.given("qp-asymmetry") && name != "power" && name != "lopsided") {
        throw UsageError("--qp-asymmetry needs --loss power or lopsided, not {}", name);
    }
    if (options.given("draw-asymmetry") && name != "lopsided") {
        throw UsageError("--draw-asymmetry needs --loss lopsided, not {}", name);
    }
    return losses.at(name);
}

float position_weight(const LossSettings& settings, int16_t score) {
    const double lead = expected_points<double>(settings.mates(score), settings.data).value - 0.5;
    const double interest = lead * lead * (0.25 - lead * lead);
    return static_cast<float>(1 + settings.boost * std::pow(interest, settings.boost_exponent));
}

}  // namespace

float MateMapping::mapped(int16_t score) const {
    const int plies = std::max(kMate - std::abs(score), 0);
    return static_cast<float>(std::copysign(base + scale * std::pow(decay, plies), score));
}

std::vector<float> position_weights(const LossSettings& settings) {
    std::vector<float> weights;
    for (size_t bits = 0; settings.boost != 0 && bits <= UINT16_MAX; ++bits) {
        weights.push_back(position_weight(settings, static_cast<int16_t>(bits)));
    }
    return weights;
}

std::vector<Flag> loss_flags() {
    return {
        {"loss", "NAME", "power, cross-entropy, squared or lopsided (default: the net's recipe)."},
        {"in-scaling", "X", "What the loss divides the net's score by (power: 340)."},
        {"out-scaling", "X", "What it divides the data's score by (power: 380)."},
        {"in-offset", "X",
         "The net's score at which the power loss expects a win half the time (default 270)."},
        {"out-offset", "X", "The same for the data's score (default 270)."},
        {"pow-exp", "X", "The power loss's exponent (default 2.5)."},
        {"qp-asymmetry", "X", "The loss is 1 + X times as large where the net expects too much."},
        {"draw-asymmetry", "X",
         "The lopsided loss adds up to X to that, as the target nears a draw (default 0)."},
        {"w1", "X", "Weigh a position by 1 + (2^X - 1) ((P - 1/2)^2 P (1 - P))^w2 (default 0)."},
        {"w2", "X", "The exponent in that weight (default 0.5)."},
        {"sparsity-penalty", "X",
         "Train as if the loss had X times the mean of the first layer's outputs too."},
        {"tb-remap-base", "X",
         "A mate in n plies counts as the score X + scale decay^n; 0 leaves it as it is."},
        {"tb-remap-scale", "X", "That scale (default 4000)."},
        {"tb-remap-decay", "X", "That decay (default 0.85)."},
    };
}

LossSettings parse_loss_settings(const Options& options, float sigmoid_scale) {
    constexpr double kLargestScore = 32000;
    LossSettings settings = default_loss(options, sigmoid_scale);
    const auto read = [&]<typename Real>(const char* name, double least, double most, Real& value) {
        value = static_cast<Real>(options.real(name, least, most).value_or(value));
    };
    read("in-scaling", 1, kLargestScore, settings.net.scale);
    read("out-scaling", 1, kLargestScore, settings.data.scale);
    read("in-offset", 0, kLargestScore, settings.net.offset);
    read("out-offset", 0, kLargestScore, settings.data.offset);
    read("pow-exp", 1, 8, settings.exponent);
    read("qp-asymmetry", -1, 100, settings.asymmetry);
    read("draw-asymmetry", 0, 100, settings.draw_asymmetry);
    settings.boost = std::exp2(options.real("w1", -32, 32).value_or(0)) - 1;
    read("w2", 0, 8, settings.boost_exponent);
    read("sparsity-penalty", 0, 1, settings.activation_gradient);
    read("tb-remap-base", 0, kLargestScore, settings.mates.base);
    read("tb-remap-scale", 0, kLargestScore, settings.mates.scale);
    read("tb-remap-decay", 0, 1, settings.mates.decay);
    if (settings.mates.base == 0 && (options.given("tb-remap-scale") || options.given("tb-remap-decay"))) {
        throw UsageError("--tb-remap-scale and --tb-remap-decay need a --tb-remap-base above 0");
    }
    return settings;
}

}  // namespace plyline::nnue
