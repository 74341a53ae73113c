#include "train/optimiser.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.h"

namespace plyline::train {
namespace {

// Ranger is RAdam with Lookahead. These two are the values that nnue-pytorch trains with.
constexpr uint64_t kLookaheadPeriod = 6;
constexpr double kLeastTractableLength = 5;

// PyTorch's default.
constexpr double kRmspropAlpha = 0.99;

// RAdam's correction for the variance of a young second moment, or 0 while that is too young to use.
double rectification(double beta2, double step) {
    const double decayed = std::pow(beta2, step);
    const double longest = 2 / (1 - beta2) - 1;
    const double length = longest - 2 * step * decayed / (1 - decayed);
    if (length <= kLeastTractableLength) {
        return 0;
    }
    return std::sqrt((1 - decayed) * (length - 4) * (length - 2) * longest /
                     ((longest - 4) * (longest - 2) * length));
}

UpdateRule ranger_lite_rule(const OptimiserSettings& settings, uint64_t step, double learning_rate,
                            double mean_second_moment) {
    const double root_correction = std::sqrt(1 - std::pow(settings.beta2, static_cast<double>(step)));
    const double first_correction = 1 - std::pow(settings.beta1, static_cast<double>(step + step % 2));
    const double noise = std::hypot(1 + settings.pnm_momentum, settings.pnm_momentum);
    const double usual_slope = std::max(std::sqrt(mean_second_moment) / root_correction, settings.epsilon);
    return {.beta1 = settings.beta1 * settings.beta1,
            .beta2 = settings.beta2,
            .epsilon = settings.epsilon * root_correction,
            .decay = 1 - settings.weight_decay * learning_rate / usual_slope,
            .rate = learning_rate * root_correction / (first_correction * noise),
            .looks_ahead = step % settings.lookahead_steps == 0,
            .form = UpdateForm::alternating,
            .contrast = settings.pnm_momentum,
            .lookahead_alpha = settings.lookahead_alpha,
            .moves_other = step % 2 == 0};
}

void parse_ranger_lite(const Options& options, OptimiserSettings& settings) {
    for (const char* name : {"lookahead-steps", "lookahead-alpha", "pnm-momentum"}) {
        if (options.given(name) && !settings.is_ranger_lite()) {
            throw UsageError("--{} needs --optimizer rangerlite", name);
        }
    }
    // A recipe's decay is meant for another optimiser, and on this one's scale would wipe the weights out.
    if (settings.is_ranger_lite() && !options.given("weight-decay")) {
        settings.weight_decay = 0;
    }
    settings.lookahead_steps = options.count("lookahead-steps", 1).value_or(settings.lookahead_steps);
    settings.lookahead_alpha = options.real("lookahead-alpha", 1e-3, 1).value_or(settings.lookahead_alpha);
    settings.pnm_momentum = options.real("pnm-momentum", 0, 100).value_or(settings.pnm_momentum);
}

}  // namespace

std::vector<Flag> optimiser_flags() {
    return {
        {"optimizer",
         "NAME",
         "ranger, rangerlite, adam, adamw, sgd (with Nesterov momentum) or rmsprop.",
         {"optimiser"}},
        {"beta1", "X", "Decay of the optimiser's first moment (default 0.9; 0 for rmsprop).", {"momentum"}},
        {"beta2", "X", "Decay of its second moment (default 0.999; 0.99 for rmsprop).", {"alpha"}},
        {"epsilon", "X", "Added to the root of the second moment."},
        {"weight-decay", "X",
         "Each step multiplies the weights by 1 - X * lr; adam, sgd and rmsprop add X times the weight to "
         "its gradient instead."},
        {"bias-correction", "BOOL", "Whether Adam and AdamW correct their young moments, as PyTorch's do."},
        {"clip-norm",
         "X",
         "Scale the gradient down to this L2 norm if it is longer (default 0: never).",
         {"max-grad-norm"}},
        {"lookahead-steps", "N", "Steps between two moves of rangerlite's slow weights (default 5)."},
        {"lookahead-alpha", "X", "The share of the way to the fast weights that they move (default 0.5)."},
        {"pnm-momentum", "X", "How strongly rangerlite sets its two momenta against each other (default 1)."},
    };
}

OptimiserSettings parse_optimiser_settings(const Options& options) {
    constexpr double kLargestBeta = 0.999999;
    OptimiserSettings settings;
    const std::map<std::string, OptimiserKind> kinds = {
        {"ranger", OptimiserKind::ranger}, {"rangerlite", OptimiserKind::ranger_lite},
        {"adamw", OptimiserKind::adamw},   {"adam", OptimiserKind::adam},
        {"sgd", OptimiserKind::sgd},       {"rmsprop", OptimiserKind::rmsprop}};
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const auto& [name, kind] : kinds) {
        names.push_back(name);
    }
    settings.kind = kinds.at(options.choice("optimizer", names).value_or("ranger"));
    if (settings.kind == OptimiserKind::rmsprop) {
        settings.beta1 = 0;
        settings.beta2 = kRmspropAlpha;
    }
    settings.beta1 = options.real("beta1", 0, kLargestBeta).value_or(settings.beta1);
    settings.beta2 = options.real("beta2", 0, kLargestBeta).value_or(settings.beta2);
    settings.epsilon = options.real("epsilon", 1e-30, 1).value_or(settings.epsilon);
    settings.weight_decay = options.real("weight-decay", 0).value_or(settings.weight_decay);
    settings.corrects_bias = options.boolean("bias-correction").value_or(settings.corrects_bias);
    settings.clip_norm = options.real("clip-norm", 0).value_or(settings.clip_norm);
    parse_ranger_lite(options, settings);
    return settings;
}

UpdateRule update_rule(const OptimiserSettings& settings, uint64_t step, double learning_rate,
                       double mean_second_moment) {
    if (settings.is_ranger_lite()) {
        return ranger_lite_rule(settings, step, learning_rate, mean_second_moment);
    }
    UpdateRule rule = {
        .beta1 = settings.beta1, .beta2 = settings.beta2, .epsilon = settings.epsilon, .rate = learning_rate};
    if (settings.kind == OptimiserKind::ranger || settings.kind == OptimiserKind::adamw) {
        rule.decay = 1 - settings.weight_decay * learning_rate;
    } else {
        rule.penalty = settings.weight_decay;
    }
    const auto age = static_cast<double>(step);
    const double first_correction = 1 - std::pow(settings.beta1, age);
    if (settings.kind == OptimiserKind::ranger) {
        const double factor = rectification(settings.beta2, age);
        rule.is_adaptive = factor > 0;
        rule.rate *= (rule.is_adaptive ? factor : 1) / first_correction;
        rule.looks_ahead = step % kLookaheadPeriod == 0;
    } else if (settings.kind == OptimiserKind::sgd) {
        rule.form = UpdateForm::nesterov;
    } else if (settings.kind == OptimiserKind::rmsprop) {
        rule.form = UpdateForm::rmsprop;
    } else if (settings.corrects_bias) {
        const double root_correction = std::sqrt(1 - std::pow(settings.beta2, age));
        rule.rate *= root_correction / first_correction;
        rule.epsilon *= root_correction;
    }
    return rule;
}

double clipping_factor(const OptimiserSettings& settings, double norm) {
    return settings.clip_norm > 0 && norm > settings.clip_norm ? settings.clip_norm / norm : 1;
}

}  // namespace plyline::train
