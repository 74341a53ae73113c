#include "train/run/summary.h"

#include <fmt/format.h>

#include "core/json_output.h"
#include "core/numbers.h"

namespace plyline::train {
namespace {

// A learner that is kept fed still waits a little, at the start and while a batch is handed over.
constexpr double kStarvedShare = 0.1;

}  // namespace

std::string_view reason_name(StopReason reason) {
    switch (reason) {
        case StopReason::total:
            return "total";
        case StopReason::more_steps:
            return "more-steps";
        case StopReason::max_time:
            return "max-time";
        case StopReason::end_of_stream:
            return "end-of-stream";
        case StopReason::request:
            return "train-ctl";
        case StopReason::signal:
            break;
    }
    return "signal";
}

std::string_view slow_side(double wait_share) {
    return wait_share > kStarvedShare ? "stream" : "learner";
}

std::string describe_speed(const Tally& work) {
    return fmt::format(
        "{} in {}, {} samples/s; the learner waited for batches {:.0f}% of the time, so the {} is the "
        "slow side",
        format_count(work.steps, "step"), format_duration(work.seconds),
        format_count(static_cast<uint64_t>(work.samples_per_second())), 100 * work.wait_share(),
        slow_side(work.wait_share()));
}

std::string summary_json(const Summary& summary, const std::string& run, const std::string& net) {
    const Json fields = {
        {"run", run},
        {"net", net},
        {"stopped_by", reason_name(summary.reason)},
        {"step", summary.done.steps},
        {"samples", summary.done.samples},
        {"passes", json_or_null(summary.passes)},
        {"seconds", summary.seconds},
        {"steps_taken", summary.work.steps},
        {"seconds_taken", summary.work.seconds},
        {"samples_per_second", summary.work.samples_per_second()},
        {"wait_share", summary.work.wait_share()},
        {"loss", json_or_null(summary.loss)},
        {"validation_loss", json_or_null(summary.validation_loss)},
        {"ranks_drifted", json_or_null(summary.have_ranks_drifted)},
    };
    nlohmann::json object = fields;  // Its keys are sorted.
    for (const Figure& figure : summary.figures) {
        object[figure.name] = figure.value;
    }
    return json_line(object);
}

}  // namespace plyline::train
