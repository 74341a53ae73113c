// chunk-stat: verifies and describes training data.

#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/signals.h"
#include "data/input_paths.h"
#include "data/label_flags.h"
#include "data/survey/entry_survey.h"
#include "data/survey/report_output.h"
#include "families/families.h"

namespace plyline {
namespace {

// The family whose records all the files hold, or null if they all hold entries.
const data::FamilyData* common_family(const std::vector<std::string>& paths, const std::string& format) {
    const auto family_of_input = [&](const std::string& path) {
        return data::family_input(all_family_data(), path, format).value_or(data::FamilyFormat()).family;
    };
    const data::FamilyData* family = family_of_input(paths.front());
    for (const std::string& path : paths) {
        if (family_of_input(path) != family) {
            throw Error("{} and {} are not the same kind of data, or one is missing; give each on its own",
                        paths.front(), path);
        }
    }
    return family;
}

data::DataReport survey_files(const Options& options, Log& log) {
    const std::vector<std::string> paths =
        data::find_data_files(named_and_listed_data(options), all_family_data(), log);
    if (paths.empty()) {
        throw UsageError("name at least one data file, or - for standard input");
    }
    const std::string format =
        options.choice("input-format", data::all_format_names(all_family_data())).value_or("");
    const std::optional<data::EntryTraits> net = entry_traits_of(options.text("net"));
    watch_stop_signals();
    if (const data::FamilyData* family = common_family(paths, format)) {
        return family->survey(paths, options, log);
    }
    const data::LabelSettings labels = data::read_label_flags(options, net ? net->pawn_score : 100);
    return data::survey_entries(paths, {all_family_data(), format, labels, options, log, true}, net);
}

int run_chunk_stat(const Options& options, Log& log) {
    const data::DataReport report = survey_files(options, log);
    print_output(options.is_on("json") ? report_as_json(report) : report_as_text(report));
    for (const std::string& warning : report.warnings) {
        log.warn("{}", warning);
    }
    for (const std::string& fault : report.faults) {
        log.error(fault);
    }
    return report.faults.empty() ? 0 : 1;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::chunk_stat_command(), argc, argv, plyline::run_chunk_stat);
}
