// batch-stream: data files to shuffled, encoded batches.
#include <algorithm>

#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/foreign_flags.h"
#include "commands/output_kinds.h"
#include "commands/shard_flag.h"
#include "commands/tool_main.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/json_output.h"
#include "core/recipe_stages.h"
#include "core/same_file.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "families/families.h"
#include "stream/batch_sink.h"
#include "stream/cursor.h"
#include "stream/opening.h"
#include "train/loop/run_defaults.h"

namespace plyline {
namespace {

constexpr size_t kDefaultBatchSize = 16384;  // Where no net is named.
constexpr size_t kMostDefaultThreads = 8;

std::vector<std::string> choose_data(const Options& options, Log& log) {
    std::vector<std::string> files = named_data(options);
    if (options.given(kStageHasData) && !options.operands().empty()) {
        log.info("the stage has data of its own, so it does not read the files on the command line");
        files.erase(files.begin(), files.begin() + std::ssize(options.operands()));
    }
    const std::vector<std::string> named = options.all_texts(kDataFlag);
    files.insert(files.begin(), named.begin(), named.end());
    return files;
}

stream::StreamRequest parse_request(const Options& options, Log& log) {
    const std::vector<std::string> files = choose_data(options, log);
    if (files.empty()) {
        throw UsageError("no data files were given; see --help");
    }
    return {
        .net = options.text("net").value_or(""),
        .files = files,
        .batch_size = options.count("batch-size", 1, stream::kLargestBatchSize).value_or(kDefaultBatchSize),
        .seed = options.count("seed").value_or(kDefaultSeed),
        .threads = options.count("threads", 1, kMostThreads)
                       .value_or(std::min(available_cores(), kMostDefaultThreads)),
        .shard = choose_shard(options, log)};
}

// A script passes none for a run that has not begun, and every rank's for one that has several.
std::vector<stream::Cursor> parse_starts(const Options& options) {
    const std::string text = options.text("start").value_or("");
    std::vector<stream::Cursor> starts;
    for (const std::string_view word : split(text, ',')) {
        if (const std::optional<stream::Cursor> cursor = stream::parse_cursor(word)) {
            starts.push_back(*cursor);
        } else if (!text.empty()) {
            options.refuse("start", "a cursor, such as 5f3a9c0e12d4b687:300:2:81920");
        }
    }
    return starts;
}

// Another stream's if none is its own, so that the user hears of it.
std::optional<stream::Cursor> choose_start(const std::vector<stream::Cursor>& starts,
                                           const stream::StreamHeader& header) {
    if (starts.empty()) {
        return std::nullopt;
    }
    const auto own = std::ranges::find_if(
        starts, [&](const stream::Cursor& start) { return header.can_continue(start.fingerprint); });
    return own == starts.end() ? starts.back() : *own;
}

// Without a net, the family is the one that knows the most of the flags that were given.
const stream::Encoder& choose_encoder(const std::string& net, const Options& options) {
    if (!net.empty()) {
        const Family& family = family_of(net);
        if (!family.encoder) {
            throw UsageError("{} nets do not learn from data files", family.name);
        }
        return *family.encoder;
    }
    const stream::Encoder* best = nullptr;
    ptrdiff_t most_given = 0;
    for (const Family& family : all_families()) {
        const std::vector<Flag> flags = family.encoder ? family.encoder->flags() : std::vector<Flag>();
        const auto given =
            std::ranges::count_if(flags, [&](const Flag& flag) { return options.given(flag.name); });
        if (given > most_given) {
            most_given = given;
            best = family.encoder;
        }
    }
    if (!best) {
        throw UsageError("--net is required; see --help");
    }
    return *best;
}

// Takes from the trainer what the user left open. The trainer judges the rest.
std::unique_ptr<stream::BatchSink> join_trainer(stream::StreamRequest& request, const Options& options,
                                                Log& log) {
    if (options.given("output") || options.is_on("no-ring")) {
        throw UsageError("--to always sends through a ring, so it cannot go with -o or --no-ring");
    }
    if (!request.net.empty()) {
        family_of(request.net);  // A misspelt name is refused before the wait.
    }
    stream::TrainerLink trainer = stream::connect_to_trainer(options.required_text("to"), log);
    if (request.net.empty()) {
        request.net = trainer.net;
    }
    if (!options.given("batch-size")) {
        request.batch_size = trainer.batch_size;
    }
    return std::move(trainer.sink);
}

void print_plan(const std::string& net, const stream::StreamHeader& header, const Options& options) {
    const train::NetCatalogue& catalogue = *family_of(net).catalogue;
    const uint64_t samples =
        train::default_samples(catalogue, catalogue.resolve(net, options), header.data->positions);
    print_output(json_line({{"positions", header.data->positions},
                            {"held_out", header.data->held_out},
                            {"samples", samples},
                            {"steps", divide_up(samples, header.batch_size)}}));
}

void stream_or_plan(Options& options, Log& log) {
    stream::StreamRequest request = parse_request(options, log);
    const std::vector<stream::Cursor> starts = parse_starts(options);
    const std::optional<uint64_t> batches = options.count("batches");
    if (options.is_on("plan") && (request.net.empty() || options.given("to") || options.is_on("held-out"))) {
        throw UsageError("--plan needs --net, and cannot go with --to or --held-out");
    }
    std::unique_ptr<stream::BatchSink> sink =
        options.given("to") ? join_trainer(request, options, log) : nullptr;
    const stream::Encoder& encoder = choose_encoder(request.net, options);
    warn_of_foreign_flags(all_encoder_flags(), encoder.flags(), options, log);
    if (!sink) {
        if (!request.net.empty() && !options.given("batch-size")) {
            const train::NetCatalogue& catalogue = *family_of(request.net).catalogue;
            request.batch_size =
                train::default_batch_size(catalogue, catalogue.resolve(request.net, options));
        }
        if (options.is_on("plan")) {
            print_plan(request.net, encoder.open(request, options, log)->header(), options);
            return;
        }
        const std::string output = options.text("output").value_or("-");
        refuse_to_replace(request.files, output, "the training data");
        check_may_replace(output, batch_stream_kind());
        sink = stream::open_output(
            {.path = output, .allows_ring = !options.is_on("no-ring"), .is_endless = !batches});
    }
    const std::unique_ptr<stream::BatchGenerator> generator = encoder.open(request, options, log);
    stream::send_stream(*generator, {choose_start(starts, generator->header()), batches}, *sink, log);
}

int run(Options& options, Log& log) {
    refuse_unchosen_stages(options, "train them with recipe-train, or choose one with --stage");
    check_in_stage(options, [&] { stream_or_plan(options, log); });
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::batch_stream_command(), argc, argv, plyline::run);
}
