// Ends games early on the engines' own scores, at the same ply as fastchess does.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "chess/pgn_game.h"
#include "chess/position.h"
#include "match/uci_text.h"

namespace plyline::match {

struct ScoreRule {
    uint64_t first_move = 0;  // The position's move number from which the rule may end a game.
    uint64_t moves = 0;       // For how many moves in a row the score must hold. 0 turns the rule off.
    int64_t centipawns = 0;
};

struct AdjudicationRules {
    ScoreRule draw;    // Both sides' scores are within this of 0.
    ScoreRule resign;  // One side's score is at least this far below 0.
    bool is_two_sided = false;
    uint64_t most_moves = 0;  // A draw after so many by each engine. 0: no limit.
    uint64_t last_move = 0;   // A draw after Black's move of this number, whatever the scores. 0: none.
    // Moves are counted from the game's start, the opening's included, and a two-sided resignation needs the
    // winner to see itself winning.
    bool follows_cutechess = false;
    bool probes_start = false;  // Whether tablebases may end a game before its first move.
    // If set: -1, 0 or 1 for the side to move in a position that tablebases cover.
    std::function<std::optional<int>(const chess::Position&)> tablebase_result;
};

// `outcome` is -1, 0 or 1 for that side.
chess::PgnResult result_with(chess::Color side, int outcome);

class Adjudicator {
public:
    explicit Adjudicator(AdjudicationRules rules, uint64_t opening_plies = 0)
        : rules_(std::move(rules)), plies_(rules_.follows_cutechess ? opening_plies : 0) {}

    std::optional<chess::PgnResult> judge_start(const chess::Position& start);

    // Call for each move, with the position after it. A move with no score breaks every run.
    std::optional<chess::PgnResult> judge(const chess::Position& reached, const std::optional<Score>& score);

    // Of the last verdict.
    bool is_by_tablebase() const { return is_by_tablebase_; }

private:
    std::optional<chess::PgnResult> probe(const chess::Position& position);
    bool resigns(chess::Color mover) const;

    AdjudicationRules rules_;
    uint64_t plies_;
    uint64_t level_plies_ = 0;
    uint64_t decided_plies_ = 0;
    std::array<uint64_t, 2> losing_moves_{};
    std::array<uint64_t, 2> winning_moves_{};
    bool is_by_tablebase_ = false;
};

}  // namespace plyline::match
