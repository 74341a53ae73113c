// A UCI engine for match-run's tests. It plays arbitrary but repeatable moves, and misbehaves on request:
//
//   mock-engine [KEY=VALUE]...
//     style=N      another series of moves
//     score=CP     the score that it reports; "none" for no info lines, "material" to count the pieces
//     greed=N      take something, if it can, in N searches of 100
//     info=TEXT    print this line in each search, with spaces for its underscores; say=TEXT does so on
//     stderr share=X      think for this share of the time that it may use net=FILE     its built-in net. A
//     net's bytes choose the moves; one that starts with "bad" is not loaded fallback=N   the net after such
//     a one, in place of the built-in fault=KIND   crash, hang, illegal, flood, deaf, late-exit or mute; or a
//     search that is slow (2.5 s,
//                  reading nothing), patient (until it has answered isready twice) or endless
//                  While it ponders: chatty, or ponders-on after stop
//     at=N         at its Nth search of a game's position, rather than a bare FEN (default 2)
//     log=FILE     append its process id, and every command, to this file
//     helper=1     start a process that never ends, and log that one's id too
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <thread>

#include <fmt/format.h>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "core/checksum.h"
#include "core/random.h"
#include "core/text.h"

namespace plyline::chess {
namespace {

[[noreturn]] void sleep_for_ever() {
    while (true) {
        pause();
    }
}

void say(const std::string& line) {
    std::cout << line << '\n' << std::flush;
}

class MockEngine {
public:
    explicit MockEngine(std::map<std::string, std::string> keys) : keys_(std::move(keys)) {
        keys_.insert({{"style", "0"}, {"score", "0"}, {"share", "0"}, {"at", "2"}, {"greed", "0"}});
        load_net(keys_["net"]);
        log_.open(keys_["log"], std::ios::app);
        log_ << "pid " << getpid() << '\n' << std::flush;
        if (keys_.contains("helper")) {
            const pid_t helper = fork();
            if (helper == 0) {
                sleep_for_ever();
            }
            log_ << "pid " << helper << '\n' << std::flush;
        }
    }

    void obey(const std::string& line) {
        log_ << line << '\n' << std::flush;
        if (line == "uci" && keys_["fault"] != "mute") {
            say("A banner\nid name Mock\nid author plyline\noption name Hash type spin default 1 min 1 max "
                "64");
            say("option name Clear type button\noption name Book type string default <empty>");
            say("option name EvalFile type string default\noption name UCI_Chess960 type check default "
                "false\noption name Ponder type check default false\nuciok");
        } else if (line == "isready") {
            say("readyok\r");
        } else if (line.starts_with("setoption")) {
            set_option(split_words(line));
        } else if (line.starts_with("position")) {
            set_position(line);
        } else if (line.starts_with("go ponder")) {
            pondering_ = line;
            // More than a pipe holds.
            for (int count = 0; count < 10'000 && keys_["fault"] == "chatty"; ++count) {
                say("info currmove e2e4");
            }
            log_ << "has pondered\n" << std::flush;
        } else if ((line == "ponderhit" || (line == "stop" && keys_["fault"] != "ponders-on")) &&
                   !pondering_.empty()) {
            const std::string go = std::exchange(pondering_, "");
            search(line == "stop" ? std::vector<std::string_view>() : split_words(go));
        } else if (line.starts_with("go")) {
            search(split_words(line));
        }
    }

private:
    void load_net(const std::string& path) {
        std::ifstream file(path);
        const std::string bytes(std::istreambuf_iterator<char>(file), {});
        if (!bytes.empty() && !bytes.starts_with("bad")) {
            net_ = checksum(bytes);
        } else if (!path.empty()) {
            say("info string that is not my kind of header");
            net_ = keys_.contains("fallback") ? checksum(keys_["fallback"]) : net_;
        }
    }

    void set_option(const std::vector<std::string_view>& words) {
        if (words[2] == "EvalFile") {
            is_net_missing_ = !std::ifstream(std::string(words.back()));
            load_net(std::string(words.back()));
        } else if (words[2] == "UCI_Chess960") {
            is_chess960_ = words.back() == "true";
        } else if (words[2] != "Hash" && words[2] != "Clear" && words[2] != "Book" && words[2] != "Ponder") {
            say("Never heard of " + std::string(words[2]));
        }
    }

