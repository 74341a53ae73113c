#include "datagen/gen/genfens.h"

#include <unistd.h>

#include "chess/fen.h"
#include "core/error.h"
#include "core/text.h"

namespace plyline::datagen {
namespace {

constexpr uint64_t kStartsInBatch = 64;
constexpr size_t kBatchesKept = 256;
// For each opening. OpenBench allows 15.
constexpr double kGenfensPatienceSeconds = 60;

}  // namespace

std::optional<chess::Position> parse_genfens_line(std::string_view line) {
    for (const std::string_view word : {"info", "string", "genfens"}) {
        if (match::take_word(line) != word) {
            return std::nullopt;
        }
    }
    return chess::parse_fen(trim(line));
}

Genfens::Genfens(const match::EngineSettings& engine, const GenerationSettings& settings,
                 const match::CallOffSwitch& call_off)
    : program_(match::find_program(engine)), settings_(settings), call_off_(call_off) {
    const std::string& book = settings.openings.file;
    if (book.find_first_of(" \t\r\n") != std::string::npos) {
        throw UsageError("{}: the genfens command cannot name a book with a blank in its path", quote(book));
    }
    if (!book.empty() && access(book.c_str(), R_OK) != 0) {
        throw_system_error(book, "cannot open");
    }
}

Genfens::Starts Genfens::ask_engine(uint64_t batch) const {
    // Some engines read the seed as an int. Counting up, no two batches of any shards share one.
    const uint64_t seed = (random_key(settings_.seed) + settings_.shard.item(batch)) & INT32_MAX;
    const std::string& book = settings_.openings.file;
    match::Program program = program_;
    program.arguments.push_back(
        fmt::format("genfens {} seed {} book {}", kStartsInBatch, seed, book.empty() ? "None" : book));
    program.arguments.emplace_back("quit");
    match::Dialogue dialogue(program, call_off_);
    Starts starts;
    Deadline deadline = Deadline::in_seconds(kGenfensPatienceSeconds);
    while (starts.size() < kStartsInBatch) {
        const std::optional<match::Dialogue::Line> line = dialogue.receive(deadline);
        if (!line) {
            throw Error("{} gave {} of the {} openings that genfens asked for; does it know that command?",
                        program.path, starts.size(), kStartsInBatch);
        }
        try {
            if (const std::optional<chess::Position> start = parse_genfens_line(line->text)) {
                starts.push_back(*start);
                deadline = Deadline::in_seconds(kGenfensPatienceSeconds);
            }
        } catch (const Error& error) {
            throw Error("{}: genfens gave a {}", program.path, error.what());
        }
    }
    return starts;
}

chess::Position Genfens::start_of(uint64_t game) {
    const uint64_t batch = game / kStartsInBatch;
    std::unique_lock lock(mutex_);
    if (!batches_.contains(batch)) {
        if (batches_.size() == kBatchesKept) {
            batches_.erase(batches_.begin());
        }
        batches_[batch] = std::async(std::launch::deferred, &Genfens::ask_engine, this, batch);
    }
    const std::shared_future<Starts> starts = batches_[batch];
    lock.unlock();
    return starts.get()[game % kStartsInBatch];
}

}  // namespace plyline::datagen
