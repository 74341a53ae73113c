// A whole match: hands out the games to threads, and records each as it ends.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "core/stopwatch.h"
#include "match/arena.h"
#include "match/game_file.h"
#include "match/scoreboard.h"

namespace plyline::match {

// A match as -config keeps it.
struct SavedMatch {
    Standing standing;
    std::optional<MatchIdentity> identity;  // Nothing if fastchess saved it.
    uint64_t settings_fingerprint = 0;      // A match that began afresh has another in its identity.
    bool may_be_another = false;            // Then other settings start a new match, and are no error.
};

// Called one at a time.
class MatchListener {
public:
    virtual ~MatchListener() = default;
    virtual void game_started(const Fixture& fixture) = 0;
    // Once it has been saved and counted.
    virtual void game_finished(const GameRecord& record, std::string_view reason) = 0;
};

class Match {
public:
    // Reads the book, tries each engine and its net, and takes up the games of `saved` and of the PGN file.
    // Without `will_be_saved` and without a PGN file, the engines get no signatures.
    Match(MatchSettings settings, MatchLog& log, std::optional<SavedMatch> saved, bool will_be_saved);

    // To the end of the schedule, an SPRT verdict or the time limit. On the thread that made the match.
    void play(MatchListener& listener);

    // During play(), these are for the listener alone.
    const MatchSettings& settings() const { return settings_; }
    const std::deque<Player>& players() const { return arena_.players(); }
    const Scoreboard& scoreboard() const { return scoreboard_; }
    uint64_t seed() const { return identity_.seed; }
    std::optional<uint32_t> pgn_crc() const { return file_ ? file_->crc() : std::nullopt; }
    SavedMatch saved() const { return {scoreboard_.standing(), identity_, settings_fingerprint_}; }

private:
    struct FinishedGame {
        GameRecord record;
        std::string reason;
        std::string pgn;
        std::string epd;
    };

    void choose_identity(std::optional<SavedMatch>& saved);
    bool has_other_players(const GameRecord& record) const;
    std::vector<GameRecord> find_earlier_games() const;
    void take_up_earlier_games(const std::optional<SavedMatch>& saved);
    bool has_verdict() const;
    std::optional<Fixture> next_fixture(MatchListener& listener);
    void keep_finished_games(MatchListener& listener);
    void play_games(EnginePool& engines, MatchListener& listener);
    FinishedGame play_fixture(const Fixture& fixture, EnginePool& engines);
    void hand_in(FinishedGame game, MatchListener& listener);
    void record(const FinishedGame& game, MatchListener& listener);
    void stop_if_forfeit_is_fatal(const FinishedGame& game) const;

    MatchSettings settings_;
    MatchLog& log_;
    Stopwatch running_;
    Schedule schedule_;
    Arena arena_;
    uint64_t settings_fingerprint_ = 0;
    MatchIdentity identity_;
    std::optional<Openings> openings_;

    std::mutex mutex_;  // Guards what follows.
    std::optional<GameFile> file_;
    std::optional<LineFile> epd_file_;
    Scoreboard scoreboard_;
    uint64_t next_game_ = 0;
    bool is_decided_ = false;
    // A stream gets its games in order, so that its seed alone decides it. These wait for earlier ones.
    std::map<uint64_t, FinishedGame> waiting_;
};

// Plays nothing. A line for each engine: its name, a tab and the signature that its games would have.
std::string list_signatures(const MatchSettings& settings, MatchLog& log);

}  // namespace plyline::match
