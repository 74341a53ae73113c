// The engine processes of one thread of play, started when needed and kept between games.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "match/engine.h"

namespace plyline::match {

class EnginePool {
public:
    EnginePool(std::deque<Player>& players, const CallOffSwitch& call_off, MatchLog* log)
        : players_(players), call_off_(call_off), log_(log) {}

    // May close the engine that has gone unused the longest, never the one returned last. If a new
    // process is needed, it starts with `own_options` too.
    Engine& get(size_t player, const std::vector<OptionValue>& own_options = {});

    // The next get() starts it afresh.
    void kill(size_t player);
    void quit(size_t player);
    void quit_all();

private:
    struct Running {
        size_t player;
        std::unique_ptr<Engine> engine;
    };

    std::deque<Player>& players_;
    const CallOffSwitch& call_off_;
    MatchLog* log_;
    std::vector<Running> running_;  // The most recently used is last.
};

}  // namespace plyline::match
