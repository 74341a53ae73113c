// The record of a position in a game that was played without a search.
#pragma once

#include "chess/pgn_game.h"
#include "leela/data/record.h"

namespace plyline::leela {

inline constexpr RecordLayout kWrittenLayout = {6};

// Writes all of a record but its policy and its tail.
void write_record_planes(std::span<const uint64_t, kHistoryPlanes> planes, InputFormat format,
                         std::byte* record);

// The policy is the move, and every value is the result. Without a move, the policy is 0 for every legal one,
// so that nothing is learnt from it, and nothing is known of the plies left. False if the position has more
// moves than a batch has room for, as only a composed one can.
bool write_played_record(const History& history, chess::Move move, InputFormat format,
                         chess::PgnResult result, size_t plies_left, std::byte* record);

}  // namespace plyline::leela
