#include "data/text_labels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/pgn_game.h"
#include "core/numbers.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "data/evaluation.h"
#include "data/white_view.h"

namespace plyline::data {
namespace {

bool is_missing_label(std::string_view text) {
    return text.empty() || text == kMissingLabel || text == "*" || text == "?";
}

// A spreadsheet may have written a decimal comma, or a typographic minus.
[[gnu::noinline]] std::optional<double> parse_cell_number(std::string_view text) {
    if (const std::optional<double> number = parse_real(text)) {
        return number;
    }
    const bool has_minus = text.starts_with("\u2212");
    std::string plain = has_minus ? "-" + std::string(text.substr(3)) : std::string(text);
    // Before three digits a comma may part the thousands.
    if (const size_t comma = plain.find(','); comma != std::string::npos && plain.size() - comma != 4) {
        plain[comma] = '.';
    }
    return parse_real(plain);
}

std::optional<int> parse_integer_cell(std::string_view text, int most) {
    if (const std::optional<int64_t> integer = parse_in_range<int64_t>(text, -most - 1, most)) {
        return static_cast<int>(*integer);
    }
    const std::optional<double> number = parse_cell_number(text);
    if (!number || *number != std::trunc(*number) || *number > most || *number < -most - 1) {
        return std::nullopt;
    }
    return static_cast<int>(*number);
}

[[noreturn, gnu::noinline]] void refuse_label(std::string_view text, const std::string& cause) {
    constexpr std::array<std::string_view, 9> kLongSpellings = {
        "1/2-1/2", "1-0", "0-1", "[1/2-1/2]", "[1.0]", "[0.5]", "[0.0]", "#+", "#-"};
    if (text == "-" || text == "+" || std::ranges::any_of(kLongSpellings, [&](std::string_view whole) {
            return whole.starts_with(text);
        })) {
        throw UnfinishedLine("{}", cause);
    }
    throw Error("{}", cause);
}

// `view` is -1 if it is written for the side not to move.
int16_t read_mate(std::string_view text, std::string_view distance, int view) {
    const std::optional<int> moves = parse_integer_cell(distance, kLongestMate);
    if (!moves) {
        refuse_label(text, fmt::format("the mate {} is not a number of moves", quote(text)));
    }
    return Evaluation::mate_in_moves(view * *moves).stored(0);
}

// EPD counts a mate in plies, and c-chess-cli in moves, with its losses from -32768.
Evaluation evaluation_of_centipawns(int centipawns, TextForm form) {
    const int distance = kMateInCentipawns - std::abs(centipawns);
    if (distance > kLongestMate || distance < 0) {
        return Evaluation::of_centipawns(centipawns);
    }
    return form == TextForm::epd ? Evaluation{centipawns > 0 ? distance : -distance, true}
                                 : Evaluation::mate_in_moves(centipawns > 0 ? distance : -distance - 1);
}

int16_t read_score(std::string_view text, const TextCells& cells, const TextConventions& conventions,
                   int view) {
    constexpr int kMostCentipawns = 10'000'000;
    if (const size_t mark = text.find_first_not_of("+-");
        mark <= 1 && (text[mark] == '#' || text[mark] == 'M')) {
        return read_mate(text, text.substr(mark + 1), text.starts_with('-') ? -view : view);
    }
    const bool has_centipawns = is_in_centipawns(cells, conventions);
    const std::optional<int> score = parse_integer_cell(text, has_centipawns ? kMostCentipawns : INT16_MAX);
    if (!score) {
        refuse_label(text, fmt::format("the score {} is not an integer {}", quote(text),
                                       has_centipawns ? "of centipawns"
                                                      : fmt::format("from {} to {}", INT16_MIN, INT16_MAX)));
    }
    return has_centipawns ? evaluation_of_centipawns(view * *score, cells.form).stored(conventions.pawn_score)
                          : static_cast<int16_t>(std::min(view * *score, INT16_MAX));
}

int read_result(std::string_view text, const TextConventions& conventions) {
    if (conventions.counts_half_points) {
        if (text != "0" && text != "1" && text != "2") {
            throw Error("the result {} is not 2, 1 or 0, like those before", quote(text));
        }
        return text.front() - '1';
    }
    const bool is_signed = conventions.has_signed_results;
    const std::optional<int> result = is_signed ? parse_signed_result(text) : parse_text_result(text);
    if (!result) {
        refuse_label(text, fmt::format("the result {} is not {}", quote(text),
                                       is_signed ? "1, 0 or -1, like those before" : "1.0, 0.5 or 0.0"));
    }
    return *result;
}

}  // namespace

std::optional<int> parse_text_result(std::string_view text) {
    // Nearly every file has these, in an order that no branch could guess.
    if (text.size() == 3) {
        const int tenths = 10 * (text[0] - '0') + (text[2] - '0');
        if (static_cast<int>(text == "1.0") + static_cast<int>(text == "0.5") +
                static_cast<int>(text == "0.0") >
            0) {
            return tenths / 5 - 1;
        }
    }
    if (text.starts_with('[') && text.ends_with(']')) {
        text = trim(text.substr(1, text.size() - 2));
    }
    if (const std::optional<double> points = parse_cell_number(text)) {
        const bool is_result = *points == 0 || *points == 0.5 || *points == 1;
        return is_result ? std::optional(static_cast<int>(2 * *points) - 1) : std::nullopt;
    }
    switch (chess::parse_pgn_result(text).value_or(chess::PgnResult::unfinished)) {
        case chess::PgnResult::white_won:
            return 1;
        case chess::PgnResult::drawn:
            return 0;
        case chess::PgnResult::black_won:
            return -1;
        case chess::PgnResult::unfinished:
            break;
    }
    return std::nullopt;
}

std::optional<int> parse_signed_result(std::string_view text) {
    const std::optional<int> result = parse_integer_cell(text, 1);
    return result >= -1 ? result : std::nullopt;
}

ScoreSide customary_score_side(const TextCells& cells, const TextConventions& conventions) {
    return cells.form == TextForm::epd || conventions.counts_half_points ? ScoreSide::mover
                                                                         : ScoreSide::white;
}

ScoreSide customary_result_side(const TextConventions& conventions) {
    return conventions.counts_half_points ? ScoreSide::mover : ScoreSide::white;
}

bool is_in_centipawns(const TextCells& cells, const TextConventions& conventions) {
    return cells.has_centipawns || conventions.counts_half_points || !cells.lone.empty();
}

void read_text_position(const TextCells& cells, chess::Position& position) {
    if (cells.form == TextForm::epd) {
        position = chess::parse_epd(cells.fen);
        return;
    }
    // bullet reads only the board and the colour, so some writers give no more.
    const bool is_short =
        !cells.fen.empty() && cells.fen.back() > '9' && std::ranges::count(cells.fen, ' ') == 1;
    is_short ? chess::read_fen(std::string(cells.fen) + " - -", position)
             : chess::read_fen(cells.fen, position);
}

[[gnu::flatten]] void read_text_labels(const TextCells& cells, const TextConventions& conventions,
                                       Entry& entry) {
    const bool has_lone = !cells.lone.empty();
    const std::string_view score = has_lone && !conventions.is_lone_cell_a_result ? cells.lone : cells.score;
    const std::string_view result = has_lone && conventions.is_lone_cell_a_result ? cells.lone : cells.result;
    const chess::Color mover = entry.position.side_to_move();
    const auto view_of = [&](ScoreSide side) {
        return side == ScoreSide::white && mover == chess::Color::black ? -1 : 1;
    };

    entry.move = {};
    entry.score = 0;
    entry.result = 0;
    entry.labels = LabelSet::both;
    entry.ply = ply_of_move_number(entry.position.fullmove_number(), mover);
    entry.position.set_fullmove_number(entry.ply / 2 + 1);
    const int view = view_of(conventions.score_side.value_or(customary_score_side(cells, conventions)));
    if (!is_missing_label(score)) {
        entry.score = read_score(score, cells, conventions, view);
    } else if (!is_missing_label(cells.mate)) {
        entry.score = read_mate(cells.mate, cells.mate, view);
    } else {
        entry.labels = LabelSet::result_only;
    }
    if (!is_missing_label(result)) {
        entry.result = static_cast<int8_t>(
            read_result(result, conventions) *
            view_of(conventions.result_side.value_or(customary_result_side(conventions))));
    } else if (std::exchange(entry.labels, LabelSet::score_only) == LabelSet::result_only) {
        throw UnfinishedLine("it has neither a score nor a result");
    }
}

}  // namespace plyline::data
