// All that a tune is at one moment, and how the pairs of games move it on.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/spsa.h"

namespace plyline::tune {

// What decides how games go, as a fingerprint under each part's name in messages.
using GameConditions = std::map<std::string, std::string>;

struct TuneSettings {
    std::vector<Parameter> parameters;
    Schedule schedule;
    GameConditions conditions;
    uint64_t seed = 0;
};

// From the side of plus.
struct GameCounts {
    uint64_t wins = 0;
    uint64_t draws = 0;
    uint64_t losses = 0;
    // Of either side.
    uint64_t time_forfeits = 0;
    uint64_t breakdowns = 0;  // Crashes, hangs and illegal moves.

    uint64_t games() const { return wins + draws + losses; }
    GameCounts& operator+=(const GameCounts& other);
};

// One that has begun, but still lacks a pair.
struct OpenIteration {
    std::vector<double> centre;   // The values when it began.
    std::set<uint64_t> finished;  // Its pairs, by their numbers in the whole tune.
    int64_t lead = 0;             // The wins of plus less its losses.
};

// Pairs and iterations count from 0. Several iterations may be open at once and end in any order, as on
// OpenBench's workers, so that no core waits for another.
struct TuneState {
    TuneSettings settings;
    std::vector<double> values;
    uint64_t begun = 0;  // Iterations.
    std::map<uint64_t, OpenIteration> open;
    GameCounts counts;
    double seconds = 0;

    static TuneState at_start(TuneSettings settings);

    uint64_t iterations_done() const { return begun - open.size(); }
    bool is_finished() const { return iterations_done() == settings.schedule.iterations; }
    double share_done() const;
    std::optional<double> seconds_left() const;

    // Returns its number.
    uint64_t begin_iteration();

    // Of an open iteration.
    std::vector<uint64_t> missing_pairs(uint64_t iteration) const;
    std::vector<Perturbation> perturbations(uint64_t iteration) const;

    // Moves the values if it is the last that its iteration lacked, and returns whether it was.
    bool add_pair(uint64_t pair, const GameCounts& games);

    // Goes on under these settings, and returns the names of those that differ. Throws UsageError if they are
    // another tune's, or come too late to have an effect.
    std::vector<std::string> change_to(TuneSettings next);
};

// The values after some of the iterations, evenly spaced, and never more than a chart can show.
struct Paths {
    static constexpr uint64_t kMostPoints = 256;

    std::map<uint64_t, std::vector<double>> points;  // By the iterations done.

    // Returns whether the point is kept.
    bool offer(uint64_t iterations_done, const std::vector<double>& values);
};

}  // namespace plyline::tune
