// net-uci: a small UCI engine for any chess net.
#include "commands/commands.h"
#include "commands/net_options.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "families/net_files.h"
#include "search/uci_engine.h"

namespace plyline {
namespace {

int speak_uci(Options& options, Log& log) {
    if (options.operands().size() > 1) {
        throw UsageError("name at most one net; see --help");
    }
    search::EngineSettings settings;
    settings.net_path = options.operands().empty() ? "" : options.operands().front();
    settings.net_shape = options.text("net").value_or("");
    settings.options = read_net_options(options, 1);
    search::NetOptions& play = settings.options;
    play.hash_mebibytes =
        options.count("hash", 1, search::kLargestHashMebibytes).value_or(play.hash_mebibytes);
    play.search_batch_size =
        options.count("minibatch-size", 0, search::kLargestSearchBatch).value_or(play.search_batch_size);
    play.is_policy_only = options.is_on("policy-only");

    const auto load = [&](const std::string& path, const std::optional<std::string>& net) {
        return load_chess_net(path, net, log);
    };
    search::UciEngine engine(settings, load, print_output);
    if (!settings.net_path.empty()) {
        engine.prepare_searcher();
    }
    LineReader lines("-");
    while (const std::optional<std::string_view> line = lines.next()) {
        if (!engine.obey(*line)) {
            break;
        }
    }
    engine.finish_search();
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::net_uci_command(), argc, argv, plyline::speak_uci);
}
