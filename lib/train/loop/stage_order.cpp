#include "train/loop/stage_order.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/utf8.h"

namespace plyline::train {
namespace {

// These say where and how the work is done and recorded. The net has a check of its own.
constexpr std::array kFlagsOfTheWork = {
    "accumulator",  "backend",    "config",       "device",     "features",
    "forget",       "init",       "join-timeout", "json",       "listen",
    "log-every",    "max-time",   "more-steps",   "net",        "keep-checkpoints",
    "no-ring",      "output",     "plan",         "precision",  "quiet",
    "rank-timeout", "rendezvous", "run",          "save-every", "shard",
    "stage",        "start",      "threads",      "to"};

// Data files move, and a run's latest stage may be cut short, so these changes are only reported.
bool may_change(const std::string& key, bool is_latest) {
    return key == kDataFlag || key == "files-from" ||
           (is_latest && (key == "steps" || key == "epochs" || key == "total-time"));
}

void check_unchanged(const RecipeStage& stage, const SettingsRecord& trained, bool is_latest, Log& log) {
    const auto changes = [&](bool are_allowed) {
        std::array<SettingsRecord, 2> records = {trained, stage.keys};
        for (SettingsRecord& record : records) {
            std::erase_if(record,
                          [&](const auto& key) { return may_change(key.first, is_latest) != are_allowed; });
        }
        return describe_changes(records[0], records[1]);
    };
    const std::string finished = fmt::format("{}: {} has finished stage {}", stage.heading.where,
                                             stage.settings.run, stage.heading.number);
    if (const std::vector<std::string> refused = changes(false); !refused.empty()) {
        throw UsageError("{}, so that cannot change: {}; undo this, or name another --run", finished,
                         fmt::join(refused, "; "));
    }
    if (const std::vector<std::string> allowed = changes(true); !allowed.empty()) {
        log.warn("{}, and does not train it again, though it has changed: {}", finished,
                 fmt::join(allowed, "; "));
    }
}

// A run without stages has kept only the trainer's flags, and has not told them from its defaults.
SettingsRecord keys_before_stages(const RecipeStage& first, const RunState& state) {
    SettingsRecord keys = first.keys;
    for (auto& [name, value] : keys) {
        value = state.settings.contains(name) ? state.settings.at(name) : value;
    }
    return keys;
}

// Nothing that was measured or steered in one stage counts in the next.
void leave_stage(RunState& state) {
    state.stage_ends.push_back(state.done.steps);
    state.stage.start = state.done;
    state.stage.start_seconds = state.seconds;
    state.rate_factor = 1;
    state.validation.reset();
    state.best.reset();
}

}  // namespace

SettingsRecord keys_of_stage(std::span<const Flag> flags, const Options& options) {
    SettingsRecord keys;
    for (const Flag& flag : flags) {
        if (options.given(flag.name) && std::ranges::count(kFlagsOfTheWork, flag.name) == 0 &&
            !flag.name.starts_with("validat")) {
            const bool repeats = flag.name == "optimizer-group" || may_change(flag.name, false);
            keys[flag.name] =
                to_utf8(repeats ? fmt::format("{}", fmt::join(options.all_texts(flag.name), ";"))
                                : *options.text(flag.name));
        }
    }
    return keys;
}

size_t count_finished_stages(std::span<const RecipeStage> stages, const RunState& state, Log& log) {
    if (state.done.steps == 0) {
        return 0;
    }
    stages.front().settings.check_net(state.settings.at("net"));
    const size_t latest = std::max<size_t>(state.stage.number, 1);
    if (latest > stages.size()) {
        throw UsageError("{}: the recipe ends with stage {}, but {} has come to stage {}",
                         stages.back().heading.where, stages.size(), stages.back().settings.run, latest);
    }
    const size_t finished = stages[latest - 1].settings.is_finished(state) ? latest : latest - 1;
    for (size_t index = 0; index < finished; ++index) {
        check_unchanged(
            stages[index],
            state.stage.number > 0 ? state.stage_keys[index] : keys_before_stages(stages[0], state),
            index + 1 == latest, log);
    }
    return finished;
}

bool enter_stage(const TrainSettings& settings, std::span<const RecipeStage> stages, RunState& state,
                 Log& log) {
    const size_t number = settings.stage;
    if (number == 0) {
        if (state.stage.number > 0) {
            throw UsageError(
                "{} is in stage {} of a recipe; continue it with recipe-train, or start another run from it "
                "with --init",
                settings.run, state.stage.number);
        }
        return true;
    }
    const size_t finished = count_finished_stages(stages, state, log);
    if (number > finished + 1) {
        throw UsageError("--stage {}: {} has not finished stage {}", number, settings.run, finished + 1);
    }
    if (number <= finished) {
        return false;
    }
    if (number > std::max<size_t>(state.stage.number, 1)) {
        leave_stage(state);
    }
    state.stage.number = number;
    state.stage.count = stages.size();
    state.stage.name = stages[number - 1].heading.name;
    state.stage_keys.clear();
    std::ranges::transform(stages.first(number), std::back_inserter(state.stage_keys), &RecipeStage::keys);
    log.info("{} counts from step {}", state.stage.label(), format_count(state.stage.start.steps));
    return true;
}

}  // namespace plyline::train
