#include "nnue/model/lambda.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "core/random.h"

namespace plyline::nnue {
namespace {

enum class JitterSource { batch, sample };

// From 0 up to 1 and back.
double bump(const LambdaSchedule& schedule, double done) {
    const auto length = static_cast<double>(*schedule.steps);
    const double rise = schedule.cycle_warmup * length;
    if (done >= length) {
        return schedule.cycle_warmup == 1 ? 1 : 0;
    }
    if (done < rise) {
        return (1 - std::cos(std::numbers::pi * done / rise)) / 2;
    }
    return (1 + std::cos(std::numbers::pi * (done - rise) / (length - rise))) / 2;
}

// j = decay j + sqrt(1 - decay^2) N(0, 1), unrolled as far back as matters.
double correlated_normal(const LambdaSchedule& schedule, uint64_t done) {
    constexpr double kLeastWeight = 1e-3;
    const double decay = schedule.batch_jitter_decay;
    double sum = 0;
    double weight = 1;
    for (uint64_t age = 0; age <= done && weight >= kLeastWeight; ++age) {
        sum += weight * Random(random_key(schedule.seed, JitterSource::batch, done - age)).normal();
        weight *= decay;
    }
    return sum * std::sqrt(1 - decay * decay);
}

// Reads --PREFIXlambda, or bullet's --PREFIXwdl, which is 1 minus that.
std::optional<double> lambda_or_wdl(const Options& options, const std::string& prefix) {
    const std::string lambda = prefix + "lambda";
    const std::string wdl = prefix + "wdl";
    if (!options.given(wdl)) {
        return options.real(lambda, 0, 1);
    }
    if (options.given(lambda)) {
        throw UsageError("--{} W is --{} 1-W; give one of them", wdl, lambda);
    }
    return 1 - *options.real(wdl, 0, 1);
}

}  // namespace

float BatchLambda::of(size_t position) const {
    const double jitter = deviation > 0 ? deviation * Random(random_key(key, position)).normal() : 0;
    return static_cast<float>(std::clamp(mean + jitter, 0.0, 1.0));
}

BatchLambda LambdaSchedule::at(const train::Step& step) const {
    const auto done = static_cast<double>(step.steps_done);
    const double share = steps ? std::min(done / static_cast<double>(*steps), 1.0) : step.progress;
    const double height = steps ? bump(*this, done) : 0;
    const double jitter_scale = cycles_jitter ? height : 1;
    const double jitter = batch_jitter > 0 ? batch_jitter * correlated_normal(*this, step.steps_done) : 0;
    return {.mean = start + (end - start) * share + cycle_delta * height + jitter_scale * jitter,
            .deviation = jitter_scale * sample_jitter,
            .key = random_key(seed, JitterSource::sample, step.steps_done, step.part)};
}

std::vector<Flag> lambda_flags() {
    return {
        {"lambda",
         "X",
         "The target is X times the score's expectation plus 1 - X times the game's result.",
         {},
         "wdl"},
        {"start-lambda", "X", "Lambda at the run's first step (default --lambda).", {}, "start-wdl"},
        {"end-lambda", "X", "Lambda at its end, and for validation (default --lambda).", {}, "end-wdl"},
        {"wdl", "W", "The same as --lambda 1-W: bullet's weight of the game's result.", {}, "lambda"},
        {"start-wdl", "W", "The same as --start-lambda 1-W.", {}, "start-lambda"},
        {"end-wdl", "W", "The same as --end-lambda 1-W.", {}, "end-lambda"},
        {"lambda-schedule-steps", "N", "Reach --end-lambda after N steps (default -1: at the run's total)."},
        {"lambda-cycle-delta", "X", "Add a bump of this height to lambda over those N steps (default 0)."},
        {"lambda-cycle-warmup-pct", "X", "The share of them in which the bump rises (default 0.3)."},
        {"lambda-cycle-jitter", "", "Let lambda's jitter rise and fall with the bump."},
        {"jitter-lambda-sample", "X", "The deviation of lambda from sample to sample (default 0)."},
        {"jitter-lambda-batch", "X", "The deviation of lambda from step to step (default 0)."},
        {"jitter-decay-lambda-batch", "X", "The correlation of a step's jitter with the next (default 0)."},
    };
}

LambdaSchedule parse_lambda_schedule(const Options& options) {
    constexpr double kSlowestDecay = 0.9999;
    const double lambda = lambda_or_wdl(options, "").value_or(1);
    LambdaSchedule schedule = {.start = lambda_or_wdl(options, "start-").value_or(lambda),
                               .end = lambda_or_wdl(options, "end-").value_or(lambda)};
    if (options.text("lambda-schedule-steps") != "-1") {
        schedule.steps = options.count("lambda-schedule-steps", 1);
    }
    schedule.cycle_warmup = options.real("lambda-cycle-warmup-pct", 0, 1).value_or(schedule.cycle_warmup);
    schedule.cycle_delta = options.real("lambda-cycle-delta", -1, 1).value_or(0);
    schedule.cycles_jitter = options.is_on("lambda-cycle-jitter");
    schedule.sample_jitter = options.real("jitter-lambda-sample", 0, 1).value_or(0);
    schedule.batch_jitter = options.real("jitter-lambda-batch", 0, 1).value_or(0);
    schedule.batch_jitter_decay = options.real("jitter-decay-lambda-batch", 0, kSlowestDecay).value_or(0);
    schedule.seed = options.count("seed").value_or(0);
    if (!schedule.steps && (schedule.cycle_delta != 0 || schedule.cycles_jitter)) {
        throw UsageError("--{} needs --lambda-schedule-steps",
                         schedule.cycles_jitter ? "lambda-cycle-jitter" : "lambda-cycle-delta");
    }
    return schedule;
}

}  // namespace plyline::nnue
