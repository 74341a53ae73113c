#include "match/adjudicator.h"

#include <cstdlib>
#include <utility>

namespace plyline::match {

using chess::Color;
using chess::PgnResult;

std::optional<PgnResult> Adjudicator::judge(const chess::Position& searched,
                                            const std::optional<Score>& score) {
    const auto extend = [](uint64_t& run, bool holds) { run = holds ? run + 1 : 0; };
    const int mover = index_of(searched.side_to_move());
    extend(level_plies_, score && std::abs(score->centipawns()) <= rules_.draw.centipawns);
    extend(losing_moves_[mover], score && score->centipawns() <= -rules_.resign.centipawns);
    extend(winning_moves_[mover], score && score->centipawns() >= rules_.resign.centipawns);
    ++plies_;

    const auto applies = [&searched](const ScoreRule& rule) {
        return rule.moves > 0 && std::cmp_greater_equal(searched.fullmove_number(), rule.first_move);
    };
    if (applies(rules_.resign) && resigns(Color::white)) {
        return PgnResult::black_won;
    }
    if (applies(rules_.resign) && resigns(Color::black)) {
        return PgnResult::white_won;
    }
    const bool is_level = applies(rules_.draw) && level_plies_ / 2 >= rules_.draw.moves;
    const bool is_too_long = rules_.most_moves > 0 && plies_ / 2 >= rules_.most_moves;
    return is_level || is_too_long ? std::optional(PgnResult::drawn) : std::nullopt;
}

bool Adjudicator::resigns(Color color) const {
    return losing_moves_[index_of(color)] >= rules_.resign.moves &&
           (!rules_.winner_must_agree || winning_moves_[index_of(opposite(color))] >= rules_.resign.moves);
}

}  // namespace plyline::match
