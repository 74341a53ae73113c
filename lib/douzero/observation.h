// DouZero's inputs, all zeros and ones. Each function adds the places of the ones to the row being filled.
#pragma once

#include "doudizhu/game.h"
#include "kernels/ones_matrix.h"

namespace plyline::douzero {

inline constexpr size_t kCardInputs = 54;
inline constexpr size_t kBombInputs = 15;

// The LSTM reads the recent moves a round at a time.
inline constexpr size_t kRounds = doudizhu::kRecentMoves / doudizhu::kSeats;
inline constexpr size_t kRoundInputs = doudizhu::kSeats * kCardInputs;

// Of DouZero's x: the state, and then the candidate move.
constexpr size_t input_count(doudizhu::Seat seat) {
    return seat == doudizhu::kLandlord ? 373 : 484;
}

void add_state(const doudizhu::View& view, kernels::OnesMatrix& ones);
void add_move(doudizhu::Seat seat, doudizhu::Cards move, kernels::OnesMatrix& ones);

// A row of DouZero's z.
void add_round(const doudizhu::View& view, size_t round, kernels::OnesMatrix& ones);

}  // namespace plyline::douzero
