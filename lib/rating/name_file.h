// The small files that list players: anchors, aliases, and those to include or exclude.
#pragma once

#include <string>
#include <vector>

namespace plyline::rating {

struct NameRow {
    std::vector<std::string> cells;  // Without their quotes. Never empty.
    std::string where;               // "FILE: line N".
    bool has_semicolons = false;     // Then "3.200" may mean 3200.

    // Throws Error unless that cell is a number.
    double number(size_t cell) const;
};

// Rows of cells, as typed or as a spreadsheet saves them: commas, semicolons or tabs, quotes optional.
// `layout` shows a row, as in "name,rating". If given, each row must have that many cells.
std::vector<NameRow> read_rows(const std::string& path, std::string_view layout = "");

// One name a row, which may hold commas without being quoted.
std::vector<NameRow> read_names(const std::string& path);

}  // namespace plyline::rating
