// bench-threads: finds the fastest threads, batch size and number of parallel runs.

#include "bench/advice.h"
#include "bench/baseline.h"
#include "bench/sweep.h"
#include "bench/workload.h"
#include "commands/commands.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/output_file.h"
#include "core/ranged_number.h"
#include "core/same_file.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "core/version.h"
#include "families/learners/back_ends.h"
#include "families/net_files.h"
#include "stream/opening.h"
#include "train/loop/train_settings.h"
#include "train/run/run_state.h"

namespace plyline {
namespace {

constexpr int kRegressionStatus = 3;
constexpr size_t kMostReps = 100'000;

std::vector<size_t> counts_in(const Options& options, const std::string& name, size_t most) {
    std::vector<size_t> counts;
    if (options.given(name)) {
        const std::string text = options.required_text(name);
        for (const std::string_view word : split(text, ',')) {
            const std::optional<uint64_t> count = parse_in_range<uint64_t>(word, 1, most);
            if (!count) {
                options.refuse(name, fmt::format("counts from 1 to {}, separated by commas", most));
            }
            counts.push_back(*count);
        }
    }
    return counts;
}

// A child reads the weights, so that this process stays small and without threads.
std::string choose_net(const Options& options) {
    if (options.given("net") || !options.given("init")) {
        return options.required_text("net");
    }
    const auto answers = bench::run_children(1, [&](size_t /*index*/) {
        Log silent;
        return find_weights({.path = options.required_text("init")}, silent).weights.net;
    });
    if (!answers) {
        throw std::bad_alloc();
    }
    return answers->front();
}

std::unique_ptr<train::Learner> started_learner(const train::LearnerRequest& request,
                                                const Options& options) {
    std::unique_ptr<train::Learner> learner = make_learner(request, options);
    std::optional<train::FoundWeights> found;
    if (const std::optional<std::string> init = options.text("init")) {
        Log silent;
        found = find_weights({.path = *init, .net = request.net, .seed = request.seed}, silent);
    }
    train::start_weights(found, request, *learner);
    return learner;
}

// Also gives `options` the net's recipe as defaults.
bench::Subject read_subject(Options& options) {
    const std::string typed = choose_net(options);
    const Family& family = family_of(typed);
    const std::string net = family.catalogue->resolve(typed, options);
    options.set_default("device", "cpu");
    for (const auto& [name, value] : family.catalogue->recipe(net)) {
        options.set_default(name, value);
    }
    if (family.game ? !options.operands().empty() : options.given("games")) {
        throw UsageError(
            "{} learns {}", net,
            family.game ? "by self-play, and takes no data files" : "from data files, and takes no --games");
    }
    const train::LearnerRequest request = {.net = net,
                                           .optimiser = train::parse_optimiser_settings(options),
                                           .device = train::parse_device(options),
                                           .seed = options.count("seed").value_or(kDefaultSeed)};
    return {.family = &family,
            .net = net,
            .files = options.operands(),
            .games = options.count("games", 1, kMostGamesInFlight),
            .seed = request.seed,
            .learning_rate = options.real("lr", 0).value_or(1e-3),
            .warm_up = options.count("warmup-reps", 0, kMostReps).value_or(3),
            .reps = options.count("reps", 1, kMostReps).value_or(20),
            .make_learner =
                [request](const bench::Point& point, const Options& at_point) {
                    train::LearnerRequest sized = request;
                    sized.threads = point.threads;
                    sized.batch_size = point.batch;
                    return started_learner(sized, at_point);
                },
            .make_actor = make_actor};
}

bench::Conditions conditions_of(const bench::Subject& subject, const Options& options) {
    bench::Conditions conditions = {bench::cpu_name(), available_cores(), subject.net,
                                    bench::describe_files(subject.files)};
    if (subject.family->game) {
        conditions.workload = fmt::format("self-play of {} games",
                                          subject.games.value_or(subject.family->game->default_games()));
    } else if (subject.files.empty()) {
        conditions.workload = "built-in games";
    }
    for (const Flag& flag : benchmarked_flags()) {
        if (options.given(flag.name)) {
            conditions.settings += fmt::format("{}--{}={}", conditions.settings.empty() ? "" : " ", flag.name,
                                               *options.text(flag.name));
        }
    }
    return conditions;
}

std::optional<bench::Results> read_baseline(const Options& options, const bench::Conditions& conditions,
                                            std::span<const bench::Point> points) {
    const std::optional<std::string> path = options.text("baseline");
    if (!path) {
        if (options.given("tolerance")) {
            throw UsageError("--tolerance needs --baseline");
        }
        return std::nullopt;
    }
    refuse_to_replace({&*path, 1}, options.text("output").value_or(""), "its own baseline");
    bench::Results baseline = bench::read_results(*path);
    bench::require_like(baseline, *path, conditions, points);
    return baseline;
}

void sweep(const bench::Subject& subject, std::span<const bench::Point> points, const Options& options,
           bench::Results& results, Log& log) {
    const std::optional<std::string> path = options.text("output");
    if (path) {
        refuse_to_replace(subject.files, *path, "the training data");
        check_may_replace(*path, sweep_results_kind());
        const OutputFile writable(*path);  // A wrong path is refused before the work.
    }
    std::optional<bench::Workload> workload;
    for (const bench::Point& point : points) {
        if (results.runs.empty() || results.runs.back().point.batch != point.batch) {
            workload.emplace(subject, point.batch, options);
        }
        const bench::Run& run = results.runs.emplace_back(point, workload->time(point));
        log.info("{}: {}", point.name(),
                 run.timing ? fmt::format("{:.2f} ms", run.timing->ms_per_update) : "out of memory");
        results.is_complete = results.runs.size() == points.size();
        if (path && (*path != "-" || results.is_complete)) {
            write_whole_file(*path, bench::results_json(results));
        }
    }
}

int bench_threads(Options& options, Log& log) {
    const bench::Subject subject = read_subject(options);
    std::vector<size_t> batches = counts_in(options, "batch-size", stream::kLargestBatchSize);
    if (batches.empty()) {
        batches = {train::default_batch_size(*subject.family->catalogue, subject.net)};
    }
    bench::Results results = {.conditions = conditions_of(subject, options),
                              .version = std::string(version()),
                              .load = bench::load_average(),
                              .reps = subject.reps};
    // More threads do not speed up a GPU, and runs side by side only take turns on it.
    const size_t cores = train::parse_device(options) == "cpu" ? results.conditions.cpu_count : 1;
    const std::vector<bench::Point> points =
        bench::plan_points(batches, counts_in(options, "threads", kMostThreads),
                           counts_in(options, "arms", kMostThreads), cores);
    const double tolerance = options.real("tolerance", 0).value_or(10) / 100;
    const std::optional<bench::Results> baseline = read_baseline(options, results.conditions, points);

    sweep(subject, points, options, results, log);
    if (options.text("output") != "-") {
        print_output(options.is_on("json") ? bench::results_json(results)
                                           : bench::results_table(results) + "\n" +
                                                 bench::advice(results, subject.family->game != nullptr));
    }
    const auto slower =
        baseline ? bench::regressions(*baseline, results, tolerance) : std::vector<std::string>();
    for (const std::string& line : slower) {
        log.error(line);
    }
    if (slower.empty() &&
        std::ranges::none_of(results.runs, [](const bench::Run& run) { return run.timing.has_value(); })) {
        throw Error("every point ran out of memory; try a smaller --batch-size");
    }
    return slower.empty() ? 0 : kRegressionStatus;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::bench_threads_command(), argc, argv, plyline::bench_threads);
}
