// Both sides of UCI, and what else a match reads.

#include "commands/match/match_flags.h"
#include "core/error.h"
#include "core/text.h"
#include "fuzz/target.h"
#include "match/book.h"
#include "match/game_file.h"
#include "match/uci_text.h"
#include "search/uci_engine.h"
#include "support/test_files.h"

namespace plyline::fuzz {
namespace {

// A search is cut short, since any length is allowed. No net is loaded.
void read_uci_commands(const std::string& input) {
    search::UciEngine engine(
        {.options = {.hash_mebibytes = 1}},
        [](const std::string& /*path*/, const std::optional<std::string>& /*net*/)
            -> std::unique_ptr<search::ChessNet> { throw Error("there is no such net"); },
        [](std::string_view lines) { require(lines.ends_with('\n'), "the engine says whole lines"); });
    for (const std::string_view line : split(input, '\n')) {
        const std::string lower = to_lower(line);
        if (lower.find("bench") != std::string::npos || lower.find("hash") != std::string::npos) {
            continue;
        }
        const std::vector<std::string_view> words = split_words(line);
        const bool is_search = std::ranges::count(words, "go") > 0;
        if (!engine.obey(std::string(line) + (is_search ? " nodes 30" : ""))) {
            break;
        }
    }
    engine.finish_search();
}

void read_uci_replies(const std::string& input) {
    match::SearchSummary summary;
    for (const std::string_view line : split(input, '\n')) {
        summary.add_info(match::parse_info(line));
        match::parse_offered_option(line).objection_to("16");
    }
    require(!summary.score() || summary.score()->centipawns() > INT32_MIN, "a score can be negated");
}

void read_book(const std::string& input) {
    const ScratchFolder folder;
    Log log;
    const match::Book book({.file = folder.write("book", input)}, log);
    for (size_t index = 0; index < book.size(); ++index) {
        require(succeeds([&] { book.opening(index); }), "an opening that was taken can be played");
    }
}

void read_earlier_games(const std::string& input) {
    const ScratchFolder folder;
    Log log;
    const match::GameFile file({.file = folder.write("games.pgn", input)}, log);
    file.earlier_games([](const match::GameRecord& /*record*/) { return true; });
}

void read_config_file(const std::string& input) {
    const ScratchFolder folder;
    match::read_match_flags(
        std::vector<std::string>{"-config", "file=" + folder.write("config.json", input)});
}

// An argument a line.
void read_match_arguments(const std::string& input) {
    const std::vector<std::string_view> lines = split(input, '\n');
    const match::MatchRequest request =
        match::read_match_flags(std::vector<std::string>(lines.begin(), lines.end()));
    for (const match::EngineSettings& engine : request.match.engines) {
        const match::Clock clock(engine.limits);
        clock.go_command(chess::Color::white, clock);
    }
}

}  // namespace

Targets match_targets() {
    return {
        {"uci-commands", read_uci_commands,
         seed_texts(
             {"uci\nsetoption name UCI_Chess960 value true\nsetoption name HistoryFill value no\nisready\n"
              "ucinewgame\nposition startpos moves e2e4\ngo wtime 10 btime 900 binc 5 movestogo "
              "3\nstop\nquit",
              "position fen 7k/P7/8/8/8/8/8/K7 w - - 98 1 moves a7a8q\ngo depth 2 movetime 5 infinite",
              "joho debug on\ngo ponder searchmoves e2e4 softnodes 9\nposition startpos\nponderhit\ngo mate "
              "2"})},
        {"uci-replies", read_uci_replies,
         seed_texts({"depth 9 multipv 1 score cp -31 lowerbound nodes 500 pv e2e4\nscore mate 3 string hello",
                     "name Hash Size type spin default 16 min 1 max 64\nname A type combo default b var b "
                     "var c d"})},
        {"book", read_book, seed_files({"match/book.epd", "leela/games.pgn"})},
        {"match-games", read_earlier_games, seed_files({"match/version-1.pgn", "match/version-2.pgn"})},
        {"match-config", read_config_file,
         seed_files({"match/config-v1.json", "match/fastchess-config.json"})},
        {"match-flags", read_match_arguments,
         seed_texts({"-engine\nname=a\ncmd=a\noption.Hash=16\ntc=40/"
                     "1:30+0.1\n-engine\ncmd=b\nst=1\n-each\nnodes=5k\n"
                     "-rounds\n2\n-openings\nfile=b.epd\norder=random\nplies=8\n-sprt\nelo0=0\nelo1=5\nalpha="
                     "0.05\nbeta=0.05\n"
                     "-draw\nmovenumber=40\nmovecount=8\nscore=10\n-resign\nmovecount=3\nscore=400\n-"
                     "pgnout\nfile=a.pgn"})}};
}

}  // namespace plyline::fuzz
