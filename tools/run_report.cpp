// run-report: draws runs, tunes and experiments side by side in one HTML file.
#include <filesystem>

#include "commands/commands.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/output_file.h"
#include "core/utf8.h"
#include "monitor/html_report.h"

namespace plyline {
namespace {

int report(Options& options, Log& log) {
    if (options.operands().empty()) {
        throw UsageError("name at least one run, tune, folder of them or experiment; see --help");
    }
    const std::string output = options.required_text("output");
    check_may_replace(output, run_report_kind());
    std::vector<monitor::Snapshot> snapshots;
    std::string names;
    for (const std::string& folder : options.operands()) {
        snapshots.push_back(monitor::Experiment(folder, monitor::Validations::all).look());
        snapshots.back().check_has_content();
        for (const std::string& problem : snapshots.back().problems) {
            log.warn("{}", displayable(problem));
        }
        names += (names.empty() ? "" : ", ") + std::filesystem::canonical(folder).filename().string();
    }
    write_whole_file(output, html_report(options.text("title").value_or(names), snapshots));
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::run_report_command(), argc, argv, plyline::report);
}
