#include "data/filter_flags.h"

#include <algorithm>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::data {
namespace {

constexpr int kLargestScoreSize = 32768;

// A switch that has a --no- form too, which wins.
bool read_filter_switch(const Options& options, const std::string& name, bool otherwise) {
    return !options.is_on("no-" + name) && options.boolean(name).value_or(otherwise);
}

void read_filter_integer(const Options& options, const std::string& name, int least, int most, int& value) {
    value = static_cast<int>(options.integer(name, least, most).value_or(value));
}

// -1 switches it off. `shift` turns a value into the largest size that is kept.
void read_score_limit(const Options& options, const std::string& name, int shift, std::optional<int>& limit) {
    if (const auto value = options.integer(name, -1, UINT32_MAX)) {
        limit = static_cast<int>(std::min<int64_t>(*value + shift, kLargestScoreSize));
        limit = *value < 0 ? std::nullopt : limit;
    }
}

// With commas between, and in brackets if copied from a filter file of viriformat's.
void read_filter_list(const Options& options, const std::string& name, std::span<double> values) {
    std::optional<std::string> text = options.text(name);
    if (!text) {
        return;
    }
    std::erase_if(*text, [](char letter) { return letter == '[' || letter == ']'; });
    const std::vector<std::string_view> words = split(*text, ',');
    for (size_t index = 0; index < values.size(); ++index) {
        const auto value = words.size() == values.size() ? parse_real(trim(words[index])) : std::nullopt;
        if (!value) {
            options.refuse(name, fmt::format("a list of {} numbers with commas between", values.size()));
        }
        values[index] = *value;
    }
}

void read_move_filters(const Options& options, FilterSettings& settings) {
    const auto read = [&](const std::string& name, std::initializer_list<bool*> switches) {
        for (bool* value : switches) {
            *value = read_filter_switch(options, name, *value);
        }
    };
    read("smart-fen-skipping", {&settings.skips_checks, &settings.skips_captures});
    read("special-move-skipping", {&settings.skips_promotions, &settings.skips_castling});
    read("filter-tactical", {&settings.skips_captures, &settings.skips_promotions});
    read("filter-check", {&settings.skips_checks});
    read("filter-castling", {&settings.skips_castling});
}

void read_exchange_filter(const Options& options, FilterSettings& settings) {
    constexpr int kLargestExchange = 2000;
    if (const auto threshold = options.integer("see-threshold", -kLargestExchange, kLargestExchange)) {
        settings.see_threshold = static_cast<int>(*threshold);
    }
    if (!read_filter_switch(options, "filter-see", settings.see_threshold.has_value())) {
        settings.see_threshold.reset();
        return;
    }
    settings.see_threshold = settings.see_threshold.value_or(0);
    settings.skips_captures = true;
    settings.skips_promotions = true;
}

void read_ply_filters(const Options& options, FilterSettings& settings) {
    read_filter_integer(options, "early-fen-skipping", -1, UINT16_MAX, settings.early_ply);
    if (const auto least = options.integer("min-ply", 0, UINT16_MAX)) {
        settings.early_ply = static_cast<int>(*least) - 1;
    }
    PlyCurve& curve = settings.ply_curve;
    read_filter_integer(options, "soft-early-fen-skipping", -1, UINT16_MAX, curve.end);
    for (size_t point = 0; point < curve.plies.size(); ++point) {
        curve.plies[point] =
            options.real(fmt::format("ply-x{}", point + 1), 0, UINT16_MAX).value_or(curve.plies[point]);
        curve.chances[point] =
            options.real(fmt::format("ply-y{}", point + 1), 0, 1).value_or(curve.chances[point]);
    }
    if (!std::ranges::is_sorted(curve.plies)) {
        throw UsageError("--ply-x1 to --ply-x4 must not fall");
    }
    if (curve.end <= 0) {
        curve = {};
    }
}

void read_piece_filters(const Options& options, FilterSettings& settings) {
    constexpr double kLargestFrequency = 1e6;
    read_filter_integer(options, "min-pieces", 0, 32, settings.min_pieces);
    read_filter_integer(options, "simple-eval-skipping", -1, kLargestScoreSize, settings.least_imbalance);
    settings.least_imbalance = std::max(settings.least_imbalance, 0);
    for (size_t point = 0; point < kUsualPieceCurve.size(); ++point) {
        if (const auto frequency =
                options.real(fmt::format("pc-y{}", point), -kLargestFrequency, kLargestFrequency)) {
            settings.piece_curve = settings.piece_curve.value_or(kUsualPieceCurve);
            (*settings.piece_curve)[point] = *frequency;
            settings.evens_piece_counts = true;
        }
    }
    if (settings.piece_curve && std::ranges::max(*settings.piece_curve) <= 0) {
        throw UsageError("--pc-y0 to --pc-y4 cannot all be 0 or less");
    }
    settings.evens_piece_counts =
        read_filter_switch(options, "piece-count-skipping", settings.evens_piece_counts);
    if (!settings.evens_piece_counts) {
        settings.piece_curve.reset();
    }
    read_filter_list(options, "material-count-probabilities", settings.piece_count_drops);
    if (const auto [least, most] = std::ranges::minmax(settings.piece_count_drops); least < 0 || most > 1) {
        options.refuse("material-count-probabilities", "a list of chances from 0 to 1");
    }
}

MaterialModel read_material_model(const Options& options) {
    constexpr double kMostMaterial = 1000;
    MaterialModel model;
    read_filter_list(options, "wdl-model-params-a", model.midpoint);
    read_filter_list(options, "wdl-model-params-b", model.spread);
    model.least_material = options.real("material-min", 0, kMostMaterial).value_or(model.least_material);
    model.most_material = options.real("material-max", 0, kMostMaterial).value_or(model.most_material);
    model.material_unit = options.real("mom-target", 1, kMostMaterial).value_or(model.material_unit);
    model.spread_factor = options.real("wdl-heuristic-scale", 0).value_or(model.spread_factor);
    if (model.least_material > model.most_material) {
        throw UsageError("--material-min is above --material-max");
    }
    return model;
}

void read_score_filters(const Options& options, FilterSettings& settings) {
    read_score_limit(options, "max-score", 0, settings.max_score);
    read_score_limit(options, "max-eval", -1, settings.max_score);
    read_score_limit(options, "max-eval-incorrectness", 0, settings.max_score_error);
    settings.skips_by_wld = read_filter_switch(options, "wld-fen-skipping", settings.skips_by_wld);
    settings.skips_placeholder_zeros =
        read_filter_switch(options, "placeholder-skipping", settings.skips_placeholder_zeros);
    if (const MaterialModel model = read_material_model(options); options.is_on("wdl-filtered")) {
        settings.material_model = model;
    }
}

FilterSettings read_filter_settings(const Options& options, FilterSettings settings) {
    settings.random_skipping = options.real("random-fen-skipping", 0).value_or(settings.random_skipping);
    if (const auto chance = options.real("random-fen-skip-probability", 0, 1)) {
        if (*chance == 1) {
            options.refuse("random-fen-skip-probability", "below 1");
        }
        settings.random_skipping = *chance / (1 - *chance);
    }
    read_move_filters(options, settings);
    read_exchange_filter(options, settings);
    read_ply_filters(options, settings);
    read_piece_filters(options, settings);
    read_score_filters(options, settings);
    return settings;
}

FilterRecipe read_filter_recipe(const Options& options, const FilterRecipe& usual,
                                const std::optional<FilterRecipe>& nets) {
    const std::vector<std::pair<std::string, FilterRecipe>> recipes = {{"none", {}},
                                                                       {"sf-2022", stockfish_2022_filters()},
                                                                       {"sf-2026", stockfish_2026_filters()},
                                                                       {"viriformat", viriformat_filters()},
                                                                       {"bullet", bullet_filters()}};
    std::vector<std::string> names = {"net"};
    for (const auto& recipe : recipes) {
        names.push_back(recipe.first);
    }
    const std::optional<std::string> name =
        options.is_on("no-filters") ? "none" : options.choice("filters", names);
    for (const auto& [known, recipe] : recipes) {
        if (name == known) {
            // Asked for by name, it does what it can on any format.
            return {recipe.with_games, recipe.with_games};
        }
    }
    if (name && !nets) {
        throw UsageError("--filters net needs a --net that learns from scored positions");
    }
    return name ? *nets : usual;
}

void add_filter_switch(std::vector<Flag>& flags, Flag flag) {
    Flag opposite = {"no-" + flag.name, "", "Keep them."};
    for (const std::string& alias : flag.aliases) {
        opposite.aliases.push_back("no-" + alias);
    }
    flag.alternative = opposite.name;
    opposite.alternative = flag.name;
    flags.push_back(std::move(flag));
    flags.push_back(std::move(opposite));
}

void add_curve_flags(std::vector<Flag>& flags) {
    const PlyCurve usual;
    for (size_t point = 0; point < usual.plies.size(); ++point) {
        flags.push_back({fmt::format("ply-x{}", point + 1), "N",
                         fmt::format("A ply on the soft filter's curve (default {}).", usual.plies[point])});
        flags.push_back({fmt::format("ply-y{}", point + 1), "X",
                         fmt::format("The chance of keeping that ply (default {}).", usual.chances[point])});
    }
    for (size_t point = 0; point < kUsualPieceCurve.size(); ++point) {
        flags.push_back({fmt::format("pc-y{}", point), "X",
                         fmt::format("The wanted frequency of {} pieces (default {}).", 8 * point,
                                     kUsualPieceCurve[point])});
    }
}

}  // namespace

