#include "data/filter_settings.h"

#include <fmt/ranges.h>

namespace plyline::data {
namespace {

std::string describe_ply_curve(const PlyCurve& curve) {
    const std::string name = fmt::format("soft early ply {}", curve.end);
    return curve == PlyCurve{.end = curve.end}
               ? name
               : fmt::format("{} through {} at {}", name, curve.chances, curve.plies);
}

std::string describe_piece_curve(const std::optional<PieceCurve>& curve) {
    if (!curve) {
        return "piece count";
    }
    return *curve == kUsualPieceCurve ? "piece curve" : fmt::format("piece curve {}", *curve);
}

std::string describe_material_model(const MaterialModel& model) {
    return model == MaterialModel()
               ? "WDL by material"
               : fmt::format("WDL by material {} to {} over {} with {} and {} times {}", model.least_material,
                             model.most_material, model.material_unit, model.midpoint, model.spread,
                             model.spread_factor);
}

}  // namespace

std::string FilterSettings::describe() const {
    std::vector<std::string> names;
    const auto add_if = [&](bool is_on, std::string name) {
        if (is_on) {
            names.push_back(std::move(name));
        }
    };
    add_if(skips_placeholder_zeros, "placeholder zero");
    add_if(early_ply >= 0, fmt::format("early ply {}", early_ply));
    add_if(max_score.has_value(), fmt::format("score over {}", max_score.value_or(0)));
    add_if(min_pieces > 0, fmt::format("under {} pieces", min_pieces));
    add_if(random_skipping > 0, fmt::format("random {}", random_skipping));
    add_if(skips_checks, "check");
    add_if(skips_captures, "capture");
    add_if(skips_promotions, "promotion or en passant");
    add_if(see_threshold.has_value(), fmt::format("unless SEE is below {}", see_threshold.value_or(0)));
    add_if(skips_castling, "castling");
    add_if(skips_by_wld, "WLD");
    add_if(material_model.has_value(), describe_material_model(material_model.value_or(MaterialModel())));
    add_if(max_score_error.has_value(), fmt::format("score wrong by over {}", max_score_error.value_or(0)));
    add_if(least_imbalance > 0, fmt::format("simple eval {}", least_imbalance));
    add_if(ply_curve.end > 0, describe_ply_curve(ply_curve));
    add_if(piece_count_drops != ByPieceCount(), fmt::format("by pieces {}", piece_count_drops));
    add_if(evens_piece_counts, describe_piece_curve(piece_curve));
    return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

FilterSettings FilterSettings::limited_to(Detail detail) const {
    FilterSettings limited = *this;
    if (detail != Detail::moves) {
        limited.skips_captures = false;
        limited.skips_promotions = false;
        limited.see_threshold.reset();
        limited.skips_castling = false;
        // It judges by the entry before, and these formats are usually shuffled.
        limited.skips_placeholder_zeros = false;
    }
    if (detail == Detail::boards) {
        limited.early_ply = -1;
        limited.skips_by_wld = false;
        limited.ply_curve = {};
    }
    return limited;
}

FilterRecipe stockfish_2022_filters() {
    const FilterSettings settings = {.random_skipping = 3,
                                     .skips_checks = true,
                                     .skips_captures = true,
                                     .skips_by_wld = true,
                                     .evens_piece_counts = true};
    return {settings, settings};
}

FilterRecipe stockfish_2026_filters() {
    const FilterSettings settings = {.skips_checks = true,
                                     .skips_captures = true,
                                     .skips_by_wld = true,
                                     .skips_placeholder_zeros = true,
                                     .evens_piece_counts = true,
                                     .piece_curve = kUsualPieceCurve,
                                     .ply_curve = {.end = 20}};
    return {settings, settings};
}

FilterRecipe viriformat_filters() {
    return {.with_games = {.early_ply = 15,
                           .max_score = 31'338,
                           .min_pieces = 4,
                           .skips_checks = true,
                           .skips_captures = true,
                           .skips_promotions = true}};
}

FilterRecipe bullet_filters() {
    return {.with_games = {.early_ply = 15,
                           .max_score = 10'000,
                           .skips_checks = true,
                           .skips_captures = true,
                           .skips_promotions = true,
                           .skips_castling = true}};
}

std::string describe_missing_filters(std::string_view format, Detail detail) {
    return fmt::format("{} has no moves{}, so the filters that need them are left out", format,
                       detail == Detail::boards ? " or plies" : "");
}

}  // namespace plyline::data
