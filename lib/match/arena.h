// What a match and a tuning run share: the engines, books and tablebases, and the threads that play games
// with them.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "match/lineup.h"
#include "match/openings.h"
#include "match/referee.h"
#include "syzygy/tablebases.h"

namespace plyline::match {

class Arena {
public:
    // Reads the books and tables, and starts and names each engine. Both arguments must outlive it.
    Arena(const MatchSettings& settings, MatchLog& log);

    const Book& book() const { return book_; }
    const std::deque<Player>& players() const { return players_; }
    Lineup& lineup() { return lineup_; }
    // The processes that were started first.
    EnginePool& first_engines() { return first_engines_; }

    size_t cpus_per_game() const;

    PolyglotSides polyglot_sides(size_t white, size_t black) const;

    // Calls `work` once on each thread of play, and returns when all have returned or been called off. If one
    // throws, the others are called off. On the thread that made the arena.
    void on_threads(const std::function<void(EnginePool&)>& work);
    void call_off() const { call_off_.call_off(); }
    void rest_between_games() const;

    struct Encounter {
        uint64_t game;  // From 0, for messages.
        Opening opening;
        size_t white;
        size_t black;
        std::function<void(Engine& white, Engine& black)> prepare;  // If set, it is called before the game.
    };

    // An engine that forfeits is restarted for its next game.
    PlayedGame play(const Encounter& encounter, EnginePool& engines);

private:
    void bind_thread(size_t thread) const;
    void report_forfeit(uint64_t game, const Player& culprit, PlayedGame& played) const;

    const MatchSettings& settings_;
    MatchLog& log_;
    Inspector inspector_;
    std::vector<int> cpus_;  // Those that games may be bound to.
    Book book_;
    std::map<std::string, chess::PolyglotBook> polyglot_books_;
    std::unique_ptr<syzygy::Tablebases> tablebases_;
    AdjudicationRules rules_;
    std::deque<Player> players_;
    CallOffSwitch call_off_;
    EnginePool first_engines_;
    Lineup lineup_;
};

}  // namespace plyline::match
