// The curves and models behind the filters of chance. Each gives the same bits on every machine.
#pragma once

#include "data/filter_settings.h"

namespace plyline::data {

// nnue-pytorch's model of how likely a game's result is, given a score and a ply.
double result_probability(int score, int ply, int result);

// viriformat's, given a score and both sides' material in pawns.
double result_probability(const MaterialModel& model, int score, int material, int result);

// For a ply below the curve's end.
double ply_chance(const PlyCurve& curve, int ply);

// The share of each count to keep, so as to approach nnue-pytorch's target from these frequencies.
ByPieceCount piece_count_rates(const ByPieceCount& frequencies, const std::optional<PieceCurve>& curve);

}  // namespace plyline::data
