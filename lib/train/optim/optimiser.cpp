#include "train/optim/optimiser.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "train/optim/muon.h"

namespace plyline::train {
namespace {

float narrow(double value) {
    return static_cast<float>(value);
}

void adam(const Optimiser& optimiser, double step, double rate, Rule& rule) {
    rule.penalty = narrow(optimiser.weight_decay);
    if (optimiser.corrects_bias) {
        const double root_correction = std::sqrt(1 - std::pow(optimiser.beta2, step));
        rule.rate = narrow(rate * root_correction / (1 - std::pow(optimiser.beta1, step)));
        rule.epsilon = narrow(optimiser.epsilon * root_correction);
    }
}

void adamw(const Optimiser& optimiser, double step, double rate, Rule& rule) {
    adam(optimiser, step, rate, rule);
    rule.penalty = 0;
    rule.decay = narrow(1 - optimiser.weight_decay * rate);
}

// As in Optax: the next step's first moment stands in for this one's.
void nadamw(const Optimiser& optimiser, double step, double rate, Rule& rule) {
    const auto correction = [&](double beta, double steps) {
        return optimiser.corrects_bias ? 1 - std::pow(beta, steps) : 1;
    };
    const double of_moment = optimiser.beta1 / correction(optimiser.beta1, step + 1);
    const double of_gradient = (1 - optimiser.beta1) / correction(optimiser.beta1, step);
    adamw(optimiser, step, rate, rule);
    rule.form = Form::nesterov_adam;
    rule.contrast = narrow(of_gradient / (of_moment + of_gradient));
    rule.rate = narrow(rate * std::sqrt(correction(optimiser.beta2, step)) * (of_moment + of_gradient));
}

// RAdam corrects for the variance of a young second moment, and does without one that is too young.
void radam(const Optimiser& optimiser, double step, double rate, Rule& rule) {
    constexpr double kLeastLength = 5;  // As in nnue-pytorch.
    const double decayed = std::pow(optimiser.beta2, step);
    const double longest = 2 / (1 - optimiser.beta2) - 1;
    const double length = longest - 2 * step * decayed / (1 - decayed);
    rule.decay = narrow(1 - optimiser.weight_decay * rate);
    if (length > kLeastLength) {
        rate *= std::sqrt((1 - decayed) * (length - 4) * (length - 2) * longest /
                          ((longest - 4) * (longest - 2) * length));
    } else {
        rule.form = Form::momentum;
    }
    rule.rate = narrow(rate / (1 - std::pow(optimiser.beta1, step)));
}

// Two first moments take turns, so each decays twice as much in a step.
void ranger_lite(const Optimiser& optimiser, double step, double rate, Rule& rule) {
    const double root_correction = std::sqrt(1 - std::pow(optimiser.beta2, step));
    const double first_correction = 1 - std::pow(optimiser.beta1, step + std::fmod(step, 2));
    const double noise = std::hypot(1 + optimiser.pnm_momentum, optimiser.pnm_momentum);
    rule.form = Form::positive_negative;
    rule.moves_other = std::fmod(step, 2) == 0;
    rule.beta1 = narrow(optimiser.beta1 * optimiser.beta1);
    rule.first_gain = narrow(1 - optimiser.beta1 * optimiser.beta1);
    rule.epsilon = narrow(optimiser.epsilon * root_correction);
    rule.rate = narrow(rate * root_correction / (first_correction * noise));
    rule.relative_decay = narrow(optimiser.weight_decay * rate);
    rule.contrast = narrow(optimiser.pnm_momentum);
}

void muon(const Optimiser& optimiser, double /*step*/, double rate, Rule& rule) {
    rule.form = Form::given;
    rule.decay = narrow(1 - optimiser.weight_decay * rate);
}

template <Form kForm>
void with_penalty(const Optimiser& optimiser, double /*step*/, double /*rate*/, Rule& rule) {
    rule.form = kForm;
    rule.penalty = narrow(optimiser.weight_decay);
}

// The defaults are PyTorch's, and for the Rangers nnue-pytorch's.
constexpr std::array kOptimisers = {
    Optimiser{.name = "adam", .complete = adam},
    Optimiser{.name = "adamw", .complete = adamw},
    Optimiser{.name = "muon", .complete = muon, .matrix_rule = muon_direction},
    Optimiser{.name = "nadamw", .complete = nadamw},
    Optimiser{.name = "ranger", .complete = radam, .lookahead_steps = 6},
    Optimiser{.name = "rangerlite",
              .complete = ranger_lite,
              .publishes_slow_weights = true,
              .has_relative_decay = true,
              .lookahead_steps = 5},
    Optimiser{.name = "rmsprop", .complete = with_penalty<Form::rmsprop>, .beta1 = 0, .beta2 = 0.99},
    Optimiser{.name = "sgd", .complete = with_penalty<Form::nesterov>},
};

std::vector<std::string> optimiser_names() {
    std::vector<std::string> names;
    std::ranges::transform(kOptimisers, std::back_inserter(names),
                           [](const Optimiser& one) { return std::string(one.name); });
    return names;
}

// Without --optimizer, the options change the settings of this one.
Optimiser parse_optimiser(const Options& options, Optimiser optimiser) {
    constexpr double kLargestBeta = 0.999999;
    if (const std::optional<std::string> name = options.choice("optimizer", optimiser_names())) {
        optimiser = optimiser_named(*name);
    }
    const auto read = [&](const char* name, double least, double most, double& value) {
        value = options.real(name, least, most).value_or(value);
    };
    read("beta1", 0, kLargestBeta, optimiser.beta1);
    read("beta2", 0, kLargestBeta, optimiser.beta2);
    read("epsilon", 1e-30, 1, optimiser.epsilon);
    // A recipe's decay is meant for another optimiser, and on this one's scale would wipe the weights out.
    if (!optimiser.has_relative_decay || options.given("weight-decay")) {
        read("weight-decay", 0, Options::kAnyReal, optimiser.weight_decay);
    }
    read("lookahead-alpha", 1e-3, 1, optimiser.lookahead_alpha);
    read("pnm-momentum", 0, 100, optimiser.pnm_momentum);
    read("lr-scale", 0, Options::kAnyReal, optimiser.rate_scale);
    optimiser.corrects_bias = options.boolean("bias-correction").value_or(optimiser.corrects_bias);
    optimiser.lookahead_steps = options.count("lookahead-steps", optimiser.publishes_slow_weights ? 1 : 0)
                                    .value_or(optimiser.lookahead_steps);
    if (options.given("lookahead-alpha") && optimiser.lookahead_steps == 0) {
        throw UsageError("--lookahead-alpha needs --lookahead-steps");
    }
    if (options.given("pnm-momentum") && optimiser.complete != ranger_lite) {
        throw UsageError("--pnm-momentum needs --optimizer rangerlite");
    }
    return optimiser;
}

// From each way to write it to the flag's own name.
std::map<std::string, std::string> group_keys() {
    std::map<std::string, std::string> keys = {{"lr-scale", "lr-scale"}};
    for (const Flag& flag : optimiser_flags()) {
        if (flag.name != "optimizer-group" && flag.name != "clip-norm") {
            keys[flag.name] = flag.name;
            std::ranges::for_each(flag.aliases, [&](const std::string& alias) { keys[alias] = flag.name; });
        }
    }
    return keys;
}

// "PATTERN:KEY=VALUE,KEY=VALUE".
OptimiserSettings::Group parse_group(std::string_view text, const Optimiser& usual) {
    const std::map<std::string, std::string> keys = group_keys();
    const size_t colon = text.find(':');
    Options options;
    for (const std::string_view setting :
         split(colon == std::string::npos ? "" : text.substr(colon + 1), ',')) {
        const size_t equals = setting.find('=');
        std::string key = to_lower(trim(setting.substr(0, equals)));
        std::ranges::replace(key, '_', '-');
        if (equals == std::string::npos) {
            throw UsageError("it is not PATTERN:KEY=VALUE,...");
        }
        if (!keys.contains(key)) {
            throw UsageError("{} is not among the keys {}", quote(key),
                             fmt::join(std::views::keys(keys), ", "));
        }
        options.add(keys.at(key), std::string(trim(setting.substr(equals + 1))));
    }
    return {std::string(trim(text.substr(0, colon))), parse_optimiser(options, usual),
            options.given("optimizer") || options.given("weight-decay")};
}

}  // namespace

SlotSet Optimiser::slots() const {
    const SlotSet slow = lookahead_steps > 0 ? set_of(Slot::slow_weights) : 0;
    return complete ? set_of(Slot::first_moment) | rule(1, 0).reads() | slow : set_of(Slot::weights);
}

Rule Optimiser::rule(uint64_t step, double learning_rate) const {
    // Frozen weights do not go back towards the slow ones either.
    const bool looks_ahead = rate_scale > 0 && lookahead_steps > 0 && step % lookahead_steps == 0;
    Rule rule = {.beta1 = narrow(beta1),
                 .first_gain = narrow(1 - beta1),
                 .beta2 = narrow(beta2),
                 .second_gain = narrow(1 - beta2),
                 .epsilon = narrow(epsilon),
                 .rate = narrow(rate_scale * learning_rate),
                 .lookahead_alpha = looks_ahead ? narrow(lookahead_alpha) : 0};
    complete(*this, static_cast<double>(step), rate_scale * learning_rate, rule);
    return rule;
}

const Optimiser& optimiser_named(std::string_view name) {
    return kOptimisers.at(std::ranges::find(kOptimisers, name, &Optimiser::name) - kOptimisers.begin());
}

bool OptimiserSettings::Group::matches(const std::string& tensor) const {
    return fnmatch(pattern.c_str(), tensor.c_str(), FNM_EXTMATCH) == 0;
}

Optimiser OptimiserSettings::for_tensor(const std::string& name, bool is_matrix,
                                        std::optional<double> own_decay) const {
    const auto latest_first = std::views::reverse(groups);
    const auto group =
        std::ranges::find_if(latest_first, [&](const Group& one) { return one.matches(name); });
    const bool is_grouped = group != latest_first.end();
    Optimiser optimiser = is_grouped ? group->optimiser : usual;
    if (own_decay && !(is_grouped && group->has_own_decay)) {
        optimiser.weight_decay = *own_decay;
    }
    if (optimiser.matrix_rule && !is_matrix) {
        optimiser.matrix_rule = nullptr;
        optimiser.complete = adamw;
    }
    return optimiser;
}

bool OptimiserSettings::has_state_of(const OptimiserSettings& other) const {
    // Groups that come before any with another optimiser change only numbers.
    const auto kinds = [](const OptimiserSettings& settings) {
        std::vector<std::tuple<std::string, std::string_view, SlotSet>> all = {
            {"*", settings.usual.name, settings.usual.slots()}};
        for (const auto& [pattern, optimiser, unused] : settings.groups) {
            if (all.size() > 1 || optimiser.name != settings.usual.name ||
                optimiser.slots() != settings.usual.slots()) {
                all.emplace_back(pattern, optimiser.name, optimiser.slots());
            }
        }
        return all;
    };
    return kinds(*this) == kinds(other);
}

std::vector<Flag> optimiser_flags() {
    return {
        {"optimizer", "NAME", fmt::format("One of {}.", fmt::join(optimiser_names(), ", ")), {"optimiser"}},
        {"optimizer-group",
         "PATTERN:KEY=VALUE,...",
         "Other settings for the tensors whose names match, as in 'layer*:optimizer=sgd,lr-scale=2'. May be "
         "repeated.",
         {"optimiser-group"}},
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
        {"lookahead-steps", "N",
         "Steps between two moves of slow weights (ranger 6, rangerlite 5, others 0: none)."},
        {"lookahead-alpha", "X", "The share of the way to the fast weights that they move (default 0.5)."},
        {"pnm-momentum", "X", "How strongly rangerlite sets its two momenta against each other (default 1)."},
    };
}

OptimiserSettings parse_optimiser_settings(const Options& options) {
    OptimiserSettings settings;
    settings.usual = parse_optimiser(options, settings.usual);
    settings.clip_norm = options.real("clip-norm", 0).value_or(0);
    for (const std::string& groups : options.all_texts("optimizer-group")) {
        for (const std::string_view group : split(groups, ';')) {
            try {
                settings.groups.push_back(parse_group(group, settings.usual));
            } catch (const UsageError& error) {
                throw UsageError("--optimizer-group {}: {}", quote(group), error.what());
            }
        }
    }
    return settings;
}

}  // namespace plyline::train
