#include "rating/read_results.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>

#include "chess/pgn_reader.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/tally.h"
#include "rating/pair_finder.h"
#include "rating/roster.h"

namespace plyline::rating {
namespace {

using chess::PgnResult;

class Collector {
public:
    Collector(const GameSelection& selection, Log& log)
        : selection_(selection), log_(log), roster_(selection) {}

    void read(const std::string& path, size_t threads) {
        read_game_batches(path, {threads, selection_.finds_pairs}, [&](const GameBatch& batch) {
            take_batch(batch);
            count_games();
            games_read_ += batch.games.size();
            if (games_read_ >= kBatchGames) {
                log_.progress(fmt::format("read {} games", format_count(games_read_)));
            }
        });
    }

    Results finish(std::string_view source) {
        for (const std::string& line : unrated_.lines("game")) {
            log_.warn("not rated: {}", line);
        }
        warn_of(doubtful_);
        // Where no game has anything after its tags, none was meant to.
        if (has_seen_movetext_) {
            warn_of(without_movetext_);
        }
        if (selection_.warns_of_absent_names) {
            roster_.warn_of_absent_names(log_);
        }
        if (results_.pairings.empty()) {
            const std::vector<std::string> causes = unrated_.lines("game");
            throw Error("{}: no games to rate among the {} read{}", source, format_count(games_read_),
                        causes.empty() ? "" : ": " + causes.front());
        }
        results_.names = roster_.player_names(log_);
        results_.unrated_games = unrated_.total();
        results_.opening_pairs = pair_finder_.finish();
        return std::move(results_);
    }

private:
    void warn_of(const Tally& doubtful) {
        for (const std::string& line : doubtful.lines("game")) {
            log_.warn("rated by the tags alone: {}", line);
        }
    }

    void take_batch(const GameBatch& batch) {
        const std::vector<uint32_t> entries =
            map_to_vector(batch.spellings, [&](const Spelling& spelling) { return roster_.find(spelling); });
        uint64_t number = batch.games_before;
        for (const GameSummary& game : batch.games) {
            ++number;
            const auto where = [&] {
                return chess::where_in_pgn(batch.file, number, batch.lines_before + game.line);
            };
            has_seen_movetext_ = has_seen_movetext_ || game.has_movetext;
            if (game.has_names) {
                take(game, entries[game.white], entries[game.black], where);
            } else {
                unrated_.add(game.is_damaged ? "with damaged tags" : "without both players' names", where);
            }
        }
    }

    template <typename Where>
    void take(const GameSummary& game, uint32_t white, uint32_t black, const Where& where) {
        roster_.note_appearance(white);
        roster_.note_appearance(black);
        if (!roster_.is_wanted(white) || !roster_.is_wanted(black)) {
            return;
        }
        if (!game.result || *game.result == PgnResult::unfinished) {
            unrated_.add(game.result ? "unfinished" : "without a known result", where);
            return;
        }
        if (white == black) {
            unrated_.add("with one player on both sides", where);
            return;
        }
        if (!selection_.rates_all_games && game.is_breakdown) {
            unrated_.add("forfeited by a crash, a hang or an illegal move", where);
            return;
        }
        if (!selection_.rates_all_games && is_repeat(game, white, black)) {
            unrated_.add("identical to an earlier game of the same players", where);
            return;
        }
        if (game.is_damaged || game.is_truncated) {
            doubtful_.add("truncated or damaged", where);
        } else if (!game.has_movetext) {
            without_movetext_.add("truncated or damaged", where);
        } else if (game.has_conflicting_results) {
            doubtful_.add("with another result after the moves", where);
        }
        if (*game.result != PgnResult::drawn || !selection_.ignores_draws) {
            const Player first = roster_.enrol(white);
            const Player second = roster_.enrol(black);
            uncounted_.push_back({game.opening, first, second,
                                  static_cast<int>(PgnResult::black_won) - static_cast<int>(*game.result)});
        }
    }

    bool is_repeat(const GameSummary& game, uint32_t white, uint32_t black) {
        if (game.moves == 0) {
            return false;
        }
        const size_t known = distinct_games_.size();
        return distinct_games_.number(random_key(game.moves, white, black, *game.result)) < known;
    }

    // In short loops over many games, so that the misses of the cache overlap.
    void count_games() {
        const auto key_of = [](const RatedGame& game) {
            return scramble(uint64_t{game.white} << 32 | game.black);
        };
        constexpr size_t kLookAhead = 16;
        for (size_t index = 0; index < uncounted_.size(); ++index) {
            pairings_.prefetch(key_of(uncounted_[std::min(index + kLookAhead, uncounted_.size() - 1)]));
            RatedGame& game = uncounted_[index];
            game.pairing = pairings_.number(key_of(game));
            if (game.pairing == results_.pairings.size()) {
                results_.pairings.push_back({game.white, game.black});
            }
        }
        for (const RatedGame& game : uncounted_) {
            results_.pairings[game.pairing].add_game(game.white_half_points);
        }
        for (const RatedGame& game : uncounted_) {
            if (game.opening != 0) {
                pair_finder_.add(PairFinder::pair_key(game.opening, game.white, game.black), game.pairing,
                                 game.white_half_points);
            }
        }
        uncounted_.clear();
    }

    struct RatedGame {
        uint64_t opening;
        Player white;
        Player black;
        int white_half_points;
        uint32_t pairing = 0;
    };

    std::vector<RatedGame> uncounted_;
    const GameSelection& selection_;
    Log& log_;
    Roster roster_;
    KeyIndex pairings_;
    KeyIndex distinct_games_;
    PairFinder pair_finder_;
    Results results_;
    Tally unrated_;
    Tally doubtful_;
    Tally without_movetext_;
    bool has_seen_movetext_ = false;
    uint64_t games_read_ = 0;
};

// By White and then Black, which makes a fit's passes over them local.
void sort_pairings(Results& results) {
    std::vector<std::pair<uint64_t, uint32_t>> order;
    order.reserve(results.pairings.size());
    for (const Pairing& pairing : results.pairings) {
        order.emplace_back(uint64_t{pairing.white} << 32 | pairing.black, order.size());
    }
    std::ranges::sort(order);
    std::vector<Pairing> sorted;
    std::vector<uint32_t> new_index(order.size());
    for (const auto& [players, old_index] : order) {
        new_index[old_index] = static_cast<uint32_t>(sorted.size());
        sorted.push_back(results.pairings[old_index]);
    }
    results.pairings = std::move(sorted);
    for (OpeningPairs& pairs : results.opening_pairs) {
        pairs.first = new_index[pairs.first];
        pairs.second = new_index[pairs.second];
    }
}

}  // namespace

Results read_results(std::span<const std::string> paths, const GameSelection& selection, size_t threads,
                     Log& log) {
    Collector collector(selection, log);
    std::set<std::pair<dev_t, ino_t>> files_read;
    for (const std::string& path : paths) {
        struct stat file = {};
        const bool exists = stat(path == "-" ? "/dev/stdin" : path.c_str(), &file) == 0;
        if (exists && !files_read.emplace(file.st_dev, file.st_ino).second) {
            log.warn("{}: this file is named twice, and is read once", path);
            continue;
        }
        collector.read(path, threads);
    }
    Results results = collector.finish(paths.size() == 1 && paths[0] != "-" ? paths[0] : "the input");
    sort_pairings(results);
    return results;
}

}  // namespace plyline::rating
