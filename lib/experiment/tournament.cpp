#include "experiment/tournament.h"

#include "core/error.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "core/text.h"

namespace plyline::experiment {
namespace {

constexpr size_t kNetsInRound = 3;
constexpr std::string_view kFormatLine = "# plyline rounds, format 1";
constexpr std::string_view kHeadings = "round\tnet\tgames\tfirst_opening";

struct Journal {
    std::string text = fmt::format("{}\n{}\n", kFormatLine, kHeadings);
    std::map<std::string, uint64_t> games;
    Round last;

    void add(const Round& round, const std::string& net) {
        text += fmt::format("{}\t{}\t{}\t{}\n", round.number, net, round.games, round.first_opening);
        games[net] += round.games;
        last = {round.number, round.number == last.number ? last.nets : Nets(), round.games,
                round.first_opening};
        last.nets.push_back(net);
    }
};

Journal read_journal(const fs::path& path) {
    Journal journal;
    if (!exists(path)) {
        return journal;
    }
    LineReader lines(path);
    if (trim(lines.next().value_or("")) != kFormatLine || trim(lines.next().value_or("")) != kHeadings) {
        throw Error("{}: not a list of rounds in format 1", path.native());
    }
    while (const std::optional<std::string_view> line = lines.next()) {
        const std::vector<std::string_view> cells = split_words(*line);
        if (cells.empty()) {
            continue;
        }
        if (cells.size() != 4 || !parse_count(cells[0]) || !parse_count(cells[2]) || !parse_count(cells[3])) {
            throw Error("{}: {} is not a round, a net and two counts", lines.where(), quote(*line));
        }
        journal.add({*parse_count(cells[0]), {}, *parse_count(cells[2]), *parse_count(cells[3])},
                    std::string(cells[1]));
    }
    return journal;
}

bool has(const Nets& nets, const std::string& net) {
    return std::ranges::count(nets, net) > 0;
}

void move_if_present(const fs::path& from, const fs::path& to) {
    if (exists(from)) {
        fs::rename(from, to);
    }
}

void drop_open_round(const fs::path& folder) {
    fs::remove(folder / "out_temp.pgn");
    fs::remove(folder / "rounds.tsv.next");
}

// Of the nets that are owed games, the new ones come first, then the others by promise, and last those that
// have no rated game yet.
Round open_round(const fs::path& folder, Journal journal, const RoundPolicy& policy, Nets nets,
                 const Nets& by_promise) {
    std::ranges::stable_sort(nets, {}, [&](const std::string& net) {
        return journal.games[net] == 0 ? -1 : std::ranges::find(by_promise, net) - by_promise.begin();
    });
    const Round last = journal.last;
    Round round = {
        last.number + 1, {}, (policy.round_games + 1) / 2 * 2, last.first_opening + last.games / 2};
    for (size_t place = 0; const std::string& net : nets) {
        const uint64_t played = journal.games[net];
        const bool is_promising = played > 0 && ++place <= kNetsInRound;
        const uint64_t due = std::max(policy.least_games, is_promising ? policy.most_games : 0);
        if (played < due && round.nets.size() < kNetsInRound) {
            round.nets.push_back(net);
            round.games = std::min(round.games, (due - played + 1) / 2 * 2);
        }
    }
    for (const std::string& net : round.nets) {
        journal.add(round, net);
    }
    if (!round.nets.empty()) {
        write_whole_file(folder / "rounds.tsv.next", journal.text);
    }
    return round;
}

}  // namespace

std::map<std::string, uint64_t> games_played(const fs::path& folder) {
    if (exists(folder / "out.pgn.next")) {
        fs::remove(folder / "out_temp.pgn");
        move_if_present(folder / "rounds.tsv.next", folder / "rounds.tsv");
        fs::rename(folder / "out.pgn.next", folder / "out.pgn");
    }
    return read_journal(folder / "rounds.tsv").games;
}

bool confirm_players(const fs::path& folder, Signatures players, bool have_flags_changed, Log& log) {
    const bool are_same = add_signatures(folder / "out.pgn", players);
    const auto baseline = players.find(kBaselineName);
    if (are_same && !(have_flags_changed && baseline != players.end() && baseline->second.empty())) {
        return true;
    }
    fs::path earlier = folder / "earlier_1";
    for (int number = 2; exists(earlier / "out.pgn"); ++number) {
        earlier = folder / fmt::format("earlier_{}", number);
    }
    create_directories(earlier);
    drop_open_round(folder);
    // out.pgn goes last, so that after a kill the change is found again.
    for (const char* file : {"ordo.out", "ordo.json", "rounds.tsv", "out.pgn"}) {
        move_if_present(folder / file, earlier / file);
    }
    log.info(
        "an engine, a net or a limit has changed, so the nets are played again; the games so far are now in "
        "{}",
        earlier.native());
    return false;
}

bool close_round(const fs::path& folder, Log& log) {
    keep_last_match(folder / "out_temp.pgn", log);
    Signatures players;
    add_signatures(folder / "out_temp.pgn", players);
    if (!confirm_players(folder, players, false, log)) {
        return false;
    }
    OutputFile all(folder / "out.pgn.next");
    std::vector<std::byte> buffer(size_t{1} << 20);
    for (const fs::path& path : {folder / "out.pgn", folder / "out_temp.pgn"}) {
        InputFile part(exists(path) ? path : "/dev/null");
        while (const size_t count = part.read_some(buffer)) {
            all.write(std::span(buffer).first(count));
        }
    }
    all.commit();
    games_played(folder);
    return true;
}

Plan plan_round(const fs::path& folder, const RoundPolicy& policy, Nets nets, Log& log) {
    Journal journal = read_journal(folder / "rounds.tsv");
    Plan plan = {.round = read_journal(folder / "rounds.tsv.next").last};
    const auto is_gone = [&](const std::string& net) { return !exists(folder / net); };
    if (std::ranges::any_of(plan.round.nets, is_gone)) {
        log.info("one of its nets is gone, so round {} is planned again", plan.round.number);
        drop_open_round(folder);
        plan.round = {};
    }

    const rating::Standings standings = update_ranking(folder, log);
    const Nets rated = ranked_names(standings, 0, policy.rated_games);
    Signatures players;
    add_signatures(folder / "out.pgn", players);
    const auto is_done = [&](const std::string& net) {
        return has(nets, net) && journal.games[net] >= policy.least_games;
    };
    std::ranges::copy_if(nets, std::back_inserter(plan.unrated), [&](const std::string& net) {
        return is_done(net) && players.contains(net) && !has(rated, net);
    });
    // Only a net that has had its games is pruned, or displaces another. None is while a round is open.
    uint64_t place = 0;
    std::ranges::copy_if(rated, std::back_inserter(plan.pruned), [&](const std::string& net) {
        return policy.kept_nets > 0 && plan.round.nets.empty() && is_done(net) && ++place > policy.kept_nets;
    });
    const auto cannot_play = [&](const std::string& net) { return !has(nets, net); };
    const bool must_wait = std::ranges::any_of(plan.round.nets, cannot_play);
    std::erase_if(nets,
                  [&](const std::string& net) { return has(plan.unrated, net) || has(plan.pruned, net); });
    plan.best = ranked_names(standings, -1);
    std::erase_if(plan.best, cannot_play);
    if (must_wait) {
        plan.round = {};
    } else if (plan.round.nets.empty()) {
        plan.round =
            open_round(folder, journal, policy, nets, ranked_names(standings, policy.explore_factor));
    }
    return plan;
}

}  // namespace plyline::experiment
