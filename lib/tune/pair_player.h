// Plays a tune's pairs of games: one engine against itself, with two sets of values. The only part of a tune
// that works with engines.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "match/engine_pool.h"
#include "match/game_file.h"
#include "match/openings.h"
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

    // `settings` has one engine. Reads the book, starts the engine, and throws UsageError unless it offers
    // each parameter over its whole range.
    PairPlayer(match::MatchSettings settings, std::vector<Parameter> parameters, Log& log);

    GameConditions conditions() const;

    // On the thread that made it.
    void play(uint64_t seed, const Source& source);

private:
    void check_offered(const Parameter& parameter, const match::Engine& engine) const;
    PairResult play_pair(const PairOrder& order, match::EnginePool& engines);
    match::PlayedGame play_game(const PairOrder& order, const match::Fixture& fixture,
                                match::EnginePool& running);

    match::MatchSettings settings_;
    std::vector<Parameter> parameters_;
    Log& log_;
    Log* trace_;
    match::Book book_;
    std::deque<match::Player> players_;  // Plus, then minus.
    match::CallOffSwitch call_off_;
    match::EnginePool first_pool_;
    match::MatchIdentity identity_;
    std::optional<match::Openings> openings_;
    std::mutex file_mutex_;
    std::optional<match::GameFile> file_;
};

// As many games at once as keep every core busy. Only one side of a game thinks at a time.
size_t busiest_concurrency(const match::EngineSettings& engine, size_t cores);

}  // namespace plyline::tune
