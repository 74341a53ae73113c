#include "rating/name_file.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::rating {
namespace {

// Removes a quoted cell from the front of `text`. A doubled quote stands for one.
std::optional<std::string> take_quoted_cell(std::string_view& text, const LineReader& lines) {
    const bool is_curly = text.starts_with("\u201C");
    if (!is_curly && !text.starts_with('"')) {
        return std::nullopt;
    }
    const std::string_view closing = is_curly ? "\u201D" : "\"";
    std::string cell;
    while (true) {
        text.remove_prefix(closing.size());
        const size_t end = text.find(closing);
        if (end == std::string_view::npos) {
            throw Error("{}: a quote is never closed", lines.where());
        }
        cell += text.substr(0, end);
        text.remove_prefix(end + closing.size());
        if (!text.starts_with(closing)) {
            return std::string(trim(cell));
        }
        cell += closing;
    }
}

// The first of tab, semicolon and comma, in that order, that stands outside quotes. Beside a comma a tab only
// lines the cells up.
char find_separator(std::string_view line) {
    std::string outside;
    bool is_quoted = false;
    for (const char letter : line) {
        is_quoted = is_quoted != (letter == '"');
        outside += is_quoted ? '"' : letter;
    }
    for (const std::string_view piece : split(outside, ',')) {
        if (trim(piece).find('\t') != std::string_view::npos) {
            return '\t';
        }
    }
    return outside.find(';') != std::string::npos ? ';' : ',';
}

std::vector<std::string> split_cells(std::string_view line, char separator, const LineReader& lines) {
    std::vector<std::string> cells;
    while (!(line = trim(line)).empty()) {
        const std::optional<std::string> quoted = take_quoted_cell(line, lines);
        const size_t end = std::min(line.find(separator), line.size());
        const std::string_view bare = trim(line.substr(0, end));
        if (quoted && !bare.empty()) {
            throw Error("{}: {} follows a closing quote; is a comma missing?", lines.where(), quote(bare));
        }
        cells.push_back(quoted.value_or(std::string(bare)));
        line.remove_prefix(std::min(end + 1, line.size()));
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

std::vector<NameRow> read_name_file(const std::string& path, bool has_cells) {
    LineReader lines(path);
    std::vector<NameRow> rows;
    while (const std::optional<std::string_view> line = lines.next()) {
        const std::string_view text = trim(*line);
        if (text.size() == 5 && text.starts_with("sep=")) {  // A spreadsheet's note of its separator.
            continue;
        }
        const bool is_bare_name = !has_cells && !text.starts_with('"');
        std::vector<std::string> cells = split_cells(text, is_bare_name ? '\n' : find_separator(text), lines);
        if (!cells.empty()) {
            rows.push_back({std::move(cells), lines.where(), find_separator(text) == ';'});
        }
    }
    return rows;
}

}  // namespace

double NameRow::number(size_t cell) const {
    const std::optional<double> value = parse_real(cells[cell]);
    if (!value) {
        throw Error("{}: {} is not a number such as 2300.5; the file takes no heading", where,
                    quote(cells[cell]));
    }
    const size_t point = cells[cell].find('.');
    if (has_semicolons && point != std::string::npos && cells[cell].size() - point == 4 &&
        std::abs(*value) < 1000) {
        throw Error("{}: the point in {} may mark thousands; drop it, or separate the cells by commas", where,
                    quote(cells[cell]));
    }
    return *value;
}

std::vector<NameRow> read_rows(const std::string& path, std::string_view layout) {
    std::vector<NameRow> rows = read_name_file(path, true);
    const size_t wanted = split(layout, ',').size();
    for (const NameRow& row : rows) {
        if (!layout.empty() && row.cells.size() != wanted) {
            throw Error("{}: a row needs {} cells, {}, and this one has {}", row.where, wanted, layout,
                        row.cells.size());
        }
    }
    if (!layout.empty() && rows.empty()) {
        throw Error("{}: no rows of {}", path, layout);
    }
    return rows;
}

std::vector<NameRow> read_names(const std::string& path) {
    std::vector<NameRow> rows = read_name_file(path, false);
    for (const NameRow& row : rows) {
        if (row.cells.size() > 1) {
            throw Error("{}: a row takes one name, and this one has {}", row.where, row.cells.size());
        }
    }
    return rows;
}

}  // namespace plyline::rating
