// Turns the cells of a text set's lines into entries.
#pragma once

#include <optional>
#include <string_view>

#include "data/entry.h"
#include "data/format.h"
#include "data/text_cells.h"

namespace plyline::data {

// What no single line says, but a file's first lines do together.
struct TextConventions {
    bool is_lone_cell_a_result = false;
    bool counts_half_points = false;  // c-chess-cli's results: 0, 1 and 2.
    bool has_signed_results = false;  // -1, 0 and 1.
    // Without these, the custom of the line's form holds.
    std::optional<ScoreSide> score_side;
    std::optional<ScoreSide> result_side;
    double pawn_score = 100;  // For the forms that are in centipawns.
};

// 1.0, 0.5 or 0.0 in any spelling, as 1, 0 or -1.
std::optional<int> parse_text_result(std::string_view text);

// -1, 0 or 1 in any spelling.
std::optional<int> parse_signed_result(std::string_view text);

ScoreSide customary_score_side(const TextCells& cells, const TextConventions& conventions);
ScoreSide customary_result_side(const TextConventions& conventions);
bool is_in_centipawns(const TextCells& cells, const TextConventions& conventions);

// These throw Error with the bare cause. The second fills in the rest of an entry that has its position.
void read_text_position(const TextCells& cells, chess::Position& position);
void read_text_labels(const TextCells& cells, const TextConventions& conventions, Entry& entry);

}  // namespace plyline::data
