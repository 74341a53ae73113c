// Asks an engine about a few fixed positions, to learn what it plays with, wherever that came from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "match/dialogue.h"
#include "match/match_log.h"

namespace plyline::match {

struct Answers {
    // By position.
    std::vector<int64_t> scores;
    std::vector<std::string> moves;
    std::string remarks;    // What it said to people before its first move.
    double seconds = 0;     // That it took to start and to answer.
    int64_t tolerance = 0;  // How far the same engine's scores may be from these.

    bool has_varied_scores() const;
    int64_t largest_difference(const Answers& other) const;
};

class Prober {
public:
    // `log` may be null.
    Prober(const CallOffSwitch& call_off, MatchLog* log) : call_off_(call_off), log_(log) {}

    // From a process of its own, with one thread and very short searches. Nothing if the engine fails.
    std::optional<Answers> ask(const EngineSettings& settings, bool is_backwards = false) const;

    // The same from two processes, with the moves left empty if they differ. Nothing if the engine fails, or
    // if nothing that tells nets apart is the same both times.
    std::optional<Answers> ask_twice(const EngineSettings& settings) const;

    // For an engine whose scores vary: with a tolerance, and without moves. Nothing if the engine fails, or
    // if they vary too much to tell nets apart.
    std::optional<Answers> ask_roughly(const EngineSettings& settings) const;

private:
    std::optional<Answers> ask_again(const EngineSettings& settings, const Answers& first) const;

    const CallOffSwitch& call_off_;
    MatchLog* log_;
};

}  // namespace plyline::match
