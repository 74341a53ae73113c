// A position that a net is asked about, with the moves that led to it, and files of such.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "chess/game.h"

namespace plyline::search {

struct Question {
    explicit Question(const chess::Position& start);

    chess::Game game;
    // Of the game's start. Unlike a Position, it keeps an en-passant field where no capture is legal, since
    // some nets see that.
    std::string fen;

    // With spaces between.
    std::string moves() const;
    // The FEN, and then "moves ..." if there are any.
    std::string text() const;
};

// A FEN, an EPD record or "startpos", and then perhaps "moves" and UCI moves. Throws Error.
Question parse_question(std::string_view line);

// Whether a trimmed line is neither blank nor starts with #.
inline bool is_question(std::string_view line) {
    return !line.empty() && !line.starts_with('#');
}

// Throws Error also for a file with none.
std::vector<Question> read_questions(const std::string& path);

}  // namespace plyline::search
