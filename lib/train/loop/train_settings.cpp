#include "train/loop/train_settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <ranges>
#include <thread>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/device_name.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/recipe_stages.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "train/run/run_checkpoints.h"
#include "train/run/timed_length.h"

namespace plyline::train {
namespace {

constexpr uint64_t kMostBatchesAStep = 4096;
constexpr uint64_t kLargestTrainingBatch = uint64_t{1} << 24;
constexpr uint64_t kMostTrainingThreads = 1024;
constexpr double kMostSamples = 1e19;  // Within 64 bits.

// These steer one invocation, and are no part of the run's settings.
constexpr std::array<std::string_view, 9> kInvocationFlags = {
    "run", "init", "listen", "more-steps", "max-time", "json", "forget", "stage", "plan"};

// The ways to give a run's total. The first that is given counts.
constexpr std::array kTotalFlags = {"steps", "total-time", "epochs"};

// A launcher that has bound the rank to some cores has shared them out already.
size_t cores_of_rank(const parallel::Launch& launch) {
    const size_t share = std::thread::hardware_concurrency() / launch.local_ranks.value_or(1);
    return std::clamp<size_t>(share, 1, available_cores());
}

uint64_t epochs_as_samples(const Options& options, const std::string& name, uint64_t epoch_size) {
    const double samples = std::round(*options.real(name, 0) * static_cast<double>(epoch_size));
    if (samples > kMostSamples) {
        options.refuse(name, fmt::format("at most {:.0e} samples", kMostSamples));
    }
    return static_cast<uint64_t>(samples);
}

// Of those that the user gave, the one that counts.
std::optional<std::string> stated_total(const Options& options) {
    const auto* const flag =
        std::ranges::find_if(kTotalFlags, [&](const char* name) { return options.given(name); });
    return flag == kTotalFlags.end() ? std::nullopt : std::optional<std::string>(*flag);
}

void parse_total(const Options& options, TrainSettings& settings, Log& log) {
    const std::optional<std::string> stated = stated_total(options);
    for (const char* name : kTotalFlags) {
        if (options.given(name) && name != stated) {
            log.warn("--{} has no effect beside --{}", name, *stated);
        }
    }
    settings.is_length_stated = stated.has_value();
    if (stated == "total-time") {
        settings.total_seconds = options.seconds("total-time");
    } else if (stated != "steps" && options.text("epochs")) {
        settings.length.samples = epochs_as_samples(options, "epochs", settings.epoch_size);
    } else {
        settings.length.steps = options.count("steps");
    }
}

// As in nnue-pytorch, --one-cycle-steps also chooses that schedule, unless it is 0.
RunLength parse_schedule_length(Options& options, uint64_t epoch_size) {
    if (const uint64_t steps = options.count("one-cycle-steps").value_or(0); steps > 0) {
        if (options.given("schedule-epochs")) {
            throw UsageError(
                "--one-cycle-steps and --schedule-epochs both end the schedule; give one of them");
        }
        options.set_default("schedule", "one-cycle");
        return to_lower(*options.text("schedule")) == "one-cycle" ? RunLength{.steps = steps} : RunLength();
    }
    if (!options.given("schedule-epochs")) {
        return {};
    }
    return {.samples = epochs_as_samples(options, "schedule-epochs", epoch_size)};
}

Schedule parse_schedule(const Options& options, const TrainSettings& settings, Log& log) {
    Schedule schedule = {.initial_rate = *options.real("lr", 0),
                         .gamma = *options.real("gamma", 0),
                         .gamma_samples = epochs_as_samples(options, "gamma-every", settings.epoch_size),
                         .final_rate = *options.real("final-lr", 0),
                         .warmup_steps = *options.count("warmup-steps")};
    if (schedule.gamma_samples == 0) {
        options.refuse("gamma-every", "at least one sample's worth of epochs");
    }
    const std::map<std::string, ScheduleKind> kinds = {
        {"constant", ScheduleKind::constant},       {"step", ScheduleKind::step},
        {"cosine", ScheduleKind::cosine},           {"linear", ScheduleKind::linear},
        {"exponential", ScheduleKind::exponential}, {"one-cycle", ScheduleKind::one_cycle}};
    const std::string kind = *options.choice("schedule", keys_of(kinds));
    schedule.kind = kinds.at(kind);
    if (schedule.follows_total() && !settings.length.is_set() && !settings.total_seconds &&
        !settings.schedule_length.is_set()) {
        throw UsageError("--schedule {} needs --steps or --epochs, or --total-time", kind);
    }
    if (schedule.kind == ScheduleKind::exponential &&
        std::min(schedule.initial_rate, schedule.final_rate) == 0) {
        throw UsageError("--schedule exponential needs --lr and --final-lr above 0");
    }
    if (options.text("cooldown-from")) {
        schedule.cooldown_samples = epochs_as_samples(options, "cooldown-from", settings.epoch_size);
    }
    OneCycle& cycle = schedule.cycle;
    cycle.rising_share = options.real("one-cycle-warmup-pct", 0, 1).value_or(cycle.rising_share);
    cycle.start_divisor = options.real("one-cycle-start-div", 1).value_or(cycle.start_divisor);
    cycle.final_divisor = options.real("one-cycle-final-div", 1).value_or(cycle.final_divisor);
    const SettingsRecord owners = {{"gamma", "step"},
                                   {"gamma-every", "step"},
                                   {"final-lr", "cosine, linear or exponential"},
                                   {"schedule-epochs", "cosine, linear, exponential or one-cycle"},
                                   {"one-cycle-steps", "one-cycle"},
                                   {"one-cycle-warmup-pct", "one-cycle"},
                                   {"one-cycle-start-div", "one-cycle"},
                                   {"one-cycle-final-div", "one-cycle"}};
    for (const auto& [name, owner] : owners) {
        if (options.given(name) && owner.find(kind) == std::string::npos) {
            log.warn("--{} has no effect without --schedule {}", name, owner);
        }
    }
    return schedule;
}

// With --average-from alone, the weights join the mean once an epoch, as in nnue-pytorch.
AverageSettings parse_average(const Options& options, const TrainSettings& settings, size_t batch_size,
                              Log& log) {
    AverageSettings average = {.every_steps = options.count("average-every").value_or(0),
                               .cap = options.count("average-cap").value_or(0)};
    if (options.text("average-from")) {
        average.from_samples = epochs_as_samples(options, "average-from", settings.epoch_size);
        if (!options.text("average-every")) {
            average.every_steps = std::max<uint64_t>(
                1, settings.epoch_size / (batch_size * settings.batches_a_step * settings.ranks));
        }
    }
    if (options.given("average-cap") && average.every_steps == 0) {
        log.warn("--average-cap has no effect without --average-every");
    }
    return average;
}

// A small m means minutes, and a capital one millions of steps.
Period parse_period(const Options& options, const std::string& name) {
    const std::string text(trim(*options.text(name)));
    if (const std::optional<uint64_t> steps = parse_count(text); steps && !text.ends_with('m')) {
        return {.steps = *steps};
    }
    const std::optional<double> seconds = parse_duration(text);
    if (!seconds || parse_real(text)) {
        options.refuse(name, "a number of steps, or a time such as 90s, 30m or 2h");
    }
    return {.seconds = *seconds};
}

void parse_input(const Options& options, size_t batch_size, TrainSettings& settings) {
    const std::vector<std::string>& operands = options.operands();
    settings.listens = options.is_on("listen");
    if (operands.size() > (settings.listens ? 0 : 1)) {
        throw UsageError("unexpected {}: batches come from one stream, or by --listen",
                         quote(operands.back()));
    }
    if (settings.listens && settings.ranks > 1) {
        throw UsageError("--listen cannot go with {} ranks: each takes one stream, from a pipe or a file",
                         settings.ranks);
    }
    settings.input = operands.empty() ? "-" : operands.front();
    if (settings.listens || options.given("batch-size")) {
        settings.batch_size = batch_size;
    }
    settings.learner.batch_size = settings.batch_size;
    settings.batches_a_step = options.count("accumulate", 1, kMostBatchesAStep).value_or(1);
}

void parse_validation(const Options& options, const NetCatalogue& catalogue, TrainSettings& settings) {
    settings.validation_size = *options.count("validation-size");
    settings.validate_every = parse_period(options, "validate-every");
    settings.validation_file = options.text("validate");
    if (settings.validation_file == "-" || settings.validation_file == "") {
        options.refuse("validate", "the name of a file");
    }
    if (settings.validation_size == 0) {
        settings.validation_file.reset();
    }
    settings.validation_measure = catalogue.validation_measure(options);
}

// Every stage's defaults suit the amount of data that the run began with, so that no new stage changes them
// unasked. They follow from the flags alone, which makes them the same on resuming.
DefaultSources sources_of_stage(const Options& options, const DefaultSources& sources,
                                size_t usual_batch_size, size_t ranks) {
    if (!sources.scale && !options.given("data-size")) {
        return {};
    }
    const uint64_t batch_size = options.given("batch-size")
                                    ? *options.count("batch-size", 1, kLargestTrainingBatch)
                                    : usual_batch_size;
    const uint64_t batches = options.count("accumulate", 1, kMostBatchesAStep).value_or(1) * ranks;
    return {.scale =
                DataScale{sources.scale.value_or(DataScale()).positions, batch_size * batches, batch_size}};
}

std::vector<Flag> flags_of_run(const NetCatalogue& catalogue) {
    Command all = {.flags = training_flags()};
    all.add_flags(optimiser_flags());
    all.add_flags(catalogue.training_flags());
    return all.flags;
}

void check_forgotten_flags(const Options& options, const NetCatalogue& catalogue) {
    const std::vector<std::string> names = map_to_vector(flags_of_run(catalogue), &Flag::name);
    for (const std::string& name : forgotten_flags(options)) {
        if (std::ranges::find(names, name) == names.end()) {
            throw UsageError("--forget: {} is not a flag of this run{}", quote(name),
                             suggest_nearest(name, names));
        }
    }
}

SettingsRecord make_record(const Options& options, const NetCatalogue& catalogue, const std::string& net) {
    SettingsRecord record;
    for (const Flag& flag : flags_of_run(catalogue)) {
        const std::optional<std::string> value = options.text(flag.name);
        const bool is_overruled = !options.given(flag.name) && options.given(flag.alternative);
        if (value && !is_overruled &&
            std::ranges::find(kInvocationFlags, flag.name) == kInvocationFlags.end()) {
            record[flag.name] = *value;
        }
    }
    record["net"] = net;
    record["optimizer"] = to_lower(record["optimizer"]);
    if (const std::optional<std::string> stated = stated_total(options)) {
        for (const char* name : kTotalFlags) {
            if (name != stated) {
                record.erase(name);
            }
        }
    }
    if (options.given("optimizer-group")) {
        record["optimizer-group"] = fmt::format("{}", fmt::join(options.all_texts("optimizer-group"), ";"));
    }
    if (optimiser_named(record["optimizer"]).has_relative_decay && !options.given("weight-decay")) {
        record.erase("weight-decay");
    }
    if (options.given("validate")) {
        record["validate"] = std::filesystem::absolute(record["validate"]).lexically_normal();
    }
    if (!options.given("batch-size") && !options.is_on("listen")) {
        record.erase("batch-size");
    }
    return record;
}

}  // namespace

void TrainSettings::check_net(const std::string& held) const {
    if (const auto difference =
            held == learner.net ? std::nullopt : catalogue->difference(held, learner.net)) {
        throw UsageError("{} trains the net {}, and its shape cannot change to {}{}; name another --run", run,
                         short_net_name(held), short_net_name(learner.net),
                         difference->empty() ? "" : " (" + *difference + ")");
    }
}

RunLength TrainSettings::length_at(const RunState& state) const {
    return total_seconds ? timed_length(*total_seconds, state.seconds - state.stage.start_seconds,
                                        state.done_in_stage())
                         : length;
}

std::string parse_device(const Options& options) {
    const std::optional<std::string> name = parse_device_name(options.text("device").value_or("auto"));
    if (!name) {
        options.refuse("device", std::string(kDeviceNames));
    }
    return *name;
}

std::vector<Flag> training_flags() {
    return {
        {"net", "NET", "The net, such as sf15.1 or chess768:hidden=512 (default: the run's)."},
        {"run", "DIR",
         "The run's folder. If it has a checkpoint, training goes on from there, with its flags."},
        {"forget", "FLAG,...", "Give these flags their defaults, in place of the values that the run has."},
        stage_flag(),
        {"fresh-optimizer",
         "",
         "Begin the stage with a new optimiser, from the weights that an export would take.",
         {"fresh-optimiser"}},
        {"plan", "", "Train nothing: check each stage that is left, and list the stages as JSON."},
        {"data-size", "N", "Fit the defaults to N usable positions (default: as many as the stream has)."},
        {"init", "SOURCE", "Start a new run from the weights of a run, a checkpoint or an engine's net."},
        {"pretrained", "BOOL",
         "Spare trained weights the strong default decay (default: if begun with --init)."},
        {"listen", "", "Take batches from any number of producers that are given --to DIR."},
        {"batch-size", "N", "Samples in a batch (default: the stream's own, or the net's with --listen)."},
        {"accumulate", "N", "Make each step of the mean gradient of N batches (default 1)."},
        {"device", "NAME", "auto (the default: a GPU if there is one), cpu or cuda:N."},
        {"threads", "N", "Threads of the learner (default: every core that is available)."},
        {"seed", "N", "Seed of the initial weights (default 42)."},
        {"steps", "N", "The run's total, in steps. Schedules follow the total.", {}, "epochs"},
        {"epochs",
         "X",
         "The run's total, in epochs (default: by the amount of data).",
         {"superbatches"},
         "total-time"},
        {"total-time",
         "TIME",
         "The run's total, as the time spent training over all invocations.",
         {},
         "steps"},
        {"epoch-size", "N", "Samples in an epoch (default 1e8)."},
        {"more-steps", "N", "Save and exit after this many steps of this invocation."},
        {"max-time", "TIME", "Save and exit after this long, such as 90s or 8h."},
        {"lr", "X", "The learning rate, before the schedule (default: the net's recipe)."},
        {"schedule", "NAME", "constant, step, cosine, linear, exponential or one-cycle."},
        {"gamma", "X", "What the step schedule multiplies the learning rate by."},
        {"gamma-every", "X", "Epochs between two such multiplications."},
        {"final-lr", "X", "Where the cosine, linear and exponential schedules end (default 0)."},
        {"schedule-epochs",
         "X",
         "End the schedule after X epochs, and keep its last rate (default: at the total).",
         {},
         "one-cycle-steps"},
        {"one-cycle-steps",
         "N",
         "The same in steps, for one-cycle, which it also chooses.",
         {},
         "schedule-epochs"},
        {"one-cycle-warmup-pct", "X", "The share of the run in which one-cycle rises to --lr (default 0.2)."},
        {"one-cycle-start-div", "X", "It starts at --lr over this (default 25)."},
        {"one-cycle-final-div", "X", "It ends at its start over this (default 50)."},
        {"cooldown-from", "X", "From X epochs on, the rate also falls in a line to 0 at the run's total."},
        {"warmup-steps", "N", "Raise the learning rate in a line over the run's first N steps (default 0)."},
        {"average-every", "N",
         "Add the weights to a running mean every N steps; the mean is validated and exported."},
        {"average-from",
         "X",
         "Epochs before the mean starts. Without --average-every, it is added to once an epoch.",
         {"swa-start-epoch"}},
        {"average-cap", "N", "The mean so far counts as at most N sets of weights (default 0: no limit)."},
        {"validate", "FILE",
         "Measure the loss on this data file or saved stream (default: on games that the stream holds out)."},
        {"validation-size", "N", "The most samples to validate on (default 1M; 0: none)."},
        {"validate-every", "WHEN",
         "Steps, or a time (default: by the data). Step 0 and each save are validated too."},
        {"save-every", "WHEN", "Steps, or a time such as 30m (default 2m or 10m; 0: only on stopping)."},
        {"keep-checkpoints", "N", "Keep the newest N, and the best by validation loss (default 3; 0: all)."},
        {"log-every", "N", "Steps between two lines of metrics.jsonl (default 100)."},
        {"json", "", "Print a summary as JSON."},
    };
}

std::string choose_net(Options& options, const std::function<std::string()>& net_of_init) {
    const std::string run = options.required_text("run");
    if (!stages_of(options).empty()) {
        recall_for_stage(run, options);
    } else if (!options.given("net") || !checkpoint_steps(run).empty()) {
        // What never saved anything has nothing to keep.
        recall_settings(run, options);
    }
    // The run keeps this flag, as it does not keep --init.
    if (options.given("init") && !options.given("pretrained") && checkpoint_steps(run).empty()) {
        options.add("pretrained", "true");
    }
    if (!options.given("net") && options.given("init")) {
        options.add("net", net_of_init());
    }
    if (!options.given("net")) {
        throw UsageError("--net is required, since there is no run to continue in {}", run);
    }
    return options.required_text("net");
}

TrainSettings parse_train_settings(Options& options, const NetCatalogue& catalogue, Log& log,
                                   const parallel::Launch& launch, const DefaultSources& defaults) {
    const std::string net = catalogue.resolve(options.required_text("net"), options);
    check_forgotten_flags(options, catalogue);
    const std::optional<StageHeading> stage = chosen_stage(options);
    set_defaults(options, catalogue, net,
                 stage ? sources_of_stage(options, defaults, default_batch_size(catalogue, net), launch.ranks)
                       : defaults);
    if (!launch.is_alone()) {
        options.set_default("threads", std::to_string(cores_of_rank(launch)));
    }

    TrainSettings settings;
    settings.catalogue = &catalogue;
    settings.ranks = launch.ranks;
    settings.run = options.required_text("run");
    settings.init = options.text("init");
    settings.stage = stage ? stage->number : 0;
    settings.restarts_optimiser = options.is_on("fresh-optimizer");
    if (settings.restarts_optimiser && !stage) {
        log.warn("--fresh-optimizer has no effect outside a [stage] of a recipe");
    }
    settings.learner = {.net = net,
                        .optimiser = parse_optimiser_settings(options),
                        .threads = *options.count("threads", 1, kMostTrainingThreads),
                        .device = parse_device(options),
                        .seed = *options.count("seed")};
    settings.seed = settings.learner.seed;
    settings.encoding = catalogue.encoding(net);
    const size_t batch_size =
        options.count("batch-size", 1, kLargestTrainingBatch).value_or(default_batch_size(catalogue, net));
    parse_input(options, batch_size, settings);

    settings.epoch_size = *options.count("epoch-size", 1);
    parse_total(options, settings, log);
    settings.more_steps = options.count("more-steps");
    settings.max_seconds = options.seconds("max-time");
    settings.schedule_length = parse_schedule_length(options, settings.epoch_size);
    settings.schedule = parse_schedule(options, settings, log);
    // A recipe with no total is one for training night after night, each for as long as the user says.
    if (!settings.is_length_stated && !settings.schedule.follows_total() &&
        (settings.more_steps || settings.max_seconds) &&
        !recipe_defaults(catalogue, net).contains("epochs")) {
        settings.length = {};
    }
    settings.average = parse_average(options, settings, batch_size, log);

    parse_validation(options, catalogue, settings);
    settings.save_every = parse_period(options, "save-every");
    settings.log_every = {.steps = *options.count("log-every", 1)};
    settings.kept_checkpoints = *options.count("keep-checkpoints");

    settings.record = make_record(options, catalogue, net);
    settings.settings_text = settings_file_text(settings.record, options);
    return settings;
}

}  // namespace plyline::train
