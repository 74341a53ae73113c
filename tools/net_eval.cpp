// net-eval: FENs on standard input to the net's answers, as its engine computes them.
#include "chess/fen.h"
#include "chess/position_reader.h"
#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "families/net_files.h"

namespace plyline {
namespace {

// A FEN that we wrote has nothing to escape.
std::string json_answer(const std::string& fen, const search::Answer& answer) {
    std::string line = fmt::format(R"({{"fen":"{}")", fen);
    for (const auto& [name, value] : answer.fields) {
        line += fmt::format(R"(,"{}":{})", name, value);
    }
    return line + "}\n";
}

int answer_positions(Options& options, Log& /*log*/) {
    if (options.operands().size() != 1) {
        throw UsageError("name one net, and give the FENs on standard input; see --help");
    }
    const bool wants_json = options.is_on("json");
    const auto net = load_chess_net(options.operands().front(), options.text("net"));
    chess::PositionReader positions("-");
    while (const std::optional<chess::Position> position = positions.next()) {
        const search::Answer answer = net->answer(*position);
        const std::string fen = to_fen(*position);
        print_output(wants_json ? json_answer(fen, answer) : fmt::format("{}\t{}\n", answer.text, fen));
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::net_eval_command(), argc, argv, plyline::answer_positions);
}
