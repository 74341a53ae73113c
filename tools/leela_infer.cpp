// leela-infer: evaluates Leela nets on libtorch for the tools that do not link it.
#include <sys/stat.h>
#include <unistd.h>

#include "commands/tool_main.h"
#include "core/error.h"
#include "leela/torch/helper_server.h"

namespace plyline {
namespace {

constexpr const char* kHelp =
    "Usage: leela-infer [--help] [--version]\n\n"
    "Evaluates Leela nets on libtorch for the tools that start it.\n\n"
    "Example: net-eval transformer.pb.gz <<<startpos\n";

int serve(std::span<const std::string> arguments, Log& /*log*/) {
    if (arguments.size() == 1 && (arguments.front() == "--help" || arguments.front() == "--version")) {
        print_output(arguments.front() == "--help" ? kHelp : version_line("leela-infer"));
        return 0;
    }
    struct stat input = {};
    if (!arguments.empty() || fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        throw UsageError("only other tools start this helper; to evaluate a net, see net-eval --help");
    }
    leela::serve_inference(Descriptor(STDIN_FILENO));
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::raw_tool_main("leela-infer", argc, argv, plyline::serve);
}
