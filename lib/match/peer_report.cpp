#include "match/peer_report.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/ranges.h>

#include "match/report.h"

namespace plyline::match {
namespace {

double ratio_of(uint64_t part, uint64_t total) {
    return static_cast<double>(part) / static_cast<double>(total);
}

// One engine's results against all the others.
struct Totals {
    size_t engine = 0;
    // With pairs, only those of complete ones.
    std::array<uint64_t, 3> games{};
    std::array<uint64_t, 5> pairs{};
    uint64_t split_pairs = 0;
    EloEstimate estimate;

    uint64_t played() const { return games[0] + games[1] + games[2]; }
    double points() const { return static_cast<double>(games[2]) + static_cast<double>(games[1]) / 2; }
    double percent() const { return points() / static_cast<double>(played()) * 100; }
    double draw_percent(bool of_pairs) const {
        return 100 * (of_pairs ? ratio_of(2 * pairs[2], played()) : ratio_of(games[1], played()));
    }
};

Totals totals_of(const Scoreboard& board, size_t engine) {
    Totals totals{.engine = engine};
    std::vector<uint64_t> rated(board.outcomes(0).size());
    for (size_t pairing = 0; pairing < board.schedule().pairings().size(); ++pairing) {
        const Pairing& players = board.schedule().pairings()[pairing];
        if (engine != players.first && engine != players.second) {
            continue;
        }
        const auto add = [&](std::span<uint64_t> sums, OutcomeCounts counts) {
            for (size_t place = 0; place < counts.size(); ++place) {
                sums[engine == players.first ? place : counts.size() - 1 - place] += counts[place];
            }
        };
        const PairingScore& score = board.score(pairing);
        add(totals.games, score.games);
        add(totals.pairs, score.pairs);
        add(rated, board.outcomes(pairing));
        totals.split_pairs += score.split_pairs;
    }
    if (const auto& pairs = totals.pairs; board.has_pairs()) {
        totals.games = {2 * pairs[0] + pairs[1] + totals.split_pairs,
                        pairs[1] + pairs[3] + 2 * (pairs[2] - totals.split_pairs),
                        2 * pairs[4] + pairs[3] + totals.split_pairs};
    }
    totals.estimate = estimate_elo_unguarded(rated);
    return totals;
}

// The strongest first.
std::vector<Totals> ranking_of(const Scoreboard& board) {
    std::vector<Totals> ranking;
    ranking.reserve(board.names().size());
    for (size_t engine = 0; engine < board.names().size(); ++engine) {
        ranking.push_back(totals_of(board, engine));
    }
    std::ranges::stable_sort(ranking, std::greater(), [](const Totals& totals) {
        return totals.estimate.score >= 0 ? *totals.estimate.score : -1;
    });
    return ranking;
}

std::string limit_text(const SearchLimits& limits) {
    if (const std::optional<TimeControl>& control = limits.time_control) {
        return time_control_tag({.time_control = TimeControl{control->moves, control->base}}) +
               (control->increment > 0 ? fmt::format("+{:.2g}", control->increment) : "");
    }
    if (limits.move_time) {
        return time_control_tag(limits);
    }
    return limits.depth ? fmt::format("{} plies", *limits.depth)
                        : fmt::format("{} nodes", limits.nodes.value_or(0));
}

std::string fastchess_heading(const MatchSettings& settings, const Player& first, const Player& second) {
    const auto both = [](const std::string& one, const std::string& other) {
        return one == other ? one : one + " - " + other;
    };
    const auto with_unit = [](const std::string& value, const char* unit) {
        return value.empty() ? "NULL" : value + unit;
    };
    const std::string book = std::filesystem::path(settings.openings.file).filename();
    return fmt::format("Results of {} vs {} ({}, {}, {}{}{}):\n", first.name, second.name,
                       both(limit_text(first.settings.limits), limit_text(second.settings.limits)),
                       both(with_unit(first.threads, "t"), with_unit(second.threads, "t")),
                       both(with_unit(first.hash, "MB"), with_unit(second.hash, "MB")),
                       book.empty() ? "" : ", ", book);
}

std::string fastchess_duel(const Scoreboard& board) {
    const Totals totals = totals_of(board, 0);
    const EloEstimate& estimate = totals.estimate;
    const auto& pairs = totals.pairs;
    std::string text = fmt::format(
        "Elo: {:.2f} +/- {:.2f}, nElo: {:.2f} +/- {:.2f}\nLOS: {:.2f} %, DrawRatio: {:.2f} %", *estimate.elo,
        *estimate.elo_error, *estimate.normalised_elo, *estimate.normalised_elo_error,
        100 * *estimate.superiority, totals.draw_percent(board.has_pairs()));
    if (board.has_pairs()) {
        text += fmt::format(", PairsRatio: {:.2f}", ratio_of(pairs[3] + pairs[4], pairs[0] + pairs[1]));
    }
    text += fmt::format("\nGames: {}, Wins: {}, Losses: {}, Draws: {}, Points: {:.1f} ({:.2f} %)\n",
                        totals.played(), totals.games[2], totals.games[0], totals.games[1], totals.points(),
                        totals.percent());
    if (board.has_pairs()) {
        text += fmt::format("Ptnml(0-2): [{}], WL/DD Ratio: {:.2f}\n", fmt::join(pairs, ", "),
                            ratio_of(totals.split_pairs, pairs[2] - totals.split_pairs));
    }
    return text;
}

std::string fastchess_table(const Scoreboard& board, bool has_pair_column) {
    const size_t width = std::max<size_t>(25, std::ranges::max(board.names(), {}, &std::string::size).size());
    const auto last_column = [&](const std::string& text) {
        return has_pair_column ? fmt::format(" {:>20}\n", text) : "\n";
    };
    std::string text = fmt::format("Rank {:<{}} {:>10}", "Name", width,
                                   fmt::join({"Elo", "+/-", "nElo", "+/-", "Games", "Score", "Draw"}, " ")) +
                       last_column("Ptnml(0-2)");
    int rank = 0;
    for (const Totals& totals : ranking_of(board)) {
        const EloEstimate& estimate = totals.estimate;
        text += fmt::format("{:>4} {:<{}} {:>10.2f} {:>10} {:>9.1f}% {:>9.1f}%", ++rank,
                            board.names()[totals.engine], width,
                            fmt::join({*estimate.elo, *estimate.elo_error, *estimate.normalised_elo,
                                       *estimate.normalised_elo_error},
                                      " "),
                            totals.played(), totals.percent(), totals.draw_percent(board.has_pairs()));
        text += last_column(board.has_pairs() ? fmt::format("[{}]", fmt::join(totals.pairs, ", ")) : "");
    }
    return text;
}

std::string cutechess_table(const Scoreboard& board) {
    std::string text =
        fmt::format("Rank {:<25} {:>7} \n", "Name", fmt::join({"Elo", "+/-", "Games", "Score", "Draw"}, " "));
    int rank = 0;
    for (const Totals& totals : ranking_of(board)) {
        text += fmt::format("{:>4} {:<25} {:>7.0f} {:>7.0f} {:>7} {:>6.1f}% {:>6.1f}% \n", ++rank,
                            board.names()[totals.engine], *totals.estimate.elo, *totals.estimate.elo_error,
                            totals.played(), totals.percent(), totals.draw_percent(false));
    }
    return text;
}

std::string cutechess_colours(const Scoreboard& board) {
    const auto line = [](const std::string& subject, const std::array<uint64_t, 3>& games) {
        const Totals totals{.games = games};
        return totals.played() == 0
                   ? ""
                   : fmt::format("...      {}: {} - {} - {}  [{:.3f}] {}\n", subject, games[2], games[0],
                                 games[1], totals.percent() / 100, totals.played());
    };
    const std::array<uint64_t, 3>& white = board.score(0).games_as_white;
    std::array<uint64_t, 3> black{};
    std::ranges::transform(board.score(0).games, white, black.begin(), std::minus());
    const std::string& name = board.names()[board.schedule().pairings().front().first];
    return line(name + " playing White", white) + line(name + " playing Black", black) +
           line("White vs Black", {white[0] + black[2], white[1] + black[1], white[2] + black[0]});
}

std::string elo_difference_line(const Scoreboard& board, int decimals) {
    const Totals totals = totals_of(board, 0);
    return fmt::format("Elo difference: {1:.{0}f} +/- {2:.{0}f}, LOS: {3:.{0}f} %, DrawRatio: {4:.{0}f} %\n",
                       decimals, *totals.estimate.elo, std::abs(*totals.estimate.elo_error),
                       100 * *totals.estimate.superiority, totals.draw_percent(false));
}

std::string cutechess_sprt_line(const Sprt& sprt, OutcomeCounts counts, Layout layout) {
    constexpr std::array kVerdicts = {"", " - H0 was accepted", " - H1 was accepted"};
    const bool is_original = layout == Layout::cutechess;
    const auto figure = [&](double value) {
        return is_original ? fmt::format("{:.3g}", value) : fmt::format("{:.2f}", value);
    };
    const double ratio = sprt.log_likelihood_ratio(counts);
    const double bound = ratio < 0 && !is_original ? sprt.lower_bound() : sprt.upper_bound();
    return fmt::format("SPRT: llr {} ({:.1f}%), lbound {}, ubound {}{}\n", figure(ratio), 100 * ratio / bound,
                       figure(sprt.lower_bound()), figure(sprt.upper_bound()),
                       kVerdicts[static_cast<size_t>(sprt.verdict(counts))]);
}

}  // namespace

std::string peer_report(const MatchSettings& settings, const std::deque<Player>& players,
                        const Scoreboard& board) {
    const bool is_duel = players.size() == 2;
    const std::optional<Sprt>& sprt = settings.sprt;
    if (settings.layout == Layout::fastchess) {
        return fmt::format("{0:-<50}\n{1}{2}{0:-<50}\n", "",
                           is_duel
                               ? fastchess_heading(settings, players[0], players[1]) + fastchess_duel(board)
                               : fastchess_table(board, true),
                           sprt ? llr_line(*sprt, board.outcomes(0)) + '\n' : "");
    }
    const std::string test = sprt ? cutechess_sprt_line(*sprt, board.outcomes(0), settings.layout) : "";
    if (settings.layout == Layout::cutechess) {
        return (is_duel ? cutechess_colours(board) + elo_difference_line(board, 1)
                        : cutechess_table(board) + '\n') +
               test;
    }
    return (is_duel ? elo_difference_line(board, 2) : fastchess_table(board, false)) + test;
}

std::string fastchess_forfeits(const Scoreboard& board) {
    std::string text;
    for (size_t engine = 0; engine < board.names().size(); ++engine) {
        const auto& [on_time, illegal, crashes, hangs] = board.faults(engine);
        if (on_time + crashes + hangs > 0) {
            text += fmt::format("Player: {}\n  Timeouts: {}\n  Crashed: {}\n", board.names()[engine], on_time,
                                crashes + hangs);
        }
    }
    return text.empty() ? "" : '\n' + text + '\n';
}

}  // namespace plyline::match
