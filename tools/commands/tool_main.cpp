#include "commands/tool_main.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/version.h"
#include "train/failure.h"

namespace plyline {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kUsageStatus = 2;
constexpr int kSignalStatusBase = 128;

// If one was closed, the first file that we open would take its number and get our messages.
void reserve_standard_descriptors() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY);
        }
    }
}

}  // namespace

void print_output(std::string_view text) {
    write_all(STDOUT_FILENO, std::as_bytes(std::span(text)), "standard output");
}

int raw_tool_main(const std::string& name, int argc, char** argv,
                  const std::function<int(std::span<const std::string>, Log&)>& run) {
    reserve_standard_descriptors();
    // Both then come as errors from write().
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    Log log(name, STDERR_FILENO);
    try {
        return run(std::vector<std::string>(argv + 1, argv + argc), log);
    } catch (const Interrupted& interruption) {
        return kSignalStatusBase + interruption.signal();
    } catch (const BrokenPipe&) {
        return kSignalStatusBase + SIGPIPE;
    } catch (const UsageError& error) {
        log.error(error.what());
        return kUsageStatus;
    } catch (const std::exception& error) {
        log.error(train::describe_failure(error));
    }
    return kFailureStatus;
}

std::string version_line(std::string_view tool) {
    return fmt::format("{} (plyline) {}\n", tool, version());
}

bool answer_help_or_version(const Command& command, const Options& options) {
    if (options.is_on("help")) {
        print_output(help_text(command));
    } else if (options.is_on("version")) {
        print_output(version_line(command.name));
    }
    return options.is_on("help") || options.is_on("version");
}

}  // namespace plyline
