// A table that fits a given width, by dropping its least needed columns and then shortening names.
#pragma once

#include <string>
#include <vector>

#include <ftxui/dom/elements.hpp>

namespace plyline::monitor {

struct GridColumn {
    enum class Kind { name, word, number, bar };

    std::string heading;
    Kind kind = Kind::number;
    int drop_order = 0;  // The highest goes first, and 0 never.
};

struct GridCell {
    std::string text;  // Anyone's: it is made safe.
    ftxui::Decorator style = ftxui::nothing;
    double share = 0;  // Of a bar.
};

using GridRow = std::vector<GridCell>;

// The heading and then each row. Spare width goes to the bar, or else to the first name.
ftxui::Elements grid_lines(const std::vector<GridColumn>& columns, const std::vector<GridRow>& rows,
                           int width);

// Anyone's text, safe for a terminal, and cut in the middle if it is wider than `width` cells.
std::string fitted(std::string_view text, int width);

ftxui::Element bar(double share, int width, const ftxui::Decorator& style);

}  // namespace plyline::monitor
