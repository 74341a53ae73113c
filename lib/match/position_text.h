// A game's start, sides and end, as match runners name them to engines and to people.
#pragma once

#include <string>
#include <string_view>

#include "chess/fen.h"
#include "chess/game.h"

namespace plyline::match {

inline std::string_view color_name(chess::Color color) {
    return color == chess::Color::white ? "White" : "Black";
}

// Engines get Chess960's castling rights as the rooks' files.
inline std::string engine_fen(const chess::Position& position, bool is_chess960) {
    return to_fen(position, is_chess960 ? chess::CastlingNotation::shredder : chess::CastlingNotation::x_fen);
}

// What follows "position".
inline std::string start_text(const chess::Position& start, bool is_chess960) {
    return !is_chess960 && start == chess::Position::start() ? "startpos"
                                                             : "fen " + engine_fen(start, is_chess960);
}

// Where a draw has several reasons, the one that fastchess gives.
inline chess::Ending named_ending(const chess::Game& game) {
    using enum chess::Ending;
    const chess::Ending ending = game.ending();
    if (ending == none || ending == checkmate) {
        return ending;
    }
    if (game.position().halfmove_clock() >= chess::kFiftyMovesInPlies) {
        return fifty_moves;
    }
    return has_insufficient_material(game.position()) ? insufficient_material : ending;
}

}  // namespace plyline::match