std::vector<Flag> filter_flags() {
    std::vector<Flag> flags = {
        {"filters",
         "NAME",
         "Start from these filters: net, none, sf-2022, sf-2026, viriformat or bullet.",
         {},
         "no-filters"},
        {"no-filters", "", "The same as --filters none.", {}, "filters"},
        {"random-fen-skipping",
         "N",
         "Drop N positions at random for each one kept.",
         {},
         "random-fen-skip-probability"},
        {"random-fen-skip-probability", "X", "The same as a chance.", {}, "random-fen-skipping"},
        {"early-fen-skipping", "N", "Drop plies up to N; -1 for none.", {}, "min-ply"},
        {"min-ply", "N", "Drop plies below N.", {}, "early-fen-skipping"},
        {"soft-early-fen-skipping", "N", "Thin out plies below N, the earliest most; 0 for none."},
        {"max-score", "N", "Drop scores larger than N in size; -1 for none.", {}, "max-eval"},
        {"max-eval", "N", "Drop scores of N or more in size; -1 for none.", {}, "max-score"},
        {"max-eval-incorrectness", "N", "Drop scores more than N on the wrong side of the result."},
        {"see-threshold", "N",
         "The least static exchange value, in centipawns, that --filter-see drops (default 0)."},
        {"min-pieces", "N", "Drop positions with fewer pieces."},
        {"simple-eval-skipping", "N", "Drop positions whose material is within N of level; a pawn is 208."},
        {"material-count-probabilities", "X,...", "The chances of dropping positions of 0 to 32 pieces."},
        {"wdl-filtered", "", "Keep a position as often as its score and material predict its result."},
        {"wdl-model-params-a", "X,...", "That model's cubic for the score that wins half the time."},
        {"wdl-model-params-b", "X,...", "Its cubic for the spread."},
        {"wdl-heuristic-scale", "X", "A factor on the spread (default 1.5)."},
        {"material-min", "N", "The least material that the cubics are given (default 17)."},
        {"material-max", "N", "The most (default 78)."},
        {"mom-target", "N", "The material at which their variable is 1 (default 58)."},
    };
    for (const Flag& flag : std::vector<Flag>{
             {"smart-fen-skipping",
              "",
              "Drop positions in check or whose move lands on an enemy.",
              {"filtered"}},
             {"filter-check", "", "Drop positions in check."},
             {"filter-tactical", "", "Drop positions whose move captures or promotes."},
             {"filter-see", "",
              "Drop positions whose move captures or promotes, unless it loses the exchange."},
             {"filter-castling", "", "Drop positions whose move castles."},
             {"special-move-skipping", "",
              "Drop positions whose move castles, promotes or takes en passant."},
             {"wld-fen-skipping",
              "",
              "Drop positions as often as their score and ply miss the result.",
              {"wld-filtered"}},
             {"placeholder-skipping", "", "Drop scores of 0 that follow a large one in a won or lost game."},
             {"piece-count-skipping", "", "Drop some positions with the commonest numbers of pieces."}}) {
        add_filter_switch(flags, flag);
    }
    add_curve_flags(flags);
    return flags;
}

FilterRecipe read_filter_flags(const Options& options, const FilterRecipe& usual,
                               const std::optional<FilterRecipe>& nets) {
    const FilterRecipe recipe = read_filter_recipe(options, usual, nets);
    return {read_filter_settings(options, recipe.with_games),
            read_filter_settings(options, recipe.without_games)};
}

}  // namespace plyline::data
