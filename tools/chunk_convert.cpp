// chunk-convert: training data from any format to any other.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "commands/chunk_convert.h"
#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/pipe_stop.h"
#include "core/same_file.h"
#include "core/signals.h"
#include "data/convert/conversion.h"
#include "data/filter_flags.h"
#include "data/input_paths.h"
#include "data/label_flags.h"
#include "families/families.h"

namespace plyline {
namespace {

constexpr double kDefaultValidationShare = 0.05;

data::LabelSettings read_label_settings(const Options& options, const std::optional<data::EntryTraits>& net) {
    data::LabelSettings labels =
        data::read_label_flags(options, net ? std::optional(net->pawn_score) : std::nullopt);
    labels.keeps_forfeits = options.is_on("keep-forfeits");
    labels.keeps_unfinished = options.is_on("keep-unfinished");
    return labels;
}

data::Selection read_selection(const Options& options, const std::optional<data::EntryTraits>& net) {
    data::Selection selection = {
        .filters = data::read_filter_flags(options, {}, net ? std::optional(net->filters) : std::nullopt),
        .sample_share = options.real("sample").value_or(1),
        .interleaves = options.is_on("interleave"),
        .removes_duplicates = options.is_on("unique"),
        .shuffles = options.is_on("shuffle")};
    if (selection.sample_share <= 0 || selection.sample_share > 1) {
        options.refuse("sample", "a share between 0 and 1; --shuffle --head N draws a number of positions");
    }
    if (const auto unit = options.choice("unit", {"positions", "games"})) {
        selection.unit = unit == "games" ? data::MixingUnit::games : data::MixingUnit::positions;
    }
    selection.most_positions = options.count("head", 1).value_or(selection.most_positions);
    selection.memory = options.bytes("memory").value_or(selection.memory);
    if (selection.memory < data::Selection::kLeastMemory) {
        options.refuse("memory", "at least " + format_bytes(data::Selection::kLeastMemory));
    }
    return selection;
}

void refuse_entry_selection(const Options& options, const data::FamilyFormat& output) {
    const std::vector<Flag> its_own = output.family->conversion_flags();
    for (const Flag& flag : entry_selection_flags()) {
        if (options.given(flag.name) && std::ranges::find(its_own, flag.name, &Flag::name) == its_own.end()) {
            throw UsageError("--{} does not apply to an output of {}", flag.name, output.name);
        }
    }
}

void note_copied_scores(data::ConversionReport& report) {
    for (const data::ConvertedFile& input : report.inputs) {
        if (const data::Format* format = data::find_format(input.format); format && !format->open_labeller) {
            report.losses.push_back(fmt::format(
                "{}: --pawn-score does not apply to {}, so its scores are copied", input.name, input.format));
        }
    }
}

data::ConversionSettings read_conversion_settings(const Options& options, Log& log) {
    const std::vector<std::string> inputs = named_and_listed_data(options);
    if (inputs.empty()) {
        throw UsageError("name at least one input file, or - for standard input");
    }
    const std::vector<std::string> formats = data::all_format_names(all_family_data());
    data::ConversionSettings settings = {
        {.inputs = inputs,
         .output = options.required_text("output"),
         .validation_output = options.text("validation-output").value_or(""),
         .validation_share = options.real("validation-share").value_or(kDefaultValidationShare),
         .seed = options.count("seed").value_or(kDefaultSeed),
         .input_format = options.choice("input-format", formats).value_or(""),
         .output_format = options.choice("output-format", formats).value_or("")},
        options.is_on("drop-chess960-castling")};
    if (!settings.validation_output.empty()) {
        if (settings.validation_share <= 0 || settings.validation_share >= 1) {
            options.refuse("validation-share", "a share between 0 and 1");
        }
    } else if (options.given("validation-output") ||
               (options.given("validation-share") && !options.given("config"))) {
        throw UsageError("a split needs a file's name after --validation-output");
    } else if (options.given("validation-share")) {
        // A recipe may have it for batch-stream.
        log.warn("validation-share has no effect without --validation-output");
    }
    if (options.is_on("json") && (settings.output == "-" || settings.validation_output == "-")) {
        throw UsageError("--json and the data cannot both go to standard output");
    }
    return settings;
}

Json describe_files(const std::vector<data::ConvertedFile>& files) {
    Json list;
    for (const data::ConvertedFile& file : files) {
        list.push_back({{"file", file.name},
                        {"format", file.format},
                        {"positions", file.positions},
                        {"games", file.games}});
    }
    return list;
}

bool is_piped(const std::string& path) {
    struct stat status = {};
    const int failure = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
    return failure == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

// The one case in which replacing an input loses no position and doubles none.
bool shuffles_in_place(const Options& options, const data::ConversionSettings& settings) {
    const auto drops_positions = [&](const Flag& flag) {
        return options.given(flag.name) && flag.name != "shuffle" && flag.name != "unit" &&
               flag.name != "memory";
    };
    return options.is_on("shuffle") && settings.validation_output.empty() && settings.inputs.size() == 1 &&
           name_one_file(settings.inputs.front(), settings.output) &&
           std::ranges::none_of(entry_selection_flags(), drops_positions);
}

void check_output(const std::string& path, const data::ConversionSettings& settings) {
    if (path.empty()) {
        return;
    }
    auto family = data::family_output(all_family_data(), path, settings.output_format);
    family =
        family ? family : data::family_output(all_family_data(), settings.output, settings.output_format);
    const std::string format =
        family ? family->name
               : std::string(data::output_format(path, data::find_format(settings.output_format)).name);
    check_may_replace(path, training_data_kind(format));
}

data::ConversionReport convert_files(const Options& options, Log& log) {
    data::ConversionSettings settings = read_conversion_settings(options, log);
    watch_stop_signals();
    const std::vector<std::string> named = settings.inputs;
    settings.inputs = data::find_data_files(named, all_family_data(), log);
    for (const std::string& output : {settings.output, settings.validation_output}) {
        if (!shuffles_in_place(options, settings)) {
            refuse_output_among_inputs(output, named, settings.inputs);
        }
        check_output(output, settings);
    }
    if (is_piped(settings.inputs.back())) {
        let_a_stop_end_pipes();
    }
    if (const auto format = data::family_output(all_family_data(), settings.output, settings.output_format)) {
        refuse_entry_selection(options, *format);
        settings.output_format = format->name;
        return format->family->convert(settings, options, log);
    }
    for (const data::FamilyData* family : all_family_data()) {
        family->refuse_writing_flags(options);
    }
    const std::optional<data::EntryTraits> net = entry_traits_of(options.text("net"));
    settings.selection = read_selection(options, net);
    const data::InputOpener opener = {
        all_family_data(),     settings.input_format, read_label_settings(options, net), options, log,
        !options.given("head")};
    data::ConversionReport report = data::convert(settings, opener, log);
    if (options.given("pawn-score")) {
        note_copied_scores(report);
    }
    return report;
}

void show_report(const data::ConversionReport& report, const Options& options, Log& log) {
    for (const std::string& loss : report.losses) {
        log.warn("{}", loss);
    }
    for (const data::ConvertedFile& file : report.outputs) {
        // Shuffled positions are not games.
        const bool has_games = file.games <= file.positions / 2;
        log.info("{}: wrote {} positions{} as {}", file.name, format_count(file.positions),
                 has_games ? fmt::format(" of {} games", format_count(file.games)) : "", file.format);
    }
    if (options.is_on("json")) {
        const Json summary = {{"inputs", describe_files(report.inputs)},
                              {"outputs", describe_files(report.outputs)},
                              {"warnings", report.losses}};
        print_output(json_line(summary));
    }
}

int run_chunk_convert(const Options& options, Log& log) {
    try {
        show_report(convert_files(options, log), options, log);
    } catch (const Error& error) {
        if (pipe_ending_signal() == 0) {
            throw;
        }
        log.error(error.what());
    }
    if (const int signal = pipe_ending_signal()) {
        throw Interrupted(signal);
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    const auto run = [&](const plyline::Options& options, plyline::Log& log) {
        plyline::refuse_wildcard_output(std::vector<std::string>(argv, argv + argc), options);
        return plyline::run_chunk_convert(options, log);
    };
    return plyline::tool_main(plyline::chunk_convert_command(), argc, argv, run);
}
