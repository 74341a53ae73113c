#include "datagen/label/partial_output.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/numbers.h"

namespace plyline::datagen {
namespace {

namespace fs = std::filesystem;

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_stream(const std::string& output) {
    std::error_code ignored;
    return output == "-" || output == "/dev/stdout" || fs::is_other(output, ignored);
}

// A link stays a link to the new output, and a folder's name loses its final slash.
std::string final_path(const std::string& output) {
    if (is_stream(output)) {
        return output;
    }
    fs::path path = output.substr(0, output.find_last_not_of('/') + 1);
    constexpr int kMostLinks = 40;
    for (int links = 0; links < kMostLinks && fs::is_symlink(path); ++links) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

}  // namespace

void refuse_stream_of_records(const std::string& output) {
    if (is_stream(output)) {
        throw UsageError("{}: rescored Leela records go to a file or a directory, not to a pipe", output);
    }
}

PartialOutput::PartialOutput(const std::string& output, uint64_t fingerprint, Log& log)
    : output_(final_path(output)),
      path_(is_stream(output_) ? output_ : output_ + ".part"),
      file_(path_, fingerprint),
      log_(log) {
    report_.resumed_positions = file_.progress().positions;
    if (report_.resumed_positions > 0) {
        log_.info("{}: continuing after {}", path_, format_count(report_.resumed_positions, "position"));
    }
}

InputPlace PartialOutput::place() const {
    const Progress progress = file_.progress();
    return {.games = progress.games, .key = progress.next};
}

void PartialOutput::refuse_other_inputs() const {
    throw UsageError(
        "{}: it was begun with other inputs, so it is left as it is; remove it, or choose another name",
        path_);
}

void PartialOutput::append(const LabelledPiece& piece) {
    file_.append(piece.bytes, {.next = piece.end.key,
                               .games = piece.end.games,
                               .positions = file_.progress().positions + piece.positions});
    report_.counts.add(piece.counts);
    for (const std::string& loss : piece.losses) {
        // Every piece has its own counts in the same sentences.
        std::string kind = loss;
        std::erase_if(kind, [](char letter) { return letter == ',' || is_digit(letter); });
        if (kinds_of_loss_.insert(kind).second) {
            const std::string among =
                fmt::format(" (in a sample of {})", format_count(piece.positions, "position"));
            report_.warnings.push_back(
                fmt::format("{}: {}{}", output_, loss, std::ranges::any_of(loss, is_digit) ? among : ""));
        }
    }
}

void PartialOutput::attend() {
    file_.save_now_and_then();
    const uint64_t positions = file_.progress().positions;
    const double rate = static_cast<double>(positions - report_.resumed_positions) / since_opening_.seconds();
    log_.progress(fmt::format("labelled {} positions, {} a second", format_count(positions),
                              format_count(static_cast<uint64_t>(rate))));
}

void PartialOutput::give_up() const {
    if (const uint64_t positions = file_.progress().positions;
        !file_.is_direct() && positions > report_.resumed_positions) {
        log_.info("{}: keeps {}; the same command continues", path_, format_count(positions, "position"));
    }
}

LabelReport PartialOutput::report() const {
    const Progress progress = file_.progress();
    LabelReport report = report_;
    report.positions = progress.positions;
    report.games = progress.games;
    report.seconds = progress.seconds;
    return report;
}

void PartialOutput::become_output() {
    file_.close_as(output_);
}

void PartialOutput::remove() {
    file_.close();
    fs::remove(path_);
    fs::remove(path_ + std::string(kJournalExtension));
}

}  // namespace plyline::datagen
