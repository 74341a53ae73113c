#include "search/uci_text.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/ranges.h>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "search/score.h"

namespace plyline::search {
namespace {

constexpr std::array<std::string_view, 10> kGoKeys = {"nodes",     "softnodes", "depth", "mate", "movetime",
                                                      "movestogo", "wtime",     "btime", "winc", "binc"};
using GoValues = std::map<std::string_view, int64_t>;

constexpr double kMillisecond = 1e-3;

// Kept in hand for the pipes and the scheduler.
constexpr double kReserveSeconds = 0.025;
constexpr int64_t kMostMovesPlanned = 25;

// An iteration takes about as long as all before it, so one that starts at half the share ends near it.
void share_out_clock(double clock, double increment, int64_t moves_to_go, Limits& limits) {
    const double usable = std::max(clock - kReserveSeconds, 0.0);
    const auto moves = static_cast<double>(std::min(moves_to_go, kMostMovesPlanned));
    const double share = usable / moves + 0.75 * increment;
    const double most = std::min(2.5 * share, usable / 2);
    limits.most_seconds = std::min(most, limits.most_seconds.value_or(most));
    limits.enough_seconds = std::min(share, most) / 2;
}

// Of words that start with its key.
int64_t parse_go_value(Words words) {
    const std::optional<int64_t> value = parse_integer(words.size() > 1 ? words[1] : "");
    if (!value) {
        throw Error("go {} needs an integer", words.front());
    }
    return std::max<int64_t>(*value, 0);  // A clock that has run out can be negative.
}

Limits limits_of(GoValues& values, chess::Color side_to_move) {
    const auto seconds = [&](std::string_view key) {
        return kMillisecond * static_cast<double>(values[key]);
    };
    Limits limits;
    if (values.contains("nodes")) {
        limits.nodes = values["nodes"];
    }
    if (values.contains("softnodes")) {
        limits.enough_nodes = values["softnodes"];
    }
    if (values.contains("depth")) {
        limits.depth = static_cast<int>(std::min<int64_t>(values["depth"], kMostPlies));
    }
    if (values["mate"] > 0) {
        limits.mate = static_cast<int>(std::min<int64_t>(values["mate"], kMostPlies));
    }
    if (values.contains("movetime")) {
        limits.most_seconds = seconds("movetime");
    }
    const bool is_white = side_to_move == chess::Color::white;
    if (const std::string_view clock = is_white ? "wtime" : "btime"; values.contains(clock)) {
        const int64_t moves_to_go = values["movestogo"] > 0 ? values["movestogo"] : kMostMovesPlanned;
        share_out_clock(seconds(clock), seconds(is_white ? "winc" : "binc"), moves_to_go, limits);
    }
    return limits;
}

}  // namespace

void play_uci_moves(Words words, chess::Game& game) {
    for (const std::string_view text : words) {
        const std::optional<chess::Move> move = chess::parse_uci(game.position(), text);
        if (!move) {
            throw Error("{} is not a legal move in {}", quote(text), to_fen(game.position()));
        }
        game.play(*move);
    }
}

chess::Game parse_position_command(Words words) {
    const auto moves = std::ranges::find(words, "moves");
    const Words start(words.begin(), moves);
    chess::Game game;
    if (!start.empty() && start.front() == "fen") {
        game = chess::Game(chess::parse_fen(fmt::to_string(fmt::join(start.subspan(1), " "))));
    } else if (start.size() != 1 || start.front() != "startpos") {
        throw Error("position needs 'startpos' or 'fen FEN', and then perhaps 'moves'");
    }
    play_uci_moves(words.subspan(std::min(start.size() + 1, words.size())), game);
    return game;
}

GoCommand parse_go_command(Words words, const chess::Position& position, bool has_soft_nodes) {
    GoCommand command;
    GoValues values;
    std::vector<chess::Move> root_moves;
    bool takes_moves = false;
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string_view word = words[index];
        if (word == "infinite") {
            command.is_infinite = true;
        } else if (word == "ponder") {
            command.ponders = true;
        } else if (word == "searchmoves") {
            takes_moves = true;
        } else if (std::ranges::find(kGoKeys, word) != kGoKeys.end()) {
            values[word] = parse_go_value(words.subspan(index++));
        } else if (const auto move = chess::parse_uci(position, word); move && takes_moves) {
            root_moves.push_back(*move);
        } else {
            command.ignored_words.push_back(word);
        }
    }
    if (has_soft_nodes && values.contains("nodes") && !values.contains("softnodes")) {
        values["softnodes"] = values["nodes"];
        values.erase("nodes");
    }
    Limits& limits = command.limits;
    limits = limits_of(values, position.side_to_move());
    limits.root_moves = std::move(root_moves);
    const bool has_limit =
        limits.nodes || limits.enough_nodes || limits.depth || limits.mate || limits.most_seconds;
    command.is_infinite = command.is_infinite || !has_limit;
    return command;
}

std::string info_line(const Finding& finding, bool is_chess960) {
    const auto new_nodes = static_cast<double>(finding.nodes - finding.kept_nodes);
    const double rate = finding.seconds > 0 ? new_nodes / finding.seconds : 0;
    std::string line =
        fmt::format("info depth {} score {} {} nodes {} nps {:.0f} time {:.0f}", finding.depth,
                    finding.mate_in ? "mate" : "cp", finding.mate_in.value_or(finding.centipawns),
                    finding.nodes, rate, finding.seconds / kMillisecond);
    line += finding.line.empty() ? "" : " pv";
    for (const chess::Move move : finding.line) {
        line += ' ' + chess::to_uci(move, is_chess960);
    }
    return line + '\n';
}

std::string best_move_line(const Finding& finding, bool is_chess960, bool names_reply) {
    if (finding.line.empty()) {
        return "bestmove (none)\n";
    }
    std::string line = "bestmove " + chess::to_uci(finding.line[0], is_chess960);
    if (names_reply && finding.line.size() > 1) {
        line += " ponder " + chess::to_uci(finding.line[1], is_chess960);
    }
    return line + '\n';
}

}  // namespace plyline::search
