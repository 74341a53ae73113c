// Positions as FEN text.
#pragma once

#include <string>
#include <string_view>

#include "chess/position.h"

namespace plyline::chess {

inline constexpr std::string_view kStartFen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

// X-FEN is plain FEN for standard chess, and names a rook's file only if KQkq would mean another rook.
// Shredder's notation always names the file.
enum class CastlingNotation { x_fen, shredder };

// Four to six fields, castling in either notation. An en-passant square is dropped unless a capture is legal.
// Throws Error("bad FEN '...': CAUSE"), also for a position with a defect().
Position parse_fen(std::string_view text);
// The same in place, which spares a reader of many a copy that waits for the last stores.
void read_fen(std::string_view text, Position& position);

std::string to_fen(const Position& position, CastlingNotation notation = CastlingNotation::x_fen);

// The same, without a new string.
void append_fen(std::string& text, const Position& position,
                CastlingNotation notation = CastlingNotation::x_fen);

}  // namespace plyline::chess
