// Leela records as entries, the positions that NNUE formats hold.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "data/entry.h"
#include "leela/data/convert/games.h"

namespace plyline::leela {

// Of the move that was played. Before V6 a record does not say, and the likeliest stands for it.
size_t chosen_move_index(PackedRecord record);

// What was applied to the record's planes and moves.
Transform transform_of(PackedRecord record);

// The position that a record shows, with move number 1. Nothing if its planes are not a legal one.
std::optional<chess::Position> position_of(PackedRecord record);

// The move that was played in the record's position, or before V6 the likeliest. Nothing if it has none.
std::optional<chess::Move> move_of(PackedRecord record, const chess::Position& position);

// Scores are lc0's centipawns, with a pawn written as `pawn_score`.
std::unique_ptr<data::EntryReader> open_chunk_entries(const std::string& path,
                                                      std::optional<double> pawn_score, bool skips_damaged,
                                                      Log& log);

}  // namespace plyline::leela
