#include "train/loop/run_defaults.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/numbers.h"
#include "core/text.h"
#include "core/thread_pool.h"

namespace plyline::train {
namespace {

double number_in(const SettingsRecord& record, const std::string& name) {
    return *parse_real(record.at(name));
}

// Infinite if the recipe has no total.
double recipe_samples(const SettingsRecord& recipe, double epoch_size) {
    return recipe.contains("epochs") ? number_in(recipe, "epochs") * epoch_size : INFINITY;
}

// Muon has AdamW's decay.
bool has_optimiser_of(const SettingsRecord& record, const Options& options) {
    const std::string name = to_lower(options.text("optimizer").value_or(""));
    return !options.given("optimizer") || (name == "muon" ? "adamw" : name) == record.at("optimizer");
}

// A trained net is only being tuned, and a strong decay would wipe out what it knows.
void fit_decay(const DataFit& fit, double batch_share, const SettingsRecord& recipe, const Options& options,
               SettingsRecord& fitted) {
    const bool is_fine_tuning = options.boolean("pretrained").value_or(options.given("init"));
    if (!fit.weight_decay || is_fine_tuning || !has_optimiser_of(recipe, options)) {
        return;
    }
    // A step shrinks the weights by the decay times the rate.
    const double rate = number_in(recipe, "lr");
    const double users_rate = options.given("lr") ? *options.real("lr", 0) : rate;
    const double most = *fit.weight_decay * rate / std::max(rate, users_rate);
    // The noisier gradient of a smaller batch holds less weight up against it.
    const double least = recipe.contains("weight-decay") ? number_in(recipe, "weight-decay") : 0;
    const double decay = std::max(least, most * std::sqrt(std::min(batch_share, 1.0)));
    fitted["weight-decay"] = fmt::format("{:.2g}", decay);
}

// Often enough for the curve to show where overfitting sets in. A longer run goes by the clock.
void fit_periods(double samples, const DataScale& scale, SettingsRecord& fitted) {
    constexpr double kLongRunSamples = 2e9;
    constexpr double kValidations = 20;
    constexpr double kMostPassesBetween = 2;
    constexpr uint64_t kRoundSteps = 10;
    if (samples < kLongRunSamples) {
        const double between =
            std::min(samples / kValidations, kMostPassesBetween * static_cast<double>(scale.positions));
        const uint64_t steps = static_cast<uint64_t>(between) / scale.step_samples;
        fitted["validate-every"] = fmt::to_string(std::max(kRoundSteps, steps / kRoundSteps * kRoundSteps));
        fitted["save-every"] = "2m";
    }
}

// Defaults are chosen once. Only a new --data-size or --forget has a run choose again.
SettingsRecord choose_again(const NetCatalogue& catalogue, const std::string& net, SettingsRecord kept,
                            const Options& options) {
    const std::optional<uint64_t> kept_size =
        kept.contains("data-size") ? parse_count(kept.at("data-size")) : std::nullopt;
    const std::optional<uint64_t> size =
        options.given("data-size") ? options.count("data-size", 1) : kept_size;
    if (size) {
        const DataScale scale = {*size, kept.contains("batch-size")
                                            ? parse_count(kept.at("batch-size")).value_or(1)
                                            : default_batch_size(catalogue, net)};
        SettingsRecord fitted = fitted_defaults(catalogue, net, scale, options);
        if (size != kept_size) {
            return fitted;
        }
        std::erase_if(fitted, [&](const auto& flag) { return !is_forgotten(flag.first, options); });
        kept.merge(fitted);
    }
    // It was fitted for the recipe's optimiser.
    if (size && !has_optimiser_of(recipe_defaults(catalogue, net), options)) {
        kept.erase("weight-decay");
    }
    return kept;
}

}  // namespace

SettingsRecord recipe_defaults(const NetCatalogue& catalogue, const std::string& net) {
    SettingsRecord defaults = {
        {"threads", std::to_string(available_cores())},
        {"seed", "42"},
        {"epoch-size", "1e8"},
        {"optimizer", "ranger"},
        {"lr", "1e-3"},
        {"schedule", "constant"},
        {"gamma", "1"},
        {"gamma-every", "1"},
        {"final-lr", "0"},
        {"warmup-steps", "0"},
        {"validation-size", "1M"},
        {"validate-every", "5m"},
        {"save-every", "10m"},
        {"keep-checkpoints", "3"},
        {"log-every", "100"},
    };
    for (const auto& [name, value] : catalogue.recipe(net)) {
        defaults[name] = value;
    }
    return defaults;
}

SettingsRecord fitted_defaults(const NetCatalogue& catalogue, const std::string& net, const DataScale& scale,
                               const Options& options) {
    const SettingsRecord recipe = recipe_defaults(catalogue, net);
    const DataFit fit = catalogue.fit(net, static_cast<double>(scale.positions));
    SettingsRecord fitted(fit.flags.begin(), fit.flags.end());
    fitted["data-size"] = fmt::to_string(scale.positions);
    fit_decay(
        fit,
        static_cast<double>(scale.step_samples) / static_cast<double>(default_batch_size(catalogue, net)),
        recipe, options, fitted);
    if (!fit.samples) {
        return fitted;
    }
    const double epoch_size = options.given("epoch-size")
                                  ? static_cast<double>(*options.count("epoch-size", 1))
                                  : number_in(recipe, "epoch-size");
    const double longest = recipe_samples(recipe, epoch_size);
    if (*fit.samples < longest && !scale.is_finite) {
        fitted["epochs"] = fmt::format("{:.3g}", *fit.samples / epoch_size);
    }
    if (fit.cooldown_share && *fit.samples < recipe_samples(recipe, number_in(recipe, "epoch-size"))) {
        fitted["cooldown-from"] = fmt::format("{:.3g}", *fit.cooldown_share * *fit.samples / epoch_size);
    }
    fit_periods(*fit.samples, scale, fitted);
    return fitted;
}

void set_defaults(Options& options, const NetCatalogue& catalogue, const std::string& net,
                  const DefaultSources& sources) {
    SettingsRecord defaults;
    if (sources.scale) {
        DataScale scale = *sources.scale;
        scale.positions = options.given("data-size") ? *options.count("data-size", 1) : scale.positions;
        defaults = fitted_defaults(catalogue, net, scale, options);
        defaults["batch-size"] = fmt::to_string(scale.batch_size);
    } else {
        defaults = choose_again(catalogue, net, sources.kept, options);
    }
    // A schedule of the user's is not bent.
    if (options.given("schedule") || options.given("gamma") || options.given("gamma-every") ||
        options.count("one-cycle-steps") > 0U) {
        defaults.erase("cooldown-from");
    }
    defaults.merge(recipe_defaults(catalogue, net));
    for (const auto& [name, value] : defaults) {
        options.set_default(name, value);
    }
}

size_t default_batch_size(const NetCatalogue& catalogue, const std::string& net) {
    constexpr size_t kUsualBatchSize = 16384;
    const SettingsRecord recipe = recipe_defaults(catalogue, net);
    return recipe.contains("batch-size") ? *parse_count(recipe.at("batch-size")) : kUsualBatchSize;
}

uint64_t default_samples(const NetCatalogue& catalogue, const std::string& net, uint64_t positions) {
    SettingsRecord defaults = fitted_defaults(catalogue, net, {positions}, Options());
    defaults.merge(recipe_defaults(catalogue, net));
    return static_cast<uint64_t>(
        std::round(number_in(defaults, "epochs") * number_in(defaults, "epoch-size")));
}

}  // namespace plyline::train
