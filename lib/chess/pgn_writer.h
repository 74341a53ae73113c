// One game in PGN's export format.
#pragma once

#include <string>
#include <string_view>

#include "chess/pgn_game.h"
#include "chess/position.h"

namespace plyline::chess {

std::string_view result_text(PgnResult result);

// A whole line. Any value stays text: quotes are escaped and control bytes become spaces.
std::string pgn_tag_line(std::string_view name, std::string_view value);

// Add the tags, then the moves and comments, then finish.
class PgnWriter {
public:
    explicit PgnWriter(const Position& start) : position_(start) {}

    void add_tag(std::string_view name, std::string_view value) { tags_ += pgn_tag_line(name, value); }
    void add_move(Move move);
    // In another notation than SAN.
    void add_move(Move move, std::string_view text);
    const Position& position() const { return position_; }
    // Braces become parentheses and control bytes spaces. A comment is never split over lines.
    void add_comment(std::string_view comment);

    // The game's text, which ends with an empty line.
    std::string finish(PgnResult result);

private:
    void add_word(std::string_view word);

    Position position_;
    std::string tags_;
    std::string movetext_;
    size_t line_start_ = 0;
};

}  // namespace plyline::chess
