#include "datagen/gen/file_generation.h"

#include <algorithm>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"

namespace plyline::datagen {
namespace {

// Appends the batch, or as many of its games as reach a limit.
void append_batch(GameBatch batch, const GameEncoder& encode, const GenerationLimits& limits,
                  JournaledFile& file) {
    const Progress before = file.progress();
    Progress after = before;
    size_t taken = 0;
    for (; taken < batch.games.size() && !limits.is_reached(after); ++taken) {
        after.games += batch.games[taken].empty() ? 0 : 1;
        after.positions += batch.games[taken].size();
    }
    if (taken < batch.games.size()) {
        batch.encode_first(taken, encode);
    }
    after.next = batch.first + taken;
    after.positions = before.positions + batch.encoded.positions;
    file.append(batch.encoded.bytes, after);
}

void show_progress(const Progress& done, uint64_t made, const GenerationLimits& limits, double seconds,
                   Log& log) {
    const auto share_of = [](uint64_t part, uint64_t whole) {
        return static_cast<double>(part) / static_cast<double>(whole);
    };
    const double share =
        std::max({share_of(done.positions, limits.positions), share_of(done.games, limits.games),
                  limits.seconds ? seconds / *limits.seconds : 0});
    const bool has_end = limits.seconds || std::min(limits.positions, limits.games) < UINT64_MAX;
    log.progress(fmt::format("{} positions of {}, {} a second", format_count(done.positions),
                             format_count(done.games, "game"),
                             format_count(static_cast<uint64_t>(static_cast<double>(made) / seconds))),
                 has_end ? std::optional(std::min(share, 1.0)) : std::nullopt);
}

// Empty while the work is to go on.
std::string_view reason_to_stop(const Progress& done, const GenerationLimits& limits, double seconds) {
    if (limits.is_reached(done)) {
        return done.games >= limits.games ? "games" : "positions";
    }
    if (stop_signal() != 0) {
        return "signal";
    }
    return limits.seconds && seconds >= *limits.seconds ? "max-time" : "";
}

}  // namespace

GenerationReport generate_file(Generator& generator, const GameEncoder& encode,
                               const GenerationLimits& limits, const Stopwatch& started,
                               JournaledFile& file) {
    const Progress before = file.progress();
    GenerationReport report = {before, reason_to_stop(before, limits, started.seconds())};
    if (!report.stopped_by.empty()) {
        return report;
    }
    GameSeries series(generator, before.next, encode);
    while (report.stopped_by.empty()) {
        try {
            if (std::optional<GameBatch> batch = series.take()) {
                append_batch(std::move(*batch), encode, limits, file);
            }
        } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): reason_to_stop() sees the signal.
        }
        file.save_now_and_then();
        report.progress = file.progress();
        report.positions_made = report.progress.positions - before.positions;
        report.stopped_by = reason_to_stop(report.progress, limits, started.seconds());
        if (report.stopped_by.empty() && series.is_finished()) {
            report.stopped_by = generator.settings().roots.empty() ? "openings" : "roots";
        }
        show_progress(report.progress, report.positions_made, limits, started.seconds(),
                      generator.opener().log);
    }
    report.unplayable_openings = series.unplayable_openings();
    report.faults = series.faults();
    report.verdicts_per_second = generator.teachers().verdicts_per_second();
    return report;
}

}  // namespace plyline::datagen
