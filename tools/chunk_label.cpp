// chunk-label: new scores or results for training data, from a net, an engine or tablebases.

#include "commands/chunk_label.h"

#include <algorithm>
#include <cmath>

#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/output_kinds.h"
#include "commands/teacher_flags.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/folder_files.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/same_file.h"
#include "core/signals.h"
#include "core/thread_pool.h"
#include "data/convert/input_games.h"
#include "data/input_paths.h"
#include "data/label_flags.h"
#include "datagen/label/entry_labelling.h"
#include "datagen/label/record_labelling.h"
#include "families/families.h"

namespace plyline {
namespace {

data::ConversionRequest read_files(const Options& options, Log& log) {
    const std::vector<std::string> named = named_and_listed_data(options);
    if (named.empty()) {
        throw UsageError("name at least one input file, or - for standard input");
    }
    const std::vector<std::string> formats = data::all_format_names(all_family_data());
    data::ConversionRequest files = {.inputs = data::find_data_files(named, all_family_data(), log),
                                     .output = options.required_text("output"),
                                     .input_format = options.choice("input-format", formats).value_or(""),
                                     .output_format = options.choice("output-format", formats).value_or("")};
    if (options.is_on("json") && files.output == "-") {
        throw UsageError("--json and the data cannot both go to standard output");
    }
    refuse_output_among_inputs(files.output, named, files.inputs);
    refuse_to_replace(options.all_texts("teacher"), files.output, "the teacher");
    data::check_readable(files.inputs);
    return files;
}

void refuse_flags(const Options& options, const std::vector<Flag>& flags, const std::string& format) {
    for (const Flag& flag : flags) {
        if (options.given(flag.name)) {
            throw UsageError("--{} does not apply to an output of {}", flag.name, format);
        }
    }
}

datagen::ScoreSettings read_score_settings(const Options& options, bool has_teacher) {
    constexpr double kLargestFactor = 1000;
    const datagen::ScoreMix mix = {
        .teacher_share = options.real("blend", 0, 1).value_or(1),
        .old_factor = options.real("rescale", 1 / kLargestFactor, kLargestFactor).value_or(1)};
    if (has_teacher && mix.old_factor != 1 && mix.teacher_share == 1) {
        throw UsageError(
            "--rescale applies to the old scores, which need --blend to count; --pawn-score sets the unit of "
            "the teacher's");
    }
    if (has_teacher && mix.teacher_share != 1 && !options.given("net") && !options.given("pawn-score")) {
        throw UsageError(
            "--blend needs the unit of the old scores, which data does not state: give the --net that they "
            "are for, or --pawn-score 100 for centipawns");
    }
    if (!has_teacher) {
        for (const std::string flag : {"blend", "score-unscored", "nodes", "soft-nodes", "depth"}) {
            if (options.given(flag)) {
                throw UsageError("--{} needs --teacher or --engine", flag);
            }
        }
        if (!options.given("rescale") && !options.given("syzygy")) {
            throw UsageError("there is nothing to do: give --teacher, --engine, --rescale or --syzygy");
        }
    }
    return {mix, options.is_on("score-unscored")};
}

datagen::LabelReport label_entries(const datagen::LabelRequest& request, const Options& options, Log& log) {
    for (const Family& family : all_families()) {
        if (family.rescorer) {
            refuse_flags(options, family.rescorer->flags, request.files.output_format);
        }
    }
    refuse_flags(options, {{"keep-results"}}, request.files.output_format);
    const bool has_teacher = options.given("teacher") || options.given("engine");
    const datagen::ScoreSettings scores = read_score_settings(options, has_teacher);
    const datagen::TeacherSettings settings = read_teacher_flags(options, log);
    std::optional<datagen::Teachers> teachers;
    if (has_teacher) {
        teachers.emplace(settings);
    }
    data::LabelSettings labels =
        data::read_label_flags(options, teachers ? teachers->pawn_score() : settings.pawn_score);
    labels.keeps_unevaluated = has_teacher;
    labels.keeps_forfeits = options.is_on("keep-forfeits");
    labels.keeps_unfinished = options.is_on("keep-unfinished");
    return datagen::label_entries(
        request, {teachers ? &*teachers : nullptr, scores, options.is_on("drop-chess960-castling")},
        {all_family_data(), request.files.input_format, labels, options, log});
}

datagen::LabelReport label_games_as_records(const datagen::LabelRequest& request, const Options& options,
                                            Log& log) {
    // A teacher's labels are as good in a game whose result is not.
    const bool ignores_results = !options.is_on("keep-results");
    const data::LabelSettings labels = {
        .pawn_score = 100,
        .keeps_forfeits = ignores_results || options.is_on("keep-forfeits"),
        .keeps_unfinished = ignores_results || options.is_on("keep-unfinished"),
        .keeps_unevaluated = true,
        .ignores_scores = true};
    datagen::Teachers teachers(read_policy_teacher(options, log));
    return datagen::label_as_records(request, teachers,
                                     {all_family_data(), request.files.input_format, labels, options, log});
}

datagen::LabelReport label_records(const datagen::LabelRequest& request, const data::FamilyData& records,
                                   const Options& options, Log& log) {
    const data::ConversionRequest& files = request.files;
    refuse_flags(options, score_flags(), files.output_format);
    const datagen::RecordRescorer& rescorer =
        *std::ranges::find(all_families(), &records, &Family::own_data)->rescorer;
    const auto holds_records = [&](const std::string& path) {
        const auto input = data::family_input(all_family_data(), path, files.input_format);
        return input && input->family == &records;
    };
    const auto other = std::ranges::find_if_not(files.inputs, holds_records);
    if (other != files.inputs.end()) {
        const bool corrects =
            request.tables != nullptr ||
            std::ranges::any_of(rescorer.flags, [&](const Flag& flag) { return options.given(flag.name); });
        if (!options.given("teacher") || corrects || std::ranges::any_of(files.inputs, holds_records)) {
            throw UsageError(
                "{}: an output of {} needs inputs of the same records, which chunk-convert makes, or else "
                "only games and a --teacher",
                *other, files.output_format);
        }
        return label_games_as_records(request, options, log);
    }
    if (!options.given("teacher")) {
        return rescorer.rescore(request, options, log);
    }
    const datagen::Teachers teachers(read_policy_teacher(options, log));
    return teachers.settings().policy->relabel(request, teachers.fingerprint(), options, log);
}

// In percent, with the half-width of its 95% interval.
struct Agreement {
    double share = 0;
    double error = 0;
};

Agreement agreement_of(const datagen::LabelCounts& counts) {
    constexpr double kDeviations = 1.96;
    const auto compared = static_cast<double>(std::max<uint64_t>(counts.compared, 1));
    const double share = static_cast<double>(counts.agreed) / compared;
    const auto as_percent = [](double part) { return std::round(part * 10'000) / 100; };
    return {as_percent(share), as_percent(kDeviations * std::sqrt(share * (1 - share) / compared))};
}

void add_count_warnings(datagen::LabelReport& report) {
    if (const uint64_t count = report.counts.left_unscored; count > 0) {
        report.warnings.push_back(fmt::format("{} stayed unscored, as marked; --score-unscored scores them",
                                              format_count(count, "position")));
    }
    if (const uint64_t count = report.counts.unanswered; count > 0) {
        report.warnings.push_back(fmt::format("the engine gave no score for {}, now marked as unscored",
                                              format_count(count, "position")));
    }
}

void show_report(const datagen::LabelReport& report, const datagen::LabelRequest& request,
                 const Options& options, Log& log) {
    const datagen::LabelCounts& counts = report.counts;
    for (const std::string& warning : report.warnings) {
        log.warn("{}", warning);
    }
    if (request.tables || counts.blunders > 0) {
        log.info("changed {}, with {} in the tables{}", format_count(counts.changed_results, "result"),
                 format_count(counts.in_tables, "position"),
                 counts.blunders > 0 ? " and " + format_count(counts.blunders, "blunder") : "");
    }
    const Agreement agreement = agreement_of(counts);
    if (counts.compared > 0) {
        log.info("the teacher's first choice is the data's in {:.1f}% ± {:.1f} of {}", agreement.share,
                 agreement.error, format_count(counts.compared, "position"));
    }
    const data::ConversionRequest& files = request.files;
    log.info("{}: wrote {} as {} in {}", files.output == "-" ? "standard output" : files.output,
             format_count(report.positions, "position"), files.output_format,
             format_duration(report.seconds));
    if (options.is_on("json")) {
        print_output(json_line({{"file", files.output},
                                {"format", files.output_format},
                                {"positions", report.positions},
                                {"games", report.games},
                                {"seconds", report.seconds},
                                {"resumed_positions", report.resumed_positions},
                                {"scored", counts.scored},
                                {"unscored", counts.left_unscored + counts.unanswered},
                                {"in_tables", counts.in_tables},
                                {"changed_results", counts.changed_results},
                                {"changed_plies_left", counts.changed_plies_left},
                                {"blunders", counts.blunders},
                                {"compared", counts.compared},
                                {"agreed", counts.agreed},
                                {"agreement", agreement.share},
                                {"agreement_error", agreement.error},
                                {"warnings", report.warnings}}));
    }
}

int run_chunk_label(const Options& options, Log& log) {
    datagen::LabelRequest request = {read_files(options, log),
                                     options.count("threads", 1, kMostThreads).value_or(available_cores())};
    data::ConversionRequest& files = request.files;
    const auto records = data::family_output(all_family_data(), files.output, files.output_format);
    files.output_format =
        records ? records->name
                : std::string(data::output_format(files.output, data::find_format(files.output_format)).name);
    if (!records && is_folder(files.output)) {
        throw_system_error(files.output, "cannot create", EISDIR);
    }
    check_may_replace(files.output, training_data_kind(files.output_format));

    std::optional<syzygy::Tablebases> tables;
    if (const std::optional<std::string> folders = options.text("syzygy")) {
        request.tables = &tables.emplace(*folders);
    }
    watch_stop_signals();
    datagen::LabelReport report = records ? label_records(request, *records->family, options, log)
                                          : label_entries(request, options, log);
    add_count_warnings(report);
    show_report(report, request, options, log);
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    const auto run = [&](const plyline::Options& options, plyline::Log& log) {
        plyline::refuse_wildcard_output(std::vector<std::string>(argv, argv + argc), options);
        return plyline::run_chunk_label(options, log);
    };
    return plyline::tool_main(plyline::chunk_label_command(), argc, argv, run);
}
