// What match-run prints while a match runs and when it ends, in the layout that was asked for.
#pragma once

#include <functional>
#include <map>

#include "commands/match/match_flags.h"

namespace plyline::match {

// Standard output has the commentary, unless it is taken by games, JSON or TSV.
class Commentator {
public:
    Commentator(const MatchRequest& request, const Match& match, Log& log, MatchLog::Printer print);

    void announce_start(const Fixture& fixture) const;
    void announce_result(const GameRecord& record, std::string_view reason);
    void print_results(bool is_finished) const;

private:
    bool is_report_due(const Fixture& fixture) const;
    bool shows_score() const;
    std::string report() const;
    std::string outcomes() const;
    std::string peer_ending(bool is_finished) const;
    void say(const std::string& lines) const;

    const MatchRequest& request_;
    const Match& match_;
    const Scoreboard& board_;
    Layout layout_;
    Log& log_;
    MatchLog::Printer print_;
    Stopwatch running_;
    std::optional<uint64_t> reported_games_;
    std::vector<std::map<std::string, uint64_t>> outcomes_;  // By engine: how its games have ended.
};

}  // namespace plyline::match
