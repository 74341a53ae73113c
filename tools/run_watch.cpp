// run-watch: shows a run, a tune, a folder of them or an experiment as it goes on.
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "match/local_time.h"
#include "monitor/dashboard/live_screen.h"

namespace plyline {
namespace {

constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 86400;

bool has_terminal() {
    const char* kind = std::getenv("TERM");
    return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && kind != nullptr &&
           std::string_view(kind) != "dumb";
}

std::string plain_block(const monitor::View& view, const std::string& lines) {
    return fmt::format("{}: {}\n{}", match::local_time("%F %T"), machine_line(view.load), lines);
}

// Plain lines come only when more than the machine's load has changed, so that an idle night logs nothing.
[[noreturn]] void print_forever(monitor::Watcher& watcher, bool wants_json, double interval_seconds) {
    std::string last_lines;
    while (true) {
        const monitor::View view = watcher.look();
        if (wants_json) {
            print_output(view_json(view));
        } else if (const std::string lines = experiment_lines(view.snapshot); lines != last_lines) {
            print_output((last_lines.empty() ? "" : "\n") + plain_block(view, lines));
            last_lines = lines;
        }
        std::this_thread::sleep_for(std::chrono::duration<double>(interval_seconds));
    }
}

int watch(Options& options, Log& /*log*/) {
    if (options.operands().size() != 1) {
        throw UsageError("name one folder: a run or a tune, a folder of them or an experiment; see --help");
    }
    const bool wants_json = options.is_on("json");
    const std::optional<double> interval = options.seconds("interval");
    if (interval && (*interval < kShortestInterval || *interval > kLongestInterval)) {
        options.refuse("interval", "a time from 0.1s to 1d");
    }
    monitor::Watcher watcher(options.operands().front());
    if (options.is_on("once")) {
        const monitor::View view = watcher.look();
        view.snapshot.check_has_content();
        print_output(wants_json ? view_json(view) : plain_block(view, experiment_lines(view.snapshot)));
    } else if (wants_json || options.is_on("plain") || !has_terminal()) {
        print_forever(watcher, wants_json, interval.value_or(10));
    } else {
        show_dashboard(watcher, interval.value_or(1));
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::run_watch_command(), argc, argv, plyline::watch);
}