    void set_position(std::string_view line) {
        constexpr std::string_view kFen = "position fen ";
        constexpr std::string_view kMoves = " moves ";
        const size_t moves = line.find(kMoves);
        is_in_game_ = moves != std::string_view::npos || !line.starts_with(kFen);
        position_ =
            line.starts_with(kFen) ? parse_fen(line.substr(0, moves).substr(kFen.size())) : Position::start();
        if (moves != std::string_view::npos) {
            for (const std::string_view move : split_words(line.substr(moves + kMoves.size()))) {
                position_.play(parse_uci(position_, move).value());
            }
        }
    }

    void think(const std::vector<std::string_view>& words) {
        const std::string_view own_clock = position_.side_to_move() == Color::white ? "wtime" : "btime";
        for (size_t at = 0; at + 1 < words.size(); ++at) {
            if (words[at] == own_clock || words[at] == "movetime") {
                const double milliseconds = std::stod(keys_["share"]) * std::stod(std::string(words[at + 1]));
                std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(milliseconds));
            }
        }
    }

    void search(const std::vector<std::string_view>& words) {
        if (is_net_missing_) {
            say("info string ERROR: my net is missing");
        }
        const std::string fault = is_in_game_ && ++searches_ == std::stoi(keys_["at"]) ? keys_["fault"] : "";
        misbehave(fault);
        think(words);
        const Move move = choose(position_);
        Position next = position_;
        next.play(move);
        const std::string reply = has_legal_move(next) ? " ponder " + to_uci(choose(next), is_chess960_) : "";
        if (keys_["score"] == "material") {
            say(fmt::format(
                "info depth 3 seldepth 5 score cp {} nodes 77 nps 900 hashfull 4 tbhits 2 time 0 pv {}",
                material(), to_uci(move, is_chess960_)));
        } else if (keys_["score"] != "none") {
            say("info depth 3 nodes 77 score cp " + keys_["score"]);
        }
        if (std::string line = keys_["info"]; !line.empty()) {
            std::ranges::replace(line, '_', ' ');
            say(line);
        }
        if (!keys_["say"].empty()) {
            std::cerr << keys_["say"] + '\n';
        }
        say("bestmove " + (fault == "illegal" ? "a1a1}" : to_uci(move, is_chess960_)) + reply + " ");
    }

    Move choose(const Position& position) {
        const MoveList moves = legal_moves(position);
        const uint64_t key = random_key(position.key(), std::stoi(keys_["style"]) + net_);
        const auto* const capture =
            std::ranges::find_if(moves, [&](Move move) { return position.is_capture(move); });
        return capture != moves.end() && scramble(key) % 100 < std::stoul(keys_["greed"])
                   ? *capture
                   : moves[key % moves.size()];
    }

    int material() const {
        using enum PieceType;
        const Color us = position_.side_to_move();
        int balance = 0;
        for (const auto& [type, worth] :
             {std::pair(pawn, 100), {knight, 300}, {bishop, 300}, {rook, 500}, {queen, 900}}) {
            balance +=
                worth * (count(position_.pieces(us, type)) - count(position_.pieces(opposite(us), type)));
        }
        return balance;
    }

    static void misbehave(const std::string& fault) {
        if (fault == "crash") {
            raise(SIGKILL);
        } else if (fault == "late-exit") {
            std::cerr << "the weights do not fit";
            _exit(3);
        } else if (fault == "hang") {
            std::signal(SIGTERM, SIG_IGN);
            sleep_for_ever();
        } else if (fault == "slow") {
            std::this_thread::sleep_for(std::chrono::milliseconds(2500));
        } else if (fault == "patient" || fault == "endless") {
            std::string line;
            for (int answers = 0; (answers < 2 || fault == "endless") && std::getline(std::cin, line);
                 ++answers) {
                say("readyok");
            }
        } else if (fault == "deaf") {
            close(STDOUT_FILENO);
            sleep_for_ever();
        } else if (fault == "flood") {
            while (std::cout) {
                say("info depth 1");
                std::cerr << "chatter\n";
            }
        }
    }

    std::map<std::string, std::string> keys_;
    std::ofstream log_;
    std::string pondering_;  // The go command, until it is answered.
    Position position_;
    uint64_t net_ = 0;
    int searches_ = 0;
    bool is_in_game_ = false;
    bool is_chess960_ = false;
    bool is_net_missing_ = false;
};

}  // namespace
}  // namespace plyline::chess

int main(int argc, char** argv) {
    std::map<std::string, std::string> keys;
    for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
        const size_t equals = argument.find('=');
        keys[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
    plyline::chess::MockEngine engine(keys);
    for (std::string line; std::getline(std::cin, line);) {
        engine.obey(line);
        if (line == "quit") {
            break;
        }
    }
}
