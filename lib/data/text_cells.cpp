#include "data/text_cells.h"

#include <algorithm>
#include <array>
#include <utility>

#include "chess/epd.h"
#include "chess/pgn_game.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/text.h"

namespace plyline::data {
namespace {

constexpr std::string_view kCellSeparators = "|\t,;";
constexpr size_t kMostTitleLines = 5;
constexpr size_t kNotFound = std::string_view::npos;

constexpr std::array<std::string_view, 4> kFenNames = {"fen", "fens", "position", "epd"};
constexpr std::array<std::string_view, 6> kCentipawnNames = {"evaluation", "eval",       "cp",
                                                             "ce",         "centipawns", "centipawn"};
constexpr std::array<std::string_view, 4> kResultNames = {"result", "wdl", "outcome", "gameresult"};

// Kaggle's set has byte-order marks in the middle.
std::string_view bare_cell(std::string_view cell) {
    cell = trim(cell);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
        cell = trim(cell.substr(1, cell.size() - 2));
    }
    return cell.starts_with("\uFEFF") ? cell.substr(3) : cell;
}

[[gnu::flatten]] void split_cells(std::string_view line, char separator,
                                  std::vector<std::string_view>& cells) {
    cells.clear();
    std::string_view cell;
    for (std::string_view rest = line; take_unquoted(rest, separator, cell);) {
        cells.push_back(bare_cell(cell));
    }
    cells.push_back(bare_cell(cell));
    if (std::ranges::count(cell, '"') % 2 != 0) {
        throw UnfinishedLine("a quotation mark is never closed: {}", quote(line));
    }
}

// Bars win, since blanks of any kind may stand around them.
size_t find_separator(std::string_view line) {
    const size_t bar = line.find('|');
    return bar != kNotFound && line.substr(0, bar).find(';') == kNotFound
               ? bar
               : line.find_first_of(kCellSeparators);
}

bool is_count(std::string_view word) {
    return word.find_first_not_of("0123456789") == kNotFound;
}

// The FEN that the text starts with: four fields, and the two counters if they are there.
std::string_view leading_fen(std::string_view text) {
    const std::vector<std::string_view> words = split_words(text);
    const size_t count =
        words.size() >= 6 && is_count(words[4]) && is_count(words[5]) ? 6 : std::min<size_t>(4, words.size());
    return count == 0 ? text : text.substr(0, words[count - 1].end() - text.begin());
}

// c9 holds the result by Zurichess's custom. Other comments count only if they can be nothing else.
bool is_epd_result(const chess::EpdOperation& operation) {
    const std::string_view opcode = operation.opcode;
    const std::string_view text = bare_cell(operation.operands);
    if (opcode.size() != 2 || opcode[0] != 'c' || !is_count(opcode.substr(1))) {
        return false;
    }
    return opcode == "c9" || chess::parse_pgn_result(text) || text == "1.000" || text == "0.500" ||
           text == "0.000";
}

std::optional<TextCells> split_epd(std::string_view line) {
    TextCells cells = {.form = TextForm::epd, .fen = line, .has_centipawns = true};
    for (const chess::EpdOperation& operation : chess::epd_operations(line)) {
        if (operation.opcode == "ce") {
            cells.score = bare_cell(operation.operands);
        } else if (is_epd_result(operation)) {
            cells.result = bare_cell(operation.operands);
        }
    }
    return cells.score.empty() && cells.result.empty() ? std::nullopt : std::optional(cells);
}

// "FEN [1.0] 21", "FEN 1-0" or "FEN 35 1.0".
TextCells split_at_blanks(std::string_view line) {
    const std::string_view text = line.ends_with(';') ? line.substr(0, line.size() - 1) : line;
    TextCells cells = {.form = TextForm::separated, .fen = leading_fen(text)};
    const std::vector<std::string_view> words = split_words(text.substr(cells.fen.size()));
    if (words.empty()) {
        throw UnfinishedLine("it has neither a score nor a result: {}", quote(line));
    }
    if (words.size() > 2) {
        throw Error("it is not a FEN with a score, a result or both: {}", quote(line));
    }
    if (words.front().starts_with('[')) {
        cells.form = TextForm::bracketed;
        cells.result = words.front();
        cells.score = words.size() == 2 ? words.back() : "";
        cells.has_centipawns = true;
    } else if (words.size() == 2) {
        cells.score = words.front();
        cells.result = bare_cell(words.back());
    } else {
        cells.lone = bare_cell(words.front());
    }
    return cells;
}

// Lichess lists several analyses of a position. The first line of the deepest is the one to trust.
const nlohmann::json& best_analysis(const nlohmann::json& analyses) {
    const nlohmann::json* deepest = &analyses.at(0);
    for (const nlohmann::json& analysis : analyses) {
        deepest = analysis.value("depth", 0.0) > deepest->value("depth", 0.0) ? &analysis : deepest;
    }
    return deepest->at("pvs").at(0);
}

std::string json_cell(const nlohmann::json& object, std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
        if (const auto found = object.find(name); found != object.end() && !found->is_null()) {
            return found->is_string() ? found->get<std::string>() : json_text(*found);
        }
    }
    return "";
}

}  // namespace

