// match-tune: tunes an engine's UCI options by SPSA.
#include "commands/match/match_outputs.h"
#include "commands/tool_main.h"
#include "commands/tune/tune_flags.h"
#include "core/error.h"
#include "core/signals.h"
#include "tune/result_text.h"
#include "tune/tune_json.h"

namespace plyline::tune {
namespace {

constexpr std::string_view kHelp = R"(match-tune: tune an engine's UCI options by SPSA

Usage: match-tune --parameters FILE -engine KEY=VALUE... [FLAGS]

  --parameters FILE           The options to tune, or - for standard input, in OpenBench's lines:
                              name, int|float, value, min, max, c_end, r_end
  --run DIR                   Where the tune is kept, so that the same command continues it
                              (default: a folder tune-* here, named after the settings).
  --iterations N              Steps of the whole tune (default 25000).
  --pairs-per N               Pairs of games for each step (default 8).
  --alpha X                   How fast the steps shrink (default 0.602).
  --gamma X                   How fast the two sides' values draw together (default 0.101).
  --a-ratio X                 Damps the first steps; a share of the iterations (default 0.1).
  --max-time TIME             Start no more pairs after this long.
  --json                      Print the result as JSON.
  --quiet                     Print nothing but errors to stderr.
  --help, -h                  Show this help.
  --version                   Show the version.

These are match-run's, and so are its other flags for playing games:
  -engine KEY=VALUE...        The engine, which plays itself: cmd= tc= nodes= depth= option.NAME= ...
  -each KEY=VALUE...          The same keys.
  -openings KEY=VALUE...      Where games start: file= order= ... (default: 8 random plies).
  -variant NAME               standard, fischerandom or dfrc.
  -draw KEY=VALUE...          Adjudicate draws: movenumber= movecount= score=
  -resign KEY=VALUE...        Adjudicate losses: movecount= score= twosided=
  -tb DIR                     Adjudicate by Syzygy tablebases.
  -use-affinity               Bind each game to its own cores.
  -concurrency N              Games at once (default: the cores, divided by the engine's Threads).
  -srand N, --seed N          The seed of the openings and the perturbations (default: a new one).
  -pgnout KEY=VALUE...        Add the games to file=.

Example:
  match-tune --parameters spsa.txt -engine cmd=./engine tc=10+0.1 -openings file=book.epd order=random \
             --iterations 2000 --run tunes/a

The manual: man match-tune
)";

int run(std::span<const std::string> arguments, Log& log) {
    const TuneRequest request = read_tune_flags(arguments);
    if (request.games.wants_help || request.games.wants_version) {
        print_output(request.games.wants_help ? std::string(kHelp) : version_line("match-tune"));
        return 0;
    }
    log.set_quiet(request.games.is_quiet);
    watch_stop_signals();
    match::check_outputs(request.games.match, "");
    const std::vector<Parameter> parameters = read_parameters(request.parameter_file, log);
    match::MatchLog match_log(request.games.match.log, log);
    PairPlayer player(request.games.match, parameters, match_log);
    Tuner tuner(request.options, parameters, player, log);
    const auto print_result = [&] {
        print_output(request.games.wants_json ? state_json(tuner.state()) : result_text(tuner.state()));
    };
    try {
        tuner.run();
    } catch (const Interrupted&) {
        print_result();
        throw;
    }
    print_result();
    return 0;
}

}  // namespace
}  // namespace plyline::tune

int main(int argc, char** argv) {
    return plyline::raw_tool_main("match-tune", argc, argv, plyline::tune::run);
}
