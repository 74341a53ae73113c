#include "match/compliance.h"

#include <algorithm>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "match/engine.h"
#include "match/position_text.h"

namespace plyline::match {
namespace {

void require(bool holds, std::string_view otherwise) {
    if (!holds) {
        throw Error("{}", otherwise);
    }
}

void check_numbers(const std::string& line) {
    constexpr std::array<std::string_view, 6> kCounted = {"depth", "time", "nodes", "nps", "cp", "mate"};
    std::string_view fields = line;
    if (take_word(fields) != "info") {
        return;
    }
    for (auto word = take_word(fields); !word.empty() && word != "string"; word = take_word(fields)) {
        if (std::ranges::count(kCounted, word) > 0 && !parse_integer(take_word(fields))) {
            throw Error("{} is no integer in {}", word, quote(line));
        }
    }
}

void check_search(Engine& engine, chess::Position position, std::string_view moves, std::string_view go) {
    const std::string commands = fmt::format("position {}{}{}\n{}\n", start_text(position, false),
                                             moves.empty() ? "" : " moves ", moves, go);
    for (const std::string_view move : split_words(moves)) {
        position.play(*parse_uci(position, move));
    }
    const SearchResult result = engine.search(commands, engine.limits().timeout, true);
    std::ranges::for_each(result.lines, check_numbers);
    require(result.summary.score().has_value(), "it printed no info line with a score");
    require(parse_uci(position, result.move).has_value(),
            fmt::format("its move {} is illegal", quote(result.move)));
}

}  // namespace

void check_compliance(EngineSettings settings, const MatchLog::Printer& print) {
    constexpr double kSecondsToAnswer = 10;
    settings.limits.timeout = kSecondsToAnswer;
    Player player(settings);
    const CallOffSwitch never;
    std::optional<Engine> engine;
    int steps = 0;
    const auto step = [&](std::string_view description, const std::function<void()>& action) {
        ++steps;
        try {
            action();
        } catch (const Interrupted&) {
            throw;
        } catch (const std::runtime_error& failure) {
            throw Error("Failed Step {}: {}: {}", steps, description, failure.what());
        }
        print(fmt::format("Passed Step {}: {}\n", steps, description));
    };
    step("uci and isready", [&] { engine.emplace(player, never, nullptr); });
    step("id name", [&] { require(!player.own_name.empty(), "it gave none"); });
    step("id author", [&] { require(!player.author.empty(), "it gave none"); });
    const chess::Position start = chess::Position::start();
    const chess::Position white_moves =
        chess::parse_fen("2kr3r/pp3ppp/2n1b3/8/8/1P3N2/P4PPP/2R1RBK1 w - - 2 22");
    const chess::Position black_moves = chess::parse_fen("8/5pk1/6p1/8/P6P/1r4P1/5PK1/R7 b - - 5 48");
    const std::array<std::tuple<chess::Position, std::string_view, std::string_view>, 6> searches = {
        {{white_moves, "", "go wtime 100"},
         {black_moves, "", "go btime 100"},
         {black_moves, "", "go wtime 100 winc 100 btime 100 binc 100"},
         {black_moves, "", "go btime 100 binc 100 wtime 100 winc 100"},
         {start, "", "go wtime 100 btime 100"},
         {start, "e2e4 e7e5", "go wtime 100 btime 100"}}};
    for (const auto& search : searches) {
        step("ucinewgame, position and " + std::string(std::get<2>(search)), [&] {
            engine->start_game(false);
            check_search(*engine, std::get<0>(search), std::get<1>(search), std::get<2>(search));
        });
    }
    engine->quit();
    print("Engine passed all compliance checks.\n");
}

}  // namespace plyline::match
