// A finished game as PGN, and the little of it that a match needs back in order to continue.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "chess/pgn_game.h"
#include "match/match_identity.h"
#include "match/referee.h"
#include "match/schedule.h"

namespace plyline::match {

// The PGN file is a match's only state, so the two can never disagree. See match-run-pgn(5).
struct GameRecord {
    MatchIdentity match;
    uint64_t game = 0;            // From 0.
    uint64_t moves_checksum = 0;  // Of the start and the moves.
    chess::PgnResult result = chess::PgnResult::unfinished;
    std::optional<Fault> fault;
    chess::Color side_at_fault = chess::Color::white;
    std::array<uint64_t, 2> signatures{};  // By colour. 0 in a game of plyline 0.1.0.

    // Then the result says nothing of strength. The clock is part of the game.
    bool is_breakdown() const { return fault && fault != Fault::time_forfeit; }
};

GameRecord record_of(const PlayedGame& played, const MatchIdentity& match, uint64_t game);

// Nothing for a game that another program wrote. Throws Error for a damaged tag or a later version.
std::optional<GameRecord> read_record(const chess::PgnGame& game);

std::string signature_text(const Player& player);

std::string game_pgn(const PlayedGame& played, const GameRecord& record, const Fixture& fixture,
                     const Player& white, const Player& black, const PgnSettings& settings);

std::string final_epd(const PlayedGame& played);

}  // namespace plyline::match