bool has_fen_board(std::string_view text) {
    constexpr std::string_view kBoardLetters = "12345678PNBRQKpnbrqk";
    int slashes = 0;
    return std::ranges::any_of(text, [&](char letter) {
        if (letter == '/') {
            return ++slashes == 7;
        }
        slashes = kBoardLetters.find(letter) == kNotFound ? 0 : slashes;
        return false;
    });
}

std::optional<TextCells> TextSplitter::split(std::string_view line) {
    const std::string_view text = trim(line);
    // Spreadsheets leave rows of bare separators, and may name theirs.
    if (text.find_first_not_of("|\t,; ") == kNotFound || text.front() == '#' || text.starts_with("sep=")) {
        return std::nullopt;
    }
    if (text.front() == '{') {
        titles_ = kMostTitleLines;
        return split_json(text);
    }
    // No heading has a slash.
    if (text.find('/') == kNotFound && take_heading(line)) {
        return std::nullopt;
    }
    // A spreadsheet may have a title above its table.
    if (titles_ < kMostTitleLines && std::ranges::count(text, '/') <= 2) {
        ++titles_;
        return std::nullopt;
    }
    titles_ = kMostTitleLines;
    if (heading_) {
        return split_by_heading(line);
    }
    const size_t separator = find_separator(text);
    if (separator == kNotFound || text[separator] != '|') {
        const bool may_be_epd =
            text.find(" c") != kNotFound || text.find(';') != kNotFound || text.find("\tc") != kNotFound;
        if (const std::optional<TextCells> cells = may_be_epd ? split_epd(text) : std::nullopt) {
            if (std::ranges::count(text, '"') % 2 != 0) {
                throw UnfinishedLine("a quotation mark is never closed: {}", quote(text));
            }
            return cells;
        }
        if (separator == kNotFound || text.substr(separator) == ";" ||
            text.substr(0, separator).find('[') != kNotFound) {
            return split_at_blanks(text);
        }
    }
    return split_at(text[separator], text);
}

bool TextSplitter::take_heading(std::string_view line) {
    const size_t separator = find_separator(line);
    if (separator == kNotFound) {
        return false;
    }
    Heading heading = {.separator = line[separator]};
    split_cells(line, heading.separator, cells_);
    for (const std::string_view cell : cells_) {
        std::string name = to_lower(cell);
        std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_'; });
        const size_t column = heading.columns++;
        const bool is_centipawns = std::ranges::count(kCentipawnNames, name) > 0;
        if (std::ranges::count(kFenNames, name) > 0) {
            heading.fen = column;
        } else if (is_centipawns || name == "score") {
            heading.score = column;
            heading.has_centipawns = is_centipawns;
        } else if (std::ranges::count(kResultNames, name) > 0) {
            heading.result = column;
        } else if (name == "mate") {
            heading.mate = column;
        }
        heading.lists_variations = heading.lists_variations || name == "line";
    }
    if (!heading.fen) {
        return false;
    }
    if (!heading.score && !heading.result) {
        throw Error("the heading names no column score, evaluation, cp or result: {}", quote(line));
    }
    heading.has_centipawns = heading.has_centipawns || !heading.result;
    heading_ = heading;
    return true;
}

