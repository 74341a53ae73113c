// match-run: plays UCI engines against each other.
#include <cstdlib>

#include "commands/match/commentator.h"
#include "commands/match/engine_list.h"
#include "commands/match/match_outputs.h"
#include "commands/output_guard.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/signals.h"
#include "match/compliance.h"
#include "match/program.h"

namespace plyline::match {
namespace {

constexpr std::string_view kHelp = R"(match-run: play UCI engines against each other; PGN, Elo, SPRT

Usage: match-run -engine KEY=VALUE... -engine KEY=VALUE... [FLAGS]

  -engine KEY=VALUE...        Add an engine:
      cmd= name= dir=           its program, its name and the folder that it runs in
      arg= args=                one more argument; all its arguments
      option.NAME=              a UCI option
      tc= st= nodes= depth=     its limits: [MOVES/]SECONDS[+INCREMENT]; seconds a move; ...
      timemargin=               milliseconds that it may overstep (default 50)
      timeout=                  seconds to answer uci or isready (default 60)
      restart=on, ponder        a new process for every game; think on the opponent's time
      book= bookdepth=          a Polyglot book, and the most moves to take from it
      stderr=                   a file for its standard error
  -each KEY=VALUE...          The same keys, for every engine. They win over its own.
  -rounds N                   Rounds to play (default 1; no end with -sprt or --max-time).
  -games N                    Games of each pairing in a round (default 2). An even number plays
                              each opening with both colours.
  -repeat [N]                 Play each opening twice, or N times.
  -tournament KIND            roundrobin (default), gauntlet or pyramid.
  -seeds N                    In a gauntlet, the first N engines meet everyone (default 1).
  -noswap, -reverse           Never swap colours; give the first engine Black first.
  -openings KEY=VALUE...      Where games start:
      file= format=             a book in epd, pgn or polyglot, which may be zipped
      order=sequential|random   its order; start= is the first opening, plies= the most from a game
      random=                   this many random plies, alone or after the book's
  -srand N, --seed N          The seed of the openings (default: a new one, which is logged).
  -variant NAME               standard, fischerandom or dfrc.
  -draw KEY=VALUE...          Adjudicate draws: movenumber= movecount= score=
  -resign KEY=VALUE...        Adjudicate losses: movenumber= movecount= score= twosided=
  -maxmoves N                 Adjudicate a draw after N moves by each engine.
  -tb FOLDERS                 Adjudicate by Syzygy tables; also -tbpieces, -tbignore50, -tbadjudicate.
  -sprt KEY=VALUE...          Stop at a verdict: elo0= elo1= alpha= beta= model=
  -pgnout KEY=VALUE...        Add the games to file=. The same command continues the match in it.
                              Also min= notation= append= nodes= seldepth= pv= match_line= ...
                              With file=-, stdout has only PGN and openings default to random.
  -epdout file=FILE           Add each game's last position to FILE.
  -event TEXT, -site TEXT     Those PGN tags.
  -config KEY=VALUE...        Save the match to outname=, or continue the one in file=.
  -concurrency N              Games at once (default 1; 0 for one on each core).
  -use-affinity [CPUS]        Bind each game to processors of its own.
  -output format=NAME         Print the lines of fastchess or cutechess.
  -ratinginterval N           Print the results every N games (default 20 with -sprt).
  -log KEY=VALUE...           Write a log: file= level= engine=true append= compress=
  -check-mate-pvs, -strict    Check the engines' PVs; stop at the first warning.
  -debug                      Show every line to and from the engines.
  --compliance ENGINE [ARGS]  Play nothing; check that an engine follows UCI.
  --max-time TIME             Start no more pairs after this long.
  --json                      Print only the results, as JSON.
  --tsv                       Print only the results, a line for each pairing.
  --signatures                Play nothing; print what identifies each engine's net and settings.
  --quiet                     Print only the results, and nothing but errors to stderr.
  --help, -h                  Show this help.
  --version                   Show the version.

Example:
  match-run -engine name=a cmd=stockfish option.EvalFile=a.nnue -engine name=master cmd=stockfish \
            -each nodes=5000 -openings random=8 -rounds 200 -pgnout file=a.pgn

Also: -gauntlet, -pgn, -quick, -recover, -wait, -force-concurrency, -startup-ms, -ucinewgame-ms, -ping-ms,
      -report, -scoreinterval, -outcomeinterval, -autosaveinterval, -crc32, -show-latency, -testEnv,
      -engines, -bookmode, -resultformat, -randomseed

The manual: man match-run, man plyline-from-fastchess
)";

// OpenBench's worker takes the first version that it finds here, and fishtest's the commit at the line's end.
std::string version_text(Manner manner) {
    const char* commit = std::getenv("PLYLINE_FASTCHESS_COMMIT");
    const std::string claim =
        fmt::format("plyline's match-run, standing in for fastchess alpha 1.8.1 20260606-{}\n",
                    commit ? commit : "58072f23");
    return (manner == Manner::fastchess ? claim : "") + version_line("match-run");
}

// A config.json that nobody asked for by name is a convenience, and never worth failing or destroying for.
void check_config_file(MatchRequest& request, Log& log) {
    try {
        if (!request.config_file.empty()) {
            check_may_replace(request.config_file, {"a match's config file", holds_config});
        }
    } catch (const UsageError& error) {
        if (request.is_config_file_named) {
            throw;
        }
        log.warn("{}", error.what());
        request.config_file.clear();
    }
}

class MatchRun final : public MatchListener {
public:
    MatchRun(const MatchRequest& request, MatchLog& log)
        : request_(request),
          log_(log),
          match_(request.match, log, request.config.match, !request.config_file.empty()),
          commentator_(request, match_, log.console(), print_output) {}

