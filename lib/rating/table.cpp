#include "rating/table.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/ranges.h>

#include "core/error.h"
#include "rating/model.h"
#include "rating/report_text.h"

namespace plyline::rating {
namespace {

// A spreadsheet would run a cell that starts like a formula, so an apostrophe goes before it.
std::string csv_text(std::string_view name, size_t width = 0) {
    std::string text = printable(name);
    if (text.find_first_of("=+-@") == 0) {
        text.insert(0, "'");
    }
    std::string cell = "\"" + std::string(width - std::min(width, text.size()), ' ');
    for (const char letter : text) {
        cell.append(letter == '"' ? 2 : 1, letter);
    }
    return cell + "\"";
}

double opponents_error(const Standing& row, const Ranking& ranking) {
    double sum = 0;
    for (const Meeting& meeting : row.meetings) {
        sum += static_cast<double>(meeting.record.games()) * ranking.errors[meeting.opponent];
    }
    return sum / static_cast<double>(row.record.games());
}

// How many opponents, met equally often, would give as varied a schedule.
double opponents_diversity(const Standing& row) {
    double entropy = 0;
    for (const Meeting& meeting : row.meetings) {
        const double share =
            static_cast<double>(meeting.record.games()) / static_cast<double>(row.record.games());
        entropy -= share * std::log(share);
    }
    return std::exp(entropy);
}

class Cells {
public:
    Cells(const Standings& standings, const TableLayout& layout, bool is_csv)
        : ranking_(standings.ranking), layout_(layout), rows_(standings.shown()), is_csv_(is_csv) {}

    const std::vector<const Standing*>& rows() const { return rows_; }

    std::string cell(size_t index, Column column) const {
        const Standing& row = *rows_[index];
        const Record& record = row.record;
        switch (column) {
            case Column::rating:
                return rating(ranking_.ratings[row.player]);
            case Column::error:
                return ranking_.error(row.player) ? rating(*ranking_.error(row.player)) : missing("----");
            case Column::points:
                return fixed(record.points(), is_csv_ ? 2 : 1);
            case Column::played:
                return std::to_string(record.games());
            case Column::percent:
                return fixed(record.percent(), is_csv_ ? 2 : layout_.percent_decimals);
            case Column::superiority:
                return ranking_.has_errors() && index + 1 < rows_.size()
                           ? fixed(ranking_.superiority(row.player, rows_[index + 1]->player), 0)
                           : missing("---");
            case Column::wins:
                return std::to_string(record.wins);
            case Column::draws:
                return std::to_string(record.draws);
            case Column::losses:
                return std::to_string(record.losses);
            case Column::draw_percent:
                return fixed(record.draw_percent(), is_csv_ ? 1 : layout_.percent_decimals);
            case Column::opponents_rating:
                return fixed(row.opponents_rating, layout_.rating_decimals);
            case Column::opponents_error:
                return ranking_.has_errors() ? rating(opponents_error(row, ranking_)) : missing("----");
            case Column::opponents:
                return std::to_string(row.meetings.size());
            case Column::opponents_diversity:
                return fixed(opponents_diversity(row), 1);
            case Column::player:
                break;
        }
        return {};
    }

private:
    std::string missing(const char* dashes) const { return is_csv_ ? "\"-\"" : dashes; }

    // The text rounds halves up.
    std::string rating(double value) const {
        const double steps = std::pow(10.0, layout_.rating_decimals);
        return fixed(is_csv_ ? value : std::floor(value * steps + 0.5) / steps, layout_.rating_decimals);
    }

