#include "rating/comparison_report.h"

#include <array>

#include <fmt/format.h>

#include "core/collect.h"
#include "core/numbers.h"
#include "rating/json_values.h"
#include "rating/report_text.h"

namespace plyline::rating {
namespace {

constexpr int kComparisonVersion = 1;
constexpr std::string_view kComparisonHeading =
    "   #      ELO   ERROR  SPREAD   RUNS    GAMES  VALIDATION  SETTING\n";

std::string elo_cell(std::optional<double> value) {
    return value ? fixed(*value, 1) : "-";
}

std::optional<double> mean_of(const ComparedSetting& setting) {
    return setting.sample ? std::optional(setting.sample->mean()) : std::nullopt;
}

std::optional<double> spread_of(const ComparedSetting& setting) {
    return setting.sample ? setting.sample->spread() : std::nullopt;
}

std::string setting_row(size_t rank, const ComparedSetting& setting) {
    const bool is_whole = setting.rated_runs == setting.runs.size();
    const std::string runs = is_whole ? fmt::to_string(setting.rated_runs)
                                      : fmt::format("{}/{}", setting.rated_runs, setting.runs.size());
    const std::string loss = setting.validation_loss ? fmt::format("{:#.5g}", *setting.validation_loss) : "-";
    return fmt::format("{:4} {:>8} {:>7} {:>7} {:>6} {:8} {:>11}  {}\n", rank, elo_cell(mean_of(setting)),
                       elo_cell(setting.error), elo_cell(spread_of(setting)), runs, setting.games, loss,
                       printable(setting.name));
}

std::string verdict_words(const ComparedSetting& setting) {
    const std::string behind = elo_cell(setting.behind) + " Elo behind";
    const std::string margin = fmt::format("luck explains up to {}", elo_cell(setting.margin));
    switch (setting.verdict) {
        case Verdict::best:
            return "the highest mean";
        case Verdict::worse:
            return fmt::format("worse: {}, and {}", behind, margin);
        case Verdict::within_luck:
            return fmt::format("within luck: {}, and {}", behind, margin);
        case Verdict::cannot_tell:
            return fmt::format("cannot tell: {}", behind);
        case Verdict::no_result:
            break;
    }
    return "no result";
}

std::string luck_notes(const Comparison& comparison) {
    if (!comparison.luck) {
        return "The luck between runs is unknown, so this cannot tell whether a difference\n"
               "exceeds it. That takes two or more seeds of a setting, each with a rating.\n";
    }
    return fmt::format(
        "Runs of one setting differ by {} Elo, and the games add {} to each\n"
        "rating (standard deviations). ERROR is at {:g}% confidence, and so are the\n"
        "verdicts, which allow for comparing every setting with every other.\n",
        elo_cell(comparison.luck->spread()), elo_cell(comparison.luck->game_deviation()),
        100 * comparison.confidence);
}

std::string caveats(const Comparison& comparison) {
    size_t bounded = 0;
    size_t missing = 0;
    bool has_unlike_loss = false;
    for (const ComparedSetting& setting : comparison.settings) {
        for (const ComparedRun& run : setting.runs) {
            missing += run.result ? 0 : 1;
            bounded += run.result && run.result->bound != Bound::none ? 1 : 0;
            has_unlike_loss |= run.result && run.listed.validation && !setting.validation_loss;
        }
    }
    std::string text;
    if (missing > 0) {
        text += fmt::format("Left out, as unfinished, failed or short of games: {}.\n",
                            format_count(missing, "run"));
    }
    if (bounded > 0) {
        text += fmt::format(
            "{} won or lost every game, which gives only a bound on a rating.\n"
            "Play a baseline that is nearer in strength, or more games.\n",
            format_count(bounded, "net"));
    }
    if (has_unlike_loss) {
        text +=
            "A validation loss on other samples, or by another loss, than the first\nsetting's is not "
            "shown.\n";
    }
    return text;
}

Json describe_run(const ComparedRun& run) {
    const std::optional<RunRating>& result = run.result;
    return {
        {"player", run.listed.player},
        {"seed", run.listed.seed},
        {"elo", result ? json_number(result->rating) : Json()},
        {"game_sd", result ? json_number(result->game_deviation) : Json()},
        {"bound", json_bound(result ? result->bound : Bound::none)},
        {"games", run.games},
        {"validation_loss", run.listed.validation ? Json(run.listed.validation->loss) : Json()},
    };
}

Json describe_setting(const ComparedSetting& setting) {
    constexpr std::array kVerdicts = {"best", "worse", "within-luck", "cannot-tell", "no-result"};
    return {
        {"setting", setting.name},
        {"verdict", kVerdicts.at(static_cast<size_t>(setting.verdict))},
        {"elo", json_number(mean_of(setting))},
        {"error", json_number(setting.error)},
        {"spread", json_number(spread_of(setting))},
        {"games", setting.games},
        {"validation_loss", json_or_null(setting.validation_loss)},
        {"behind", json_number(setting.behind)},
        {"margin", json_number(setting.margin)},
        {"p_value", json_number(setting.p_value)},
        {"runs", map_to_vector(setting.runs, describe_run)},
    };
}

}  // namespace

std::string format_comparison(const Comparison& comparison) {
    std::string rows;
    std::string verdicts;
    size_t rank = 0;
    for (const ComparedSetting& setting : comparison.settings) {
        rows += setting_row(++rank, setting);
        verdicts += fmt::format("{}: {}\n", printable(setting.name), verdict_words(setting));
    }
    return fmt::format("{}{}\n{}{}{}", kComparisonHeading, rows, rank > 1 ? verdicts + "\n" : "",
                       luck_notes(comparison), caveats(comparison));
}

std::string format_comparison_json(const Comparison& comparison) {
    const std::optional<RunLuck>& luck = comparison.luck;
    return json_line({
        {"format_version", kComparisonVersion},
        {"confidence", json_number(100 * comparison.confidence)},
        {"spread", luck ? json_number(luck->spread()) : Json()},
        {"game_sd", luck ? json_number(luck->game_deviation()) : Json()},
        {"settings", map_to_vector(comparison.settings, describe_setting)},
    });
}

}  // namespace plyline::rating
