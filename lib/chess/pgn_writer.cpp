#include "chess/pgn_writer.h"

#include <fmt/format.h>

#include "chess/san.h"

namespace plyline::chess {
namespace {

constexpr size_t kLongestMovetextLine = 79;

char without_control(char letter) {
    return static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
}

}  // namespace

std::string_view result_text(PgnResult result) {
    constexpr std::array<std::string_view, 4> kTexts = {"1-0", "1/2-1/2", "0-1", "*"};
    return kTexts[static_cast<size_t>(result)];
}

std::string pgn_tag_line(std::string_view name, std::string_view value) {
    std::string line = fmt::format("[{} \"", name);
    for (const char letter : value) {
        if (letter == '"' || letter == '\\') {
            line += '\\';
        }
        line += without_control(letter);
    }
    return line + "\"]\n";
}

void PgnWriter::add_move(Move move) {
    add_move(move, to_san(position_, move));
}

void PgnWriter::add_move(Move move, std::string_view text) {
    const bool is_white = position_.side_to_move() == Color::white;
    if (is_white || movetext_.empty()) {
        add_word(fmt::format("{}{} {}", position_.ply() / 2 + 1, is_white ? "." : "...", text));
    } else {
        add_word(text);
    }
    position_.play(move);
}

void PgnWriter::add_comment(std::string_view comment) {
    std::string word = "{";
    for (const char letter : comment) {
        if (letter == '{' || letter == '}') {
            word += letter == '{' ? '(' : ')';
        } else {
            word += without_control(letter);
        }
    }
    word += '}';
    add_word(word);
}

std::string PgnWriter::finish(PgnResult result) {
    add_word(result_text(result));
    return fmt::format("{}\n{}\n\n", tags_, movetext_);
}

void PgnWriter::add_word(std::string_view word) {
    if (!movetext_.empty()) {
        const bool fits = movetext_.size() - line_start_ + 1 + word.size() <= kLongestMovetextLine;
        movetext_ += fits ? ' ' : '\n';
        line_start_ = fits ? line_start_ : movetext_.size();
    }
    movetext_ += word;
}

}  // namespace plyline::chess
