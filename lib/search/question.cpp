#include "search/question.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/text.h"
#include "search/uci_text.h"

namespace plyline::search {
namespace {

Question question_without_moves(std::string_view text) {
    constexpr size_t kEnPassantField = 3;
    if (trim(text) == "startpos") {
        return Question(chess::Position::start());
    }
    Question question(chess::parse_epd(text));
    for (size_t field = 0; field < kEnPassantField; ++field) {
        take_word(text);
    }
    const std::string_view typed = take_word(text).substr(0, 2);
    if (chess::parse_square(typed)) {
        std::vector<std::string_view> fields = split_words(question.fen);
        fields[kEnPassantField] = typed;
        question.fen = fmt::to_string(fmt::join(fields, " "));
    }
    return question;
}

}  // namespace

Question::Question(const chess::Position& start) : game(start), fen(to_fen(start)) {}

std::string Question::moves() const {
    std::vector<std::string> names;
    for (const chess::Move move : game.moves()) {
        names.push_back(chess::to_uci(move, game.start().needs_chess960()));
    }
    return fmt::to_string(fmt::join(names, " "));
}

std::string Question::text() const {
    return game.moves().empty() ? fen : fmt::format("{} moves {}", fen, moves());
}

Question parse_question(std::string_view line) {
    if (line.find("moves") == std::string_view::npos) {
        return question_without_moves(line);
    }
    const std::vector<std::string_view> words = split_words(line);
    // The word may also stand in an EPD record's quoted operand.
    const size_t last_quote = line.rfind('"');
    const auto moves = std::ranges::find_if(words, [&](std::string_view word) {
        return word == "moves" && (last_quote == std::string_view::npos || word.data() > &line[last_quote]);
    });
    if (moves == words.end()) {
        return question_without_moves(line);
    }
    Question question = question_without_moves(line.substr(0, moves->data() - line.data()));
    play_uci_moves({moves + 1, words.end()}, question.game);
    return question;
}

std::vector<Question> read_questions(const std::string& path) {
    LineReader lines(path);
    std::vector<Question> questions;
    while (const std::optional<std::string_view> line = lines.next()) {
        try {
            if (is_question(trim(*line))) {
                questions.push_back(parse_question(trim(*line)));
            }
        } catch (const Error& cause) {
            throw Error("{}: {}", lines.where(), cause.what());
        }
    }
    if (questions.empty()) {
        throw Error("{}: there is no position in it", lines.name());
    }
    return questions;
}

}  // namespace plyline::search