    void play() {
        save();
        try {
            match_.play(*this);
        } catch (const Interrupted&) {
            save();
            commentator_.print_results(false);
            throw;
        } catch (const Error&) {
            save();
            if (request_.match.layout != Layout::own && request_.has_stdout()) {
                commentator_.print_results(false);
            }
            throw;
        } catch (const BrokenPipe&) {
            save();
            // Ctrl-C reaches the reader too, which may have left first.
            throw_if_stopped();
            throw;
        }
        save();
        commentator_.print_results(true);
    }

    void game_started(const Fixture& fixture) override { commentator_.announce_start(fixture); }

    void game_finished(const GameRecord& record, std::string_view reason) override {
        // Each save waits for the disk, which would slow very short games.
        constexpr double kFewestSecondsBetweenSaves = 0.5;
        const uint64_t interval = request_.games_between_saves;
        if (interval > 0 && ++unsaved_games_ >= interval &&
            since_save_.seconds() >= kFewestSecondsBetweenSaves) {
            save();
        }
        commentator_.announce_result(record, reason);
    }

private:
    void save() {
        try {
            if (saves_) {
                write_config(request_.config_file,
                             {request_.config.manner, request_.config.flags, match_.saved()},
                             match_.scoreboard());
            }
        } catch (const Error& error) {
            if (request_.is_config_file_named) {
                throw;
            }
            log_.warn(error.what());
            saves_ = false;
        }
        unsaved_games_ = 0;
        since_save_.restart();
    }

    const MatchRequest& request_;
    MatchLog& log_;
    Match match_;
    Commentator commentator_;
    bool saves_ = !request_.config_file.empty();
    uint64_t unsaved_games_ = 0;
    Stopwatch since_save_;
};

void play(MatchRequest request, Log& console) {
    check_outputs(request.match, request.config_file);
    check_config_file(request, console);
    MatchLog log(request.match.log, console,
                 request.has_stdout() && !request.is_quiet ? MatchLog::Printer(print_output) : nullptr);
    try {
        MatchRun(request, log).play();
    } catch (const Error& error) {
        log.record(LogLevel::fatal, error.what());
        throw;
    }
}

int run(std::span<const std::string> arguments, const std::string& program, Log& log) {
    const Manner manner = manner_of(program);
    watch_stop_signals();
    if (!arguments.empty() && (arguments[0] == "--compliance" || arguments[0] == "-compliance")) {
        if (arguments.size() < 2) {
            throw UsageError("--compliance needs an engine");
        }
        // fastchess takes all the engine's arguments as one.
        check_compliance(
            {.command = arguments[1],
             .arguments = arguments.size() == 3 ? split_arguments(arguments[2])
                                                : std::vector(arguments.begin() + 2, arguments.end())},
            print_output);
        return 0;
    }
    MatchRequest request = read_match_flags(arguments, manner);
    request.program = program;
    log.set_quiet(request.is_quiet);
    if (request.wants_help || request.wants_version) {
        print_output(request.wants_help ? std::string(kHelp) : version_text(manner));
    } else if (request.wants_engine_list) {
        for (const std::string& name : configured_engine_names()) {
            print_output(name + '\n');
        }
    } else if (request.wants_signatures) {
        MatchLog match_log(request.match.log, log);
        print_output(list_signatures(request.match, match_log));
    } else {
        play(request, log);
    }
    return 0;
}

}  // namespace
}  // namespace plyline::match

int main(int argc, char** argv) {
    return plyline::raw_tool_main("match-run", argc, argv,
                                  [&](std::span<const std::string> arguments, plyline::Log& log) {
                                      return plyline::match::run(arguments, argv[0], log);
                                  });
}
