#include "match/adjudicator.h"

#include <cstdlib>
#include <utility>

namespace plyline::match {

using chess::Color;
using chess::PgnResult;

PgnResult result_with(Color side, int outcome) {
    if (outcome == 0) {
        return PgnResult::drawn;
    }
    return (outcome > 0) == (side == Color::white) ? PgnResult::white_won : PgnResult::black_won;
}

std::optional<PgnResult> Adjudicator::judge(const chess::Position& reached,
                                            const std::optional<Score>& score) {
    const auto extend = [](uint64_t& run, bool holds) { run = holds ? run + 1 : 0; };
    const Color mover = opposite(reached.side_to_move());
    if (const auto result = rules_.tablebase_result ? rules_.tablebase_result(reached) : std::nullopt) {
        return result_with(reached.side_to_move(), *result);
    }
    if (reached.halfmove_clock() == 0) {
        level_plies_ = 0;
    }
    extend(level_plies_, score && std::abs(score->centipawns()) <= rules_.draw.centipawns);
    extend(decided_plies_, score && std::abs(score->centipawns()) >= rules_.resign.centipawns);
    extend(losing_moves_[index_of(mover)], score && score->centipawns() <= -rules_.resign.centipawns);
    ++plies_;

    const int whole_moves = reached.fullmove_number() - 1;
    const int own_move = mover == Color::white ? whole_moves + 1 : whole_moves;
    if (std::cmp_greater_equal(own_move, rules_.resign.first_move) && resigns(mover)) {
        return result_with(mover, -1);
    }
    const bool is_level = rules_.draw.moves > 0 && level_plies_ / 2 >= rules_.draw.moves &&
                          std::cmp_greater_equal(whole_moves, rules_.draw.first_move);
    const bool is_too_long = rules_.most_moves > 0 && plies_ / 2 >= rules_.most_moves;
    return is_level || is_too_long ? std::optional(PgnResult::drawn) : std::nullopt;
}

bool Adjudicator::resigns(Color mover) const {
    const uint64_t losing = losing_moves_[index_of(mover)];
    const uint64_t run = rules_.is_two_sided ? decided_plies_ / 2 : losing;
    return rules_.resign.moves > 0 && losing > 0 && run >= rules_.resign.moves;
}

}  // namespace plyline::match
