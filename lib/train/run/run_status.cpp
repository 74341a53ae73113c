#include "train/run/run_status.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "core/bytes.h"
#include "core/file_system.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/text.h"
#include "train/run/metrics_file.h"
#include "train/run/run_checkpoints.h"
#include "train/run/run_state.h"
#include "train/run/summary.h"
#include "train/run/timed_length.h"

namespace plyline::train {
namespace {

constexpr uint64_t kStatusVersion = 1;
constexpr uint64_t kLongestOutcome = uint64_t{1} << 20;
constexpr std::array<std::string_view, 9> kPhaseNames = {
    "starting", "training", "waiting", "paused", "unreachable", "finished", "stopped", "failed", "killed"};

std::optional<uint64_t> count_unless_null(const nlohmann::json& value) {
    return value.is_null() ? std::nullopt : std::optional(json_count(value));
}

std::optional<double> real_unless_null(const nlohmann::json& value) {
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

Json stage_json(const StageMark& stage) {
    if (stage.number == 0) {
        return {};
    }
    return {{"number", stage.number},
            {"count", stage.count},
            {"name", stage.name},
            {"start_step", stage.start.steps},
            {"start_samples", stage.start.samples},
            {"start_seconds", stage.start_seconds}};
}

StageMark parse_stage(const nlohmann::json& object) {
    if (object.is_null()) {
        return {};
    }
    return {.number = json_count(object.at("number")),
            .count = json_count(object.at("count")),
            .name = object.at("name"),
            .start = {json_count(object.at("start_step")), json_count(object.at("start_samples"))},
            .start_seconds = object.at("start_seconds")};
}

void take_settings(const SettingsRecord& settings, RunStatus& status) {
    const auto text = [&](const std::string& name) {
        return settings.contains(name) ? settings.at(name) : "";
    };
    status.net = text("net");
    status.epoch_size = std::max<uint64_t>(1, parse_count(text("epoch-size")).value_or(1));
    status.total_seconds = parse_duration(text("total-time"));
    status.length = {.steps = parse_count(text("steps"))};
    if (const std::optional<double> epochs = parse_real(text("epochs")); epochs && !status.length.steps) {
        const double samples = std::round(*epochs * static_cast<double>(status.epoch_size));
        status.length.samples = static_cast<uint64_t>(std::clamp(samples, 0.0, 0x1p63));
    }
}

void take_newest_checkpoint(const std::string& run, RunStatus& status) {
    for (const uint64_t step : checkpoint_steps(run)) {
        try {
            const Checkpoint checkpoint(checkpoint_path(run, step));
            RunState state = read_run_state(checkpoint);
            state.best = find_best_weights(run, checkpoint);
            status.saved_step = step;
            status.take(state);
            // The settings file may be the next stage's already.
            if (state.stage.number > 0) {
                take_settings(state.settings, status);
            }
            return;
        } catch (const Error&) {
            continue;  // Pruned or damaged, so a resumed run would not start from it either.
        }
    }
}

void take_metrics(const Metrics& line, RunStatus& status) {
    status.done = {line.step, line.samples};
    status.seconds = line.seconds;
    status.passes = line.passes;
    status.loss = line.loss;
    status.learning_rate = line.learning_rate;
    status.samples_per_second = line.samples_per_second;
    status.wait_share = line.wait_share;
    if (line.validation_loss) {
        status.validation_loss = line.validation_loss;
    }
}

std::optional<RunStatus> read_outcome(const std::string& run) {
    const std::string path = outcome_path(run);
    if (!is_file(path)) {
        return std::nullopt;
    }
    const std::vector<std::byte> bytes = read_whole_file(path, kLongestOutcome);
    return parse_status(as_text(bytes), path);
}

}  // namespace

std::string_view phase_name(RunPhase phase) {
    return kPhaseNames.at(static_cast<size_t>(phase));
}

void RunStatus::take(const RunState& state) {
    done = state.done;
    seconds = state.seconds;
    rate_factor = state.rate_factor;
    passes = state.passes;
    stage = state.stage;
    if (state.validation) {
        validation_loss = state.validation->loss;
    }
    if (state.best) {
        best_step = state.best->step;
        best_validation_loss = state.best->loss;
    }
}

RunLength RunStatus::present_length() const {
    return total_seconds ? timed_length(*total_seconds, seconds - stage.start_seconds, stage.part_of(done))
                         : length;
}

std::optional<double> RunStatus::progress() const {
    const RunLength total = present_length();
    return total.is_set() ? std::optional(total.share(stage.part_of(done))) : std::nullopt;
}

std::optional<double> RunStatus::seconds_left() const {
    if (phase == RunPhase::training && total_seconds) {
        return std::max(0.0, *total_seconds - (seconds - stage.start_seconds));
    }
    const RunPosition part = stage.part_of(done);
    const double share = length.share(part);
    if (phase != RunPhase::training || share <= 0 || samples_per_second <= 0) {
        return std::nullopt;
    }
    return static_cast<double>(part.samples) * (1 - share) / share / samples_per_second;
}

std::string_view RunStatus::slow_stage() const {
    if (phase == RunPhase::waiting) {
        return slow_side(1);
    }
    return samples_per_second > 0 ? slow_side(wait_share) : "";
}

std::string describe_passes(double passes) {
    constexpr double kMany = 100;
    return passes < kMany ? fmt::format("{:.3g} passes", passes) : fmt::format("{:.0f} passes", passes);
}

std::string status_json(const RunStatus& status) {
    const Json object = {
        {"format_version", kStatusVersion},
        {"state", phase_name(status.phase)},
        {"detail", status.detail},
        {"net", status.net},
        {"process", json_or_null(status.process != 0 ? std::optional(status.process) : std::nullopt)},
        {"step", status.done.steps},
        {"samples", status.done.samples},
        {"epoch", status.epoch()},
        {"epoch_size", status.epoch_size},
        {"passes", json_or_null(status.passes)},
        {"stage", stage_json(status.stage)},
        {"total_steps", json_or_null(status.length.steps)},
        {"total_samples", json_or_null(status.length.samples)},
        {"total_seconds", json_or_null(status.total_seconds)},
        {"progress", json_or_null(status.progress())},
        {"saved_step", json_or_null(status.saved_step)},
        {"seconds", status.seconds},
        {"seconds_left", json_or_null(status.seconds_left())},
        {"loss", json_or_null(status.loss)},
        {"validation_loss", json_or_null(status.validation_loss)},
        {"best_step", json_or_null(status.best_step)},
        {"best_validation_loss", json_or_null(status.best_validation_loss)},
        {"lr", json_or_null(status.learning_rate)},
        {"lr_factor", status.rate_factor},
        {"samples_per_second", status.samples_per_second},
        {"wait_share", status.wait_share},
        {"slow_stage",
         json_or_null(status.slow_stage().empty() ? std::nullopt : std::optional(status.slow_stage()))},
    };
    return ascii_json_text(object);
}

RunStatus parse_status(std::string_view json, std::string_view name) {
    try {
        const nlohmann::json object = parse_json(json);
        if (const uint64_t version = json_count(object.at("format_version")); version != kStatusVersion) {
            throw Error("{}: status format {} needs a later plyline; this one reads format {}", name, version,
                        kStatusVersion);
        }
        const std::string state = object.at("state");
        const auto* phase = std::ranges::find(kPhaseNames, state);
        if (phase == kPhaseNames.end()) {
            throw Error("{}: {} is not a state of a run", name, quote(state));
        }
        return {
            .phase = static_cast<RunPhase>(phase - kPhaseNames.begin()),
            .detail = object.at("detail"),
            .net = object.at("net"),
            .process = static_cast<int>(count_unless_null(object.at("process")).value_or(0)),
            .length = {count_unless_null(object.at("total_steps")),
                       count_unless_null(object.at("total_samples"))},
            .total_seconds = real_unless_null(object.value("total_seconds", nlohmann::json())),
            .epoch_size = std::max<uint64_t>(1, json_count(object.at("epoch_size"))),
            .done = {json_count(object.at("step")), json_count(object.at("samples"))},
            .saved_step = count_unless_null(object.at("saved_step")),
            .seconds = object.at("seconds"),
            .loss = real_unless_null(object.at("loss")),
            .validation_loss = real_unless_null(object.at("validation_loss")),
            .learning_rate = real_unless_null(object.at("lr")),
            .rate_factor = object.at("lr_factor"),
            .samples_per_second = object.at("samples_per_second"),
            .wait_share = object.at("wait_share"),
            .passes = real_unless_null(object.value("passes", nlohmann::json())),
            .best_step = count_unless_null(object.value("best_step", nlohmann::json())),
            .best_validation_loss = real_unless_null(object.value("best_validation_loss", nlohmann::json())),
            .stage = parse_stage(object.value("stage", nlohmann::json()))};
    } catch (const nlohmann::json::exception&) {
        throw Error("{}: damaged: it is not the status of a run", name);
    }
}

std::string describe_status(const RunStatus& status) {
    std::string line = fmt::format("{}, step {}", phase_name(status.phase), format_count(status.done.steps));
    if (status.stage.number > 0) {
        line += ", " + status.stage.label();
    }
    if (const std::optional<double> share = status.progress()) {
        line += fmt::format(" ({:.0f}%)", std::floor(100 * *share));
    }
    line += fmt::format(", epoch {:.4g}", status.epoch());
    if (status.passes) {
        line += ", " + describe_passes(*status.passes);
    }
    if (status.loss) {
        line += fmt::format(", loss {:.5g}", *status.loss);
    }
    if (status.validation_loss) {
        line += fmt::format(", validation loss {:.5g}", *status.validation_loss);
    }
    if (status.best_step && status.validation_loss > status.best_validation_loss) {
        line += fmt::format(" (best {:.5g}, at step {})", status.best_validation_loss.value_or(0),
                            format_count(*status.best_step));
    }
    if (status.has_trainer() && status.learning_rate) {
        line += fmt::format(", lr {:.4g}", *status.learning_rate);
    }
    if (status.phase == RunPhase::training && status.samples_per_second > 0) {
        line += fmt::format(", {} samples/s (the {} is the slow side)",
                            format_count(static_cast<uint64_t>(std::min(status.samples_per_second, 0x1p63))),
                            status.slow_stage());
    }
    if (const std::optional<double> seconds = status.seconds_left()) {
        line += fmt::format(", {} left", format_duration(*seconds));
    }
    if (status.saved_step != status.done.steps) {
        line += status.saved_step ? ", saved at step " + format_count(*status.saved_step) : ", not saved";
    }
    return status.detail.empty() || status.phase == RunPhase::finished ? line : line + "; " + status.detail;
}

std::string outcome_path(const std::string& run) {
    return std::filesystem::path(run) / "outcome";
}

bool is_run(const std::string& folder) {
    return is_settings_file(settings_path(folder));
}

RunStatus status_from_files(const std::string& run) {
    if (std::optional<RunStatus> outcome = read_outcome(run)) {
        return std::move(*outcome);
    }
    RunStatus status = {.phase = RunPhase::killed};
    take_settings(read_settings(run), status);
    take_newest_checkpoint(run, status);
    if (status.saved_step && status.stage.is_last() &&
        status.present_length().is_reached(status.stage.part_of(status.done))) {
        status.phase = RunPhase::finished;
    }
    const std::optional<Metrics> line = last_metrics(metrics_path(run));
    if (line && line->step >= status.done.steps) {
        take_metrics(*line, status);
    }
    return status;
}

}  // namespace plyline::train
