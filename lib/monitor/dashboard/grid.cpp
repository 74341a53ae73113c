#include "monitor/dashboard/grid.h"

#include <algorithm>
#include <cmath>

#include <ftxui/screen/string.hpp>

#include "core/utf8.h"

namespace plyline::monitor {
namespace {

using Kind = GridColumn::Kind;

constexpr int kNarrowestBar = 6;
constexpr int kNarrowestName = 8;
constexpr int kWidestName = 32;

// A dropped column has the width 0.
struct GridLayout {
    std::vector<int> widths;
    int gap = 1;

    int total() const {
        int sum = -gap;
        for (const int width : widths) {
            sum += width > 0 ? width + gap : 0;
        }
        return sum;
    }
};

std::vector<int> natural_widths(const std::vector<GridColumn>& columns, const std::vector<GridRow>& rows) {
    std::vector<int> widths;
    for (size_t column = 0; column < columns.size(); ++column) {
        int width =
            columns[column].kind == Kind::bar ? kNarrowestBar : ftxui::string_width(columns[column].heading);
        for (const GridRow& row : rows) {
            width = std::max(width, ftxui::string_width(displayable(row[column].text)));
        }
        widths.push_back(std::min(width, kWidestName));
    }
    return widths;
}

GridLayout lay_out_grid(const std::vector<GridColumn>& columns, const std::vector<GridRow>& rows, int width) {
    GridLayout layout = {.widths = natural_widths(columns, rows), .gap = 2};
    if (layout.total() > width) {
        layout.gap = 1;
    }
    const int last_order = std::ranges::max(columns, {}, &GridColumn::drop_order).drop_order;
    for (int order = last_order; order > 0 && layout.total() > width; --order) {
        for (size_t column = 0; column < columns.size(); ++column) {
            layout.widths[column] = columns[column].drop_order == order ? 0 : layout.widths[column];
        }
    }
    for (const Kind kind : {Kind::bar, Kind::name}) {
        const auto column = std::ranges::find(columns, kind, &GridColumn::kind);
        if (column != columns.end() && layout.widths[column - columns.begin()] > 0) {
            int& own = layout.widths[column - columns.begin()];
            own = std::max(own + width - layout.total(), std::min(own, kNarrowestName));
        }
    }
    return layout;
}

ftxui::Element grid_line(const std::vector<GridColumn>& columns, const GridLayout& layout, const GridRow& row,
                         bool is_heading) {
    using namespace ftxui;
    Elements cells;
    for (size_t column = 0; column < columns.size(); ++column) {
        const int width = layout.widths[column];
        const GridCell& cell = row[column];
        if (width == 0) {
            continue;
        }
        if (!cells.empty()) {
            cells.push_back(text(std::string(layout.gap, ' ')));
        }
        const std::string content = fitted(cell.text, width);
        const std::string padding(std::max(0, width - string_width(content)), ' ');
        if (columns[column].kind == Kind::bar && !is_heading) {
            cells.push_back(bar(cell.share, width, cell.style));
        } else {
            cells.push_back(
                text(columns[column].kind == Kind::number ? padding + content : content + padding) |
                cell.style);
        }
    }
    return hbox(std::move(cells));
}

}  // namespace

ftxui::Elements grid_lines(const std::vector<GridColumn>& columns, const std::vector<GridRow>& rows,
                           int width) {
    const GridLayout layout = lay_out_grid(columns, rows, width);
    GridRow headings;
    for (const GridColumn& column : columns) {
        headings.push_back({column.heading, ftxui::dim});
    }
    ftxui::Elements lines = {grid_line(columns, layout, headings, true)};
    for (const GridRow& row : rows) {
        lines.push_back(grid_line(columns, layout, row, false));
    }
    return lines;
}

std::string fitted(std::string_view text, int width) {
    std::string safe = displayable(text);
    if (ftxui::string_width(safe) <= width) {
        return safe;
    }
    // There is one entry for each cell: a wide character is followed by an empty one.
    const std::vector<std::string> cells = ftxui::Utf8ToGlyphs(safe);
    const size_t room = std::min<size_t>(std::max(width - 1, 0), cells.size());
    size_t head = room / 2;
    head -= head > 0 && cells[head].empty() ? 1 : 0;
    std::string cut;
    for (size_t cell = 0; cell < cells.size(); ++cell) {
        if (cell == head) {
            cut += "…";
        }
        if (cell < head || cell >= cells.size() - (room - head)) {
            cut += cells[cell];
        }
    }
    return cut;
}

ftxui::Element bar(double share, int width, const ftxui::Decorator& style) {
    const auto filled = static_cast<int>(std::floor(std::clamp(share, 0.0, 1.0) * width));
    std::string done;
    std::string left;
    for (int cell = 0; cell < width; ++cell) {
        (cell < filled ? done : left) += cell < filled ? "━" : "─";
    }
    return ftxui::hbox({ftxui::text(done) | style, ftxui::text(left) | ftxui::dim});
}

}  // namespace plyline::monitor
