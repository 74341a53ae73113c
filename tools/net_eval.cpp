// net-eval: FENs on standard input to the net's answers, as its engine computes them.
#include "commands/commands.h"
#include "commands/net_options.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "families/net_files.h"
#include "search/answer_lines.h"

namespace plyline {
namespace {

// A FEN or a move that we wrote has nothing to escape.
std::string json_answer(const search::Question& question, const search::Answer& answer) {
    std::string line = fmt::format(R"({{"fen":"{}")", question.fen);
    if (!question.game.moves().empty()) {
        line += fmt::format(R"(,"moves":"{}")", question.moves());
    }
    for (const auto& [name, value] : answer.fields) {
        line += fmt::format(R"(,"{}":{})", name, value);
    }
    return line + "}\n";
}

int answer_positions(Options& options, Log& log) {
    if (options.operands().size() != 1) {
        throw UsageError("name one net, and give the FENs on standard input; see --help");
    }
    const bool wants_json = options.is_on("json");
    search::NetOptions asked = read_net_options(options, available_cores());
    asked.wants_fields = wants_json;
    const auto net = load_chess_net(options.operands().front(), options.text("net"), log);
    if (options.is_on("shape")) {
        print_output(net->name() + "\n");
        return 0;
    }
    LineReader lines("-");
    const auto format = [wants_json](const search::Question& question, const search::Answer& answer) {
        return wants_json ? json_answer(question, answer) : answer.line(question);
    };
    search::answer_lines(lines, *net, asked, format, print_output);
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::net_eval_command(), argc, argv, plyline::answer_positions);
}
