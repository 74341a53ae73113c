// The moves and comments of a game's main line, as text.
#pragma once

#include <optional>
#include <string_view>

namespace plyline::chess {

struct MovetextToken {
    enum class Kind { move, comment };

    Kind kind;
    std::string_view text;  // A move without its number and its !?, or a comment without its braces.
};

// The result that a word of movetext is, or ends with where a blank is missing, as in "Qh40-1". Else empty.
std::string_view result_in_word(std::string_view word);

// Ignores variations, move numbers, glyphs and the result.
class MovetextScanner {
public:
    explicit MovetextScanner(std::string_view movetext) : rest_(movetext) {}

    std::optional<MovetextToken> next();

    // At the end: whether a variation was opened and never closed.
    bool is_in_variation() const { return depth_ > 0; }

private:
    std::string_view take_until(char closing);
    std::string_view take_word();

    std::string_view rest_;
    int depth_ = 0;
};

}  // namespace plyline::chess
