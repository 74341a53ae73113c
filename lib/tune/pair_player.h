// Plays a tune's pairs of games: one engine against itself, with two sets of values. The only part of a tune
// that works with engines.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "match/arena.h"
#include "match/game_file.h"
#include "tune/tune_state.h"

namespace plyline::tune {

struct PairOrder {
    uint64_t pair = 0;  // Also the number of its opening.
    std::vector<Perturbation> values;
};

struct PairResult {
    GameCounts counts;
    bool is_one_game_twice = false;
};

class PairPlayer {
public:
    // Both are called from any thread. `take` gives nothing once there is no more to play.
    struct Source {
        std::function<std::optional<PairOrder>()> take;
        std::function<void(uint64_t pair, const PairResult&)> hand_in;
    };

    // `settings` has one engine, and a concurrency of 0 for as many games as keep every core busy. Reads the
    // book, starts the engine, and throws UsageError unless it offers each parameter over its whole range.
    PairPlayer(match::MatchSettings settings, std::vector<Parameter> parameters, match::MatchLog& log);

    GameConditions conditions() const;

    // On the thread that made it. A tune that is continued never replaces its PGN file.
    void play(uint64_t seed, bool is_continued, const Source& source);

private:
    void check_offered(const Parameter& parameter, const match::Engine& engine) const;
    PairResult play_pair(const PairOrder& order, match::EnginePool& engines);
    match::PlayedGame play_game(const PairOrder& order, const match::Fixture& fixture,
                                match::EnginePool& engines);

    match::MatchSettings settings_;  // With two engines: plus, then minus.
    std::vector<Parameter> parameters_;
    match::MatchLog& log_;
    match::Arena arena_;
    match::MatchIdentity identity_;
    std::optional<match::Openings> openings_;
    std::mutex file_mutex_;
    std::optional<match::GameFile> file_;
};

}  // namespace plyline::tune
