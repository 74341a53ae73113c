// The rating list and the matrices, as text and CSV. Scripts parse these, so the layouts are Ordo's.
#pragma once

#include <string>
#include <vector>

#include "rating/name_file.h"
#include "rating/standings.h"

namespace plyline::rating {

// Users choose them by these numbers.
enum class Column {
    player,
    rating,
    error,
    points,
    played,
    percent,
    superiority,
    wins,
    draws,
    losses,
    draw_percent,
    opponents_rating,
    opponents_error,
    opponents,
    opponents_diversity
};

struct ColumnStyle {
    std::string heading;
    size_t least_width;
};

// By column.
std::vector<ColumnStyle> default_column_styles();

// Applies rows of column,width,heading.
void restyle_columns(std::vector<ColumnStyle>& styles, const std::vector<NameRow>& rows);

struct TableLayout {
    std::vector<Column> columns;  // Those after the rank and the name, which always come first.
    std::vector<ColumnStyle> styles = default_column_styles();
    int rating_decimals = 1;
    int percent_decimals = 0;
};

std::string format_table(const Standings& standings, const TableLayout& layout);
std::string format_csv(const Standings& standings, const TableLayout& layout);

// These two need errors.
std::string format_error_matrix(const Standings& standings);
std::string format_superiority_matrix(const Standings& standings);

// The rating difference for each score from 50% to 99%.
std::string format_expectancy_table(double points_per_logit);

}  // namespace plyline::rating
