// A UCI engine for match-tune's tests, whose strength has a known optimum in eight options.
//
// Its moves are arbitrary. At each it reports a lost position with a chance in proportion to 1 + 16 d^2,
// where d is its options' distance from the optimum, each in units of its range. So games need
// "-resign movecount=1 score=500", and then last a few plies. The environment may hold:
//
//   TUNABLE_LOG=FILE        append its process id, and every command, to this file
//   TUNABLE_DELAY=MS        think for so long
//   TUNABLE_CRASH_ABOVE=N   crash in a search if Aspiration is above this
//   TUNABLE_READS_ONCE=1    ignore options after the first "isready"
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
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

struct Knob {
    std::string_view name;
    double min;
    double max;
    double best;
    double value;
    bool is_float = false;
};

double number_from_environment(const char* name, double otherwise) {
    const char* text = std::getenv(name);
    return text ? std::stod(text) : otherwise;
}

class TunableEngine {
public:
    std::string answer(std::string_view line) {
        if (line == "uci") {
            return introduction();
        }
        is_deaf_ = is_deaf_ || (line == "isready" && number_from_environment("TUNABLE_READS_ONCE", 0) == 1);
        if (line.starts_with("setoption name ") && !is_deaf_) {
            set_option(line);
        } else if (line.starts_with("position")) {
            position_line_ = line;
        } else if (line.starts_with("go")) {
            return search();
        }
        return line == "isready" ? "readyok\n" : "";
    }

private:
    std::string introduction() const {
        std::string text = "id name Tunable\noption name Threads type spin default 1 min 1 max 64\n";
        for (const Knob& knob : knobs_) {
            text += fmt::format("option name {} type {} default {}{}\n", knob.name,
                                knob.is_float ? "string" : "spin", knob.value,
                                knob.is_float ? "" : fmt::format(" min {} max {}", knob.min, knob.max));
        }
        return text + "uciok\n";
    }

    void set_option(std::string_view line) {
        for (Knob& knob : knobs_) {
            if (const std::string start = fmt::format("setoption name {} value ", knob.name);
                line.starts_with(start)) {
                knob.value = std::stod(std::string(line.substr(start.size())));
            }
        }
    }

    Position position() const {
        const std::string_view line = position_line_;
        const std::string_view start = line.substr(0, line.find(" moves "));
        const size_t fen = start.find("fen ");
        Position reached =
            fen == std::string_view::npos ? Position::start() : parse_fen(start.substr(fen + 4));
        for (const std::string_view word : split_words(line.substr(start.size()))) {
            if (word != "moves") {
                reached.play(parse_uci(reached, word).value());
            }
        }
        return reached;
    }

    std::string search() const {
        constexpr double kLeastRisk = 0.1;
        constexpr double kSteepness = 16;
        if (knobs_.front().value > number_from_environment("TUNABLE_CRASH_ABOVE", knobs_.front().max)) {
            std::_Exit(1);
        }
        std::this_thread::sleep_for(
            std::chrono::duration<double, std::milli>(number_from_environment("TUNABLE_DELAY", 0)));
        double squared_distance = 0;
        for (const Knob& knob : knobs_) {
            const double share = (knob.value - knob.best) / (knob.max - knob.min);
            squared_distance += share * share;
        }
        Random random(checksum(position_line_));
        const bool gives_up = random.uniform() < kLeastRisk * (1 + kSteepness * squared_distance);
        const MoveList moves = legal_moves(position());
        return fmt::format("info depth 1 score cp {}\nbestmove {}\n", gives_up ? -1000 : 0,
                           to_uci(moves[random.below(moves.size())]));
    }

    std::array<Knob, 8> knobs_ = {{{"Aspiration", 0, 100, 30, 50},
                                   {"Futility", 0, 400, 280, 200},
                                   {"Razor", 100, 900, 340, 500},
                                   {"Contempt", -50, 50, -20, 0},
                                   {"King's Safety", 0, 200, 140, 100},
                                   {"History", 0, 20000, 14000, 10000},
                                   {"LmrBase", 0, 2, 0.6, 1, true},
                                   {"LmrDivisor", 1, 4, 3.1, 2.5, true}}};
    std::string position_line_ = "position startpos";
    bool is_deaf_ = false;
};

}  // namespace
}  // namespace plyline::chess

int main() {
    const char* log_path = std::getenv("TUNABLE_LOG");
    std::ofstream log(log_path ? log_path : "", std::ios::app);
    log << "pid " << getpid() << '\n' << std::flush;
    plyline::chess::TunableEngine engine;
    for (std::string line; std::getline(std::cin, line) && line != "quit";) {
        log << line << '\n' << std::flush;
        std::cout << engine.answer(line) << std::flush;
    }
}
