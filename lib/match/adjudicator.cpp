#include "match/adjudicator.h"

#include <cstdlib>

namespace plyline::match {

using chess::Color;
using chess::PgnResult;

PgnResult result_with(Color side, int outcome) {
    if (outcome == 0) {
        return PgnResult::drawn;
    }
    return (outcome > 0) == (side == Color::white) ? PgnResult::white_won : PgnResult::black_won;
}

std::optional<PgnResult> Adjudicator::probe(const chess::Position& position) {
    const auto outcome = rules_.tablebase_result ? rules_.tablebase_result(position) : std::nullopt;
    is_by_tablebase_ = outcome.has_value();
    return outcome ? std::optional(result_with(position.side_to_move(), *outcome)) : std::nullopt;
}

std::optional<PgnResult> Adjudicator::judge_start(const chess::Position& start) {
    return rules_.probes_start ? probe(start) : std::nullopt;
}

std::optional<PgnResult> Adjudicator::judge(const chess::Position& reached,
                                            const std::optional<Score>& score) {
    const auto extend = [](uint64_t& run, bool holds) { run = holds ? run + 1 : 0; };
    const Color mover = opposite(reached.side_to_move());
    if (const auto result = probe(reached)) {
        return result;
    }
    if (reached.halfmove_clock() == 0) {
        level_plies_ = 0;
    }
    extend(level_plies_, score && std::abs(score->centipawns()) <= rules_.draw.centipawns);
    extend(decided_plies_, score && std::abs(score->centipawns()) >= rules_.resign.centipawns);
    extend(losing_moves_[index_of(mover)], score && score->centipawns() <= -rules_.resign.centipawns);
    extend(winning_moves_[index_of(mover)], score && score->centipawns() >= rules_.resign.centipawns);
    ++plies_;

    const uint64_t full_moves = rules_.follows_cutechess ? plies_ / 2 : reached.fullmove_number() - 1;
    const uint64_t own_move = mover == Color::white ? full_moves + 1 : full_moves;
    if (own_move >= rules_.resign.first_move && resigns(mover) && score->value < 0) {
        return result_with(mover, -1);
    }
    const bool is_level = rules_.draw.moves > 0 && level_plies_ / 2 >= rules_.draw.moves &&
                          full_moves >= rules_.draw.first_move;
    const bool is_too_long = (rules_.most_moves > 0 && plies_ / 2 >= rules_.most_moves) ||
                             (rules_.last_move > 0 && full_moves >= rules_.last_move);
    return is_level || is_too_long ? std::optional(PgnResult::drawn) : std::nullopt;
}

bool Adjudicator::resigns(Color mover) const {
    const uint64_t losing = losing_moves_[index_of(mover)];
    const uint64_t agreed = rules_.follows_cutechess
                                ? std::min(losing, winning_moves_[index_of(opposite(mover))])
                                : decided_plies_ / 2;
    const uint64_t run = rules_.is_two_sided ? agreed : losing;
    return rules_.resign.moves > 0 && losing > 0 && run >= rules_.resign.moves;
}

}  // namespace plyline::match
