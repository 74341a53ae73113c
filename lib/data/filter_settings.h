// Which positions are left out of training, and the recipes of other trainers.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "data/entry.h"

namespace plyline::data {

// Indexed by the number of pieces, kings included.
using ByPieceCount = std::array<double, 33>;

// The chance of keeping a ply: straight lines through these points, and on to 1 at the ply `end`.
struct PlyCurve {
    int end = 0;  // 0 for no filter.
    std::array<double, 4> plies = {0, 6, 10, 18};
    std::array<double, 4> chances = {0.1, 0.15, 0.25, 0.75};

    bool operator==(const PlyCurve&) const = default;
};

// The wanted frequencies of 0, 8, 16, 24 and 32 pieces, which a cubic curve joins. Where the curve is below
// 0, none are wanted.
using PieceCurve = std::array<double, 5>;
inline constexpr PieceCurve kUsualPieceCurve = {0, 0.4, 1, 1, 0.75};

// viriformat's model of the result. The score that wins half the time, and the spread about it, are cubics
// in the material over `material_unit`, highest power first.
struct MaterialModel {
    std::array<double, 4> midpoint = {6.87155862, -39.65226391, 90.68460352, 170.66996364};
    std::array<double, 4> spread = {-7.19890710, 56.13947185, -139.91091183, 182.81007427};
    double least_material = 17;
    double most_material = 78;
    double material_unit = 58;
    double spread_factor = 1.5;

    bool operator==(const MaterialModel&) const = default;
};

// As constructed, nothing is dropped but entries with no score.
struct FilterSettings {
    int early_ply = -1;  // Drops plies up to this one.
    std::optional<int> max_score;
    int min_pieces = 0;
    double random_skipping = 0;  // Drops so many for each that it keeps.
    bool skips_checks = false;
    bool skips_captures = false;
    bool skips_promotions = false;  // And captures en passant.
    bool skips_castling = false;
    bool skips_by_wld = false;
    bool skips_placeholder_zeros = false;
    bool evens_piece_counts = false;
    std::optional<PieceCurve> piece_curve;  // Without one, the piece counts aim at a parabola.
    PlyCurve ply_curve;
    int least_imbalance = 0;             // Of material, in Stockfish's units.
    std::optional<int> max_score_error;  // How far a score may lie on the wrong side of its result.
    std::optional<MaterialModel> material_model;
    ByPieceCount piece_count_drops = {};  // Fixed chances.
    // The capture and promotion filters spare a move whose static exchange wins fewer centipawns.
    std::optional<int> see_threshold;

    // "random 3, check, WLD", or "none". It tells any two settings apart.
    std::string describe() const;

    // Only what records of this detail allow.
    FilterSettings limited_to(Detail detail) const;

    bool operator==(const FilterSettings&) const = default;
};

// A stream's settings for formats that have moves, and for those that do not.
struct FilterRecipe {
    FilterSettings with_games;
    FilterSettings without_games;

    const FilterSettings& asked_of(Detail detail) const {
        return detail == Detail::moves ? with_games : without_games;
    }
    FilterSettings possible_for(Detail detail) const { return asked_of(detail).limited_to(detail); }
};

// nnue-pytorch's, as they were when it trained Stockfish 15.1's net, and as they are in 2026.
FilterRecipe stockfish_2022_filters();
FilterRecipe stockfish_2026_filters();

// viriformat's default, and bullet's example for Stockfish's data. Formats without moves are filtered as
// they are written, and so not in training.
FilterRecipe viriformat_filters();
FilterRecipe bullet_filters();

// For a warning: what the records lack, so that some filters are left out.
std::string describe_missing_filters(std::string_view format, Detail detail);

}  // namespace plyline::data
