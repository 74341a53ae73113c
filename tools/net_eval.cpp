// net-eval: FENs on standard input to the net's answers, as its engine computes them.
#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "families/net_files.h"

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
    search::NetOptions asked;
    asked.history_fill =
        options.choice("history-fill", search::history_fill_names).value_or(asked.history_fill);
    const auto net = load_chess_net(options.operands().front(), options.text("net"), log);
    if (options.is_on("shape")) {
        print_output(net->name() + "\n");
        return 0;
    }
    LineReader lines("-");
    while (const std::optional<search::Question> question = search::next_question(lines)) {
        const search::Answer answer = net->answer(*question, asked);
        print_output(wants_json ? json_answer(*question, answer) : answer.line(*question));
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::net_eval_command(), argc, argv, plyline::answer_positions);
}
