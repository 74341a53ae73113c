// A position that a net is asked about, with the moves that led to it, and files of such.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chess/game.h"
#include "core/line_reader.h"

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

// Ignores blank lines and those that start with #, and waits for no more than it returns.
// Throws Error, naming the line.
std::optional<Question> next_question(LineReader& lines);

// Throws Error also for a file with none.
std::vector<Question> read_questions(const std::string& path);

}  // namespace plyline::search
