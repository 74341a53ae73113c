#include "data/filter_settings.h"

#include <fmt/ranges.h>

namespace plyline::data {
namespace {

// A switch that has a --no- form too, which wins.
bool read_filter_switch(const Options& options, const std::string& name, bool otherwise) {
    return !options.is_on("no-" + name) && options.boolean(name).value_or(otherwise);
}

FilterSettings read_filter_settings(const Options& options, FilterSettings settings) {
    constexpr int kLargestScore = 32768;
    if (options.is_on("no-filters")) {
        settings = {};
    }
    settings.early_ply =
        static_cast<int>(options.integer("early-fen-skipping", -1, UINT16_MAX).value_or(settings.early_ply));
    if (const auto limit = options.integer("max-score", -1, kLargestScore)) {
        settings.max_score = *limit < 0 ? std::nullopt : std::optional(static_cast<int>(*limit));
    }
    settings.random_skipping = options.real("random-fen-skipping", 0).value_or(settings.random_skipping);
    settings.skips_checks = read_filter_switch(options, "smart-fen-skipping", settings.skips_checks);
    settings.skips_captures = settings.skips_checks;
    settings.skips_special_moves =
        read_filter_switch(options, "special-move-skipping", settings.skips_special_moves);
    settings.skips_by_wld = read_filter_switch(options, "wld-fen-skipping", settings.skips_by_wld);
    settings.evens_piece_counts =
        read_filter_switch(options, "piece-count-skipping", settings.evens_piece_counts);
    return settings;
}

}  // namespace

std::string FilterSettings::describe() const {
    std::vector<std::string> names;
    const auto add_if = [&](bool is_on, std::string name) {
        if (is_on) {
            names.push_back(std::move(name));
        }
    };
    add_if(early_ply >= 0, fmt::format("early ply {}", early_ply));
    add_if(max_score.has_value(), fmt::format("score over {}", max_score.value_or(0)));
    add_if(random_skipping > 0, fmt::format("random {}", random_skipping));
    add_if(skips_checks, "check");
    add_if(skips_captures, "capture");
    add_if(skips_special_moves, "special move");
    add_if(skips_by_wld, "WLD");
    add_if(evens_piece_counts, "piece count");
    return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

FilterSettings FilterSettings::without_games() const {
    return {.max_score = max_score,
            .random_skipping = random_skipping,
            .skips_checks = skips_checks,
            .evens_piece_counts = evens_piece_counts};
}

FilterRecipe stockfish_filters() {
    const FilterSettings settings = {.random_skipping = 3,
                                     .skips_checks = true,
                                     .skips_captures = true,
                                     .skips_by_wld = true,
                                     .evens_piece_counts = true};
    return {settings, settings};
}

FilterRecipe bullet_filters() {
    return {.with_games = {.early_ply = 15,
                           .max_score = 10'000,
                           .skips_checks = true,
                           .skips_captures = true,
                           .skips_special_moves = true}};
}

std::vector<Flag> filter_flags() {
    return {
        {"no-filters", "", "Switch off every filter that no other flag asks for."},
        {"smart-fen-skipping",
         "",
         "Drop positions in check or whose move captures (the default).",
         {"filtered"}},
        {"no-smart-fen-skipping", "", "Keep them.", {"no-filtered"}},
        {"wld-fen-skipping",
         "",
         "Keep a position as often as its score predicts its result (sf nets).",
         {"wld-filtered"}},
        {"no-wld-fen-skipping", "", "Keep it whatever the result.", {"no-wld-filtered"}},
        {"piece-count-skipping", "", "Thin out the commonest numbers of pieces (sf nets)."},
        {"no-piece-count-skipping", "", "Leave them as they are."},
        {"special-move-skipping", "",
         "Drop positions whose move castles, promotes or takes en passant (chess768)."},
        {"no-special-move-skipping", "", "Keep them."},
        {"random-fen-skipping", "N", "Drop N positions at random for each one kept (sf nets 3, chess768 0)."},
        {"early-fen-skipping", "N", "Drop plies up to N; -1 for none (sf nets -1, chess768 15)."},
        {"max-score", "N", "Drop scores larger than N in size; -1 for none (sf nets -1, chess768 10000)."},
    };
}

FilterRecipe read_filter_flags(const Options& options, const FilterRecipe& defaults) {
    return {read_filter_settings(options, defaults.with_games),
            read_filter_settings(options, defaults.without_games)};
}

}  // namespace plyline::data
