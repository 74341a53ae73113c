// Fills a file with a generator's games, until a limit or a signal.
#pragma once

#include <optional>
#include <string_view>

#include "datagen/gen/game_series.h"
#include "datagen/journaled_file.h"

namespace plyline::datagen {

struct GenerationLimits {
    // Of the file, over all calls. The game that reaches the number of positions is kept whole.
    uint64_t positions = UINT64_MAX;
    uint64_t games = UINT64_MAX;
    std::optional<double> seconds;  // Of this call.

    bool is_reached(const Progress& done) const { return done.positions >= positions || done.games >= games; }
};

struct GenerationReport {
    Progress progress;
    std::string_view stopped_by;  // positions, games, max-time, openings, roots or signal.
    // Of this call.
    uint64_t positions_made = 0;
    uint64_t unplayable_openings = 0;
    uint64_t faults = 0;
    double verdicts_per_second = 0;  // Also in the games that were left unfinished.
};

// `started` has run since the call began. The file stays open.
GenerationReport generate_file(Generator& generator, const GameEncoder& encode,
                               const GenerationLimits& limits, const Stopwatch& started, JournaledFile& file);

}  // namespace plyline::datagen