std::optional<TextCells> TextSplitter::split_by_heading(std::string_view line) {
    const Heading& heading = *heading_;
    split_cells(line, heading.separator, cells_);
    while (cells_.size() > heading.columns && cells_.back().empty()) {
        cells_.pop_back();
    }
    if (cells_.size() > heading.columns) {
        throw Error("it has {} cells, and the heading {}: {}", cells_.size(), heading.columns, quote(line));
    }
    if (std::max({heading.fen, heading.score, heading.result}) >= cells_.size()) {
        throw UnfinishedLine("it is not of the form of the heading, since it has {} of its {} cells: {}",
                             cells_.size(), heading.columns, quote(line));
    }
    const auto cell = [&](std::optional<size_t> column) {
        return column && *column < cells_.size() ? cells_[*column] : "";
    };
    if (heading.lists_variations && std::exchange(fen_, cell(heading.fen)) == cell(heading.fen)) {
        return std::nullopt;
    }
    return TextCells{.form = heading.separator == '|' ? TextForm::bars : TextForm::separated,
                     .fen = cell(heading.fen),
                     .score = cell(heading.score),
                     .mate = cell(heading.mate),
                     .result = cell(heading.result),
                     .has_centipawns = heading.has_centipawns};
}

TextCells TextSplitter::split_at(char separator, std::string_view line) {
    split_cells(line, separator, cells_);
    while (cells_.size() > 2 && cells_.back().empty()) {
        cells_.pop_back();
    }
    columns_ = columns_ == 0 ? std::clamp<size_t>(cells_.size(), 2, 3) : columns_;
    if (cells_.size() != columns_) {
        const std::string cause = fmt::format("it is not of the form {}, since it has {} cells: {}",
                                              columns_ == 3 ? "FEN | score | result" : "of the lines before",
                                              cells_.size(), quote(line));
        if (cells_.size() < columns_) {
            throw UnfinishedLine("{}", cause);
        }
        throw Error("{}", cause);
    }
    const bool has_both = columns_ == 3;
    return {.form = separator == '|' ? TextForm::bars : TextForm::separated,
            .fen = cells_[0],
            .score = has_both ? cells_[1] : "",
            .mate = "",
            .result = has_both ? cells_[2] : "",
            .lone = has_both ? "" : cells_[1],
            .is_as_c_chess_cli = has_both && separator == ',' && line.find(", ") == kNotFound};
}

TextCells TextSplitter::split_json(std::string_view line) {
    const nlohmann::json record = parse_json(line);
    if (record.is_discarded()) {
        throw UnfinishedLine("it is not JSON: {}", quote(line));
    }
    try {
        const nlohmann::json& analysis =
            record.contains("evals") ? best_analysis(record.at("evals")) : record;
        fen_ = record.at("fen").get<std::string>();
        score_ = json_cell(analysis, kCentipawnNames);
        score_ = score_.empty() ? json_cell(analysis, std::array<std::string_view, 1>{"score"}) : score_;
        mate_ = json_cell(analysis, std::array<std::string_view, 1>{"mate"});
        result_ = json_cell(record, kResultNames);
    } catch (const nlohmann::json::exception&) {
        throw Error("it has no fen, or its evals have no pvs: {}", quote(line));
    }
    return {.form = TextForm::json,
            .fen = fen_,
            .score = score_,
            .mate = mate_,
            .result = result_,
            .has_centipawns = true};
}

}  // namespace plyline::data
