// batch-stream: data files to shuffled, encoded batches.
#include <algorithm>

#include "commands/commands.h"
#include "commands/foreign_flags.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "families/families.h"
#include "stream/batch_sink.h"
#include "stream/cursor.h"
#include "stream/opening.h"
#include "train/train_settings.h"

namespace plyline {
namespace {

constexpr size_t kDefaultBatchSize = 16384;  // Where no net is named.
constexpr uint64_t kDefaultSeed = 42;
constexpr size_t kMostDefaultThreads = 8;
constexpr size_t kMostThreads = 1024;

stream::StreamRequest parse_request(const Options& options) {
    if (options.operands().empty()) {
        throw UsageError("no data files were given; see --help");
    }
    return {
        .net = options.text("net").value_or(""),
        .files = options.operands(),
        .batch_size = options.count("batch-size", 1, stream::kLargestBatchSize).value_or(kDefaultBatchSize),
        .seed = options.count("seed").value_or(kDefaultSeed),
        .threads = options.count("threads", 1, kMostThreads)
                       .value_or(std::min(available_cores(), kMostDefaultThreads))};
}

stream::StreamRange parse_range(const Options& options) {
    stream::StreamRange range = {.batches = options.count("batches")};
    // A script passes an empty cursor for a run that has not begun.
    if (const std::string start = options.text("start").value_or(""); !start.empty()) {
        range.start = stream::parse_cursor(start);
        if (!range.start) {
            options.refuse("start", "a cursor, such as 5f3a9c0e12d4b687:300:2:81920");
        }
    }
    return range;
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

int run(Options& options, Log& log) {
    stream::StreamRequest request = parse_request(options);
    const stream::StreamRange range = parse_range(options);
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
        sink = stream::open_output({.path = options.text("output").value_or("-"),
                                    .allows_ring = !options.is_on("no-ring"),
                                    .is_endless = !range.batches});
    }
    stream::send_stream(*encoder.open(request, options, log), range, *sink, log);
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::batch_stream_command(), argc, argv, plyline::run);
}