    const Ranking& ranking_;
    const TableLayout& layout_;
    std::vector<const Standing*> rows_;
    bool is_csv_;
};

// The heading's and then each row's start. Widths count bytes.
std::vector<std::string> name_column(const Standings& standings, const std::string& heading) {
    constexpr size_t kNarrowest = 6;
    constexpr size_t kWidest = 50;
    size_t width = kNarrowest;
    for (const std::string& name : standings.results.names) {
        width = std::min(std::max(width, name.size()), kWidest);
    }
    std::vector<std::string> lines = {fmt::format("   # {}    :", padded(heading, width))};
    for (const Standing* row : standings.shown()) {
        const char marker = bound_mark(standings.ranking.bounds[row->player]);
        lines.push_back(fmt::format("{:>4} {} {} :", row->is_older ? "" : std::to_string(row->rank),
                                    padded(standings.name(*row), width + 1), marker));
    }
    return lines;
}

std::string table_footer(const Ranking& ranking) {
    const auto margin = [&](double deviation) {
        return ranking.has_errors() ? " +/- " + fixed(deviation, 2) : "";
    };
    return fmt::format("\nWhite advantage = {}{}\nDraw rate (equal opponents) = {} %{}\n\n",
                       fixed(ranking.advantage, 2), margin(ranking.advantage_deviation),
                       fixed(100 * ranking.draw_rate, 2), margin(100 * ranking.draw_rate_deviation));
}

// `cell` gives the text after a comma, or nothing to end the row.
template <typename Cell>
std::string format_matrix(const Standings& standings, const Cell& cell) {
    constexpr size_t kNameWidth = 21;
    const std::vector<Standing>& rows = standings.rows;
    std::string text = R"("N","NAME")";
    for (size_t column = 0; column < rows.size(); ++column) {
        text += fmt::format(",{}", column);
    }
    for (size_t row = 0; row < rows.size(); ++row) {
        text += fmt::format("\n{},{}", row, csv_text(standings.name(rows[row]), kNameWidth));
        for (size_t column = 0; column < rows.size(); ++column) {
            const std::optional<std::string> value = cell(rows[row].player, rows[column].player);
            if (!value) {
                break;
            }
            text += "," + *value;
        }
    }
    return text + "\n";
}

}  // namespace

std::vector<ColumnStyle> default_column_styles() {
    return {{"PLAYER", 0}, {"RATING", 6}, {"ERROR", 6},  {"POINTS", 7}, {"PLAYED", 7},
            {"(%)", 5},    {"CFS(%)", 7}, {"W", 4},      {"D", 4},      {"L", 4},
            {"D(%)", 5},   {"OppAvg", 7}, {"OppErr", 7}, {"OppN", 5},   {"OppDiv", 7}};
}

void restyle_columns(std::vector<ColumnStyle>& styles, const std::vector<NameRow>& rows) {
    constexpr double kWidest = 200;
    for (const NameRow& row : rows) {
        const double column = row.number(0);
        const double width = row.number(1);
        if (column < 0 || column >= static_cast<double>(styles.size()) || width < 0 || width > kWidest) {
            throw Error("{}: a column is 0 to {} and a width 0 to {}", row.where, styles.size() - 1, kWidest);
        }
        styles[static_cast<size_t>(column)] = {printable(row.cells[2]), static_cast<size_t>(width)};
    }
}

std::string format_table(const Standings& standings, const TableLayout& layout) {
    const Cells cells(standings, layout, false);
    std::vector<std::string> lines = name_column(standings, layout.styles.front().heading);
    for (const Column column : layout.columns) {
        if (column == Column::error && !standings.ranking.has_errors()) {
            continue;
        }
        const ColumnStyle& style = layout.styles[static_cast<size_t>(column)];
        std::vector<std::string> texts = {style.heading};
        size_t width = std::max(style.least_width, style.heading.size() + 1);
        for (size_t index = 0; index < cells.rows().size(); ++index) {
            texts.push_back(cells.cell(index, column));
            width = std::max(width, texts.back().size() + 1);
        }
        for (size_t index = 0; index < lines.size(); ++index) {
            lines[index].append(1 + width - texts[index].size(), ' ').append(texts[index]);
        }
    }
    return fmt::format("\n{}\n{}", fmt::join(lines, "\n"), table_footer(standings.ranking));
}

std::string format_csv(const Standings& standings, const TableLayout& layout) {
    const Cells cells(standings, layout, true);
    std::string text = "\"#\"," + csv_text(layout.styles.front().heading);
    for (const Column column : layout.columns) {
        text += "," + csv_text(layout.styles[static_cast<size_t>(column)].heading);
    }
    for (size_t index = 0; index < cells.rows().size(); ++index) {
        const Standing& row = *cells.rows()[index];
        text += fmt::format("\n{},{}", row.rank, csv_text(standings.name(row)));
        for (const Column column : layout.columns) {
            text += "," + cells.cell(index, column);
        }
    }
    return text + "\n";
}

std::string format_error_matrix(const Standings& standings) {
    const Ranking& ranking = standings.ranking;
    return format_matrix(standings, [&](Player one, Player other) -> std::optional<std::string> {
        if (one == other) {
            return std::nullopt;
        }
        return fixed(ranking.deviations_per_error * ranking.deviation_between(one, other), 1);
    });
}

std::string format_superiority_matrix(const Standings& standings) {
    return format_matrix(standings, [&](Player one, Player other) {
        return one == other ? std::string() : fixed(standings.ranking.superiority(one, other), 1);
    });
}

std::string format_expectancy_table(double points_per_logit) {
    constexpr int kRows = 10;
    std::string text;
    for (int percent = 50; percent < 100; percent += kRows) {
        text += " p%  Rtng   ";
    }
    const std::string rule = std::string(text.size() - 2, '-') + "\n";
    text = "\n  p%: Performance expected (%)\nRtng: Rating difference\n\n" + text + "\n" + rule;
    for (int row = 0; row < kRows; ++row) {
        for (int percent = 50 + row; percent < 100; percent += kRows) {
            text += fmt::format("{:3}{:6.1f}   ", percent, points_per_logit * logit(percent / 100.0));
        }
        text += "\n";
    }
    return text + rule + "\n";
}

}  // namespace plyline::rating
