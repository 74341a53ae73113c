#include "match/probe.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <thread>

#include "core/error.h"
#include "core/signals.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "match/engine.h"

namespace plyline::match {
namespace {

// Quiet, in no opening book or tablebase, and with 8 to 32 pieces. Signatures rest on them and on the limits
// below, so after a change here no stored match would continue.
constexpr std::array<std::string_view, 8> kProbePositions = {
    "r1bq1rk1/1pp1npbp/p1np2p1/4p3/2P5/PPN1P1P1/3PNPBP/R1BQ1RK1 w - - 1 12",
    "2rq1rk1/pb2bppp/1p2pn2/8/3P4/P1N1B3/1P2QPPP/1B1R1RK1 b - - 3 18",
    "2kr3r/pp3ppp/2n1b3/8/8/1P3N2/P4PPP/2R1RBK1 w - - 2 22",
    "6k1/p2q1pp1/1p3n1p/8/8/1P2B2P/P3QPP1/1R4K1 b - - 1 29",
    "8/1p2kpp1/p1b4p/8/1P6/P3NP2/5KPP/8 w - - 4 37",
    "3r2k1/5pp1/1q5p/8/8/6P1/5PKP/R7 w - - 2 41",
    "8/5pk1/6p1/8/P6P/1r4P1/5PK1/R7 b - - 5 48",
    "8/3k4/1p4p1/8/2P5/1P2K1P1/8/5N2 b - - 3 55"};

// Of the kind that its games have, which it must therefore obey. No clock, since that would not repeat.
SearchLimits probe_limits(const SearchLimits& own) {
    constexpr uint64_t kMostNodes = 100;
    constexpr uint64_t kMostDepth = 2;
    if (own.nodes) {
        return {.nodes = std::min(*own.nodes, kMostNodes), .timeout = own.timeout};
    }
    return {.depth = std::min(own.depth.value_or(kMostDepth), kMostDepth), .timeout = own.timeout};
}

// More threads would not repeat, and a second large hash table might not fit in memory.
EngineSettings probe_settings(EngineSettings settings) {
    std::erase_if(settings.options, [](const OptionValue& option) {
        return to_lower(option.name) == "threads" || to_lower(option.name) == "hash";
    });
    settings.limits = probe_limits(settings.limits);
    settings.stderr_file.clear();
    return settings;
}

}  // namespace

bool Answers::has_varied_scores() const {
    return std::ranges::adjacent_find(scores, std::not_equal_to()) != scores.end();
}

int64_t Answers::largest_difference(const Answers& other) const {
    int64_t largest = 0;
    for (size_t place = 0; place < scores.size(); ++place) {
        largest = std::max(largest, std::abs(scores[place] - other.scores[place]));
    }
    return largest;
}

std::optional<Answers> Prober::ask(const EngineSettings& settings, bool is_backwards) const {
    // An engine that plays by the clock may not know "go depth", and would search for ever.
    constexpr double kSecondsToHeedDepth = 5;
    Player player(probe_settings(settings));
    const Clock clock(player.settings.limits);
    const bool has_own_limit = settings.limits.nodes || settings.limits.depth;
    const double seconds = has_own_limit ? clock.time_allowed() : kSecondsToHeedDepth;
    const std::string go = clock.go_command(chess::Color::white, clock);
    try {
        const Stopwatch asking;
        player.has_started = true;  // The real player's first process has made any complaints.
        Engine engine(player, call_off_, log_);
        engine.use_one_thread();
        constexpr size_t kCount = kProbePositions.size();
        Answers answers{std::vector<int64_t>(kCount), std::vector<std::string>(kCount)};
        for (size_t step = 0; step < kCount; ++step) {
            const size_t place = is_backwards ? kCount - 1 - step : step;
            engine.start_game(false);
            const SearchResult result =
                engine.search(fmt::format("position fen {}\n{}", kProbePositions[place], go), seconds);
            answers.scores[place] = result.summary.score() ? result.summary.score()->centipawns() : 0;
            answers.moves[place] = result.move;
        }
        answers.remarks = engine.first_words();
        answers.seconds = asking.seconds();
        engine.quit();
        return answers;
    } catch (const EngineFault&) {
        throw_if_stopped();
    } catch (const Error&) {
        throw_if_stopped();
    }
    // If it fails in its games too, those will say how.
    return std::nullopt;
}

// Two processes may share their random numbers, if those are seeded by the time in seconds. Another order of
// questions shows that at no cost. Only if it makes a difference, as it also does to an engine that remembers
// its searches, do we wait for the next second.
std::optional<Answers> Prober::ask_again(const EngineSettings& settings, const Answers& first) const {
    std::optional<Answers> second = ask(settings, true);
    if (!second || (second->scores == first.scores && second->moves == first.moves)) {
        return second;
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return ask(settings);
}

std::optional<Answers> Prober::ask_twice(const EngineSettings& settings) const {
    std::optional<Answers> first = ask(settings);
    const std::optional<Answers> second = first ? ask_again(settings, *first) : std::nullopt;
    if (!second || second->scores != first->scores) {
        return std::nullopt;
    }
    if (second->moves != first->moves) {
        first->moves.clear();
    }
    return first->has_varied_scores() || !first->moves.empty() ? first : std::nullopt;
}

std::optional<Answers> Prober::ask_roughly(const EngineSettings& settings) const {
    // So few answers understate the noise.
    constexpr int64_t kMargin = 3;
    constexpr int64_t kLeastRangeInTolerances = 4;
    std::optional<Answers> first = ask(settings);
    if (!first) {
        return std::nullopt;
    }
    for (const bool is_backwards : {true, false}) {
        const std::optional<Answers> again = ask(settings, is_backwards);
        if (!again) {
            return std::nullopt;
        }
        first->tolerance = std::max(first->tolerance, kMargin * first->largest_difference(*again));
    }
    first->moves.clear();
    const auto [lowest, highest] = std::ranges::minmax(first->scores);
    return highest - lowest > kLeastRangeInTolerances * first->tolerance ? first : std::nullopt;
}

}  // namespace plyline::match
