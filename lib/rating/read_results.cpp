#include "rating/read_results.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "chess/pgn_reader.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/tally.h"
#include "core/text.h"
#include "core/utf8.h"
#include "rating/key_index.h"
#include "rating/pair_finder.h"

namespace plyline::rating {
namespace {

using chess::PgnResult;

// Turns names as spelt in the files into players: aliases and encodings are merged, and lists applied.
class Roster {
public:
    explicit Roster(const GameSelection& selection) : selection_(selection) {
        for (const NameRow& row : selection.aliases) {
            for (const std::string& alias : row.cells) {
                const auto entry = main_names_.emplace(alias, row.cells.front()).first;
                if (!alias.empty() && entry->second != row.cells.front()) {
                    throw Error("{}: {} already stands for {}", row.where, quote(alias),
                                quote(entry->second));
                }
            }
        }
        for (const NameRow& row : selection.listed) {
            listed_.insert(main_name(row.cells.front()));
        }
    }

    uint32_t find(std::string_view spelling) {
        const uint32_t number = spellings_.number(checksum(spelling));
        if (number == entry_of_spelling_.size()) {
            const std::string name = to_utf8(spelling);
            const std::string main = main_name(name);
            const auto [known, is_new] = entry_of_name_.emplace(main, entries_.size());
            if (is_new) {
                entries_.push_back({main == name ? std::string(spelling) : main,
                                    listed_.contains(main) == selection_.keeps_listed_only});
            }
            entry_of_spelling_.push_back(known->second);
        }
        return entry_of_spelling_[number];
    }

    bool is_wanted(uint32_t entry) const { return entries_[entry].is_wanted; }

    // Only those with a rated game become players.
    Player enrol(uint32_t entry, std::vector<std::string>& names) {
        if (!entries_[entry].player) {
            entries_[entry].player = static_cast<Player>(names.size());
            names.push_back(entries_[entry].name);
        }
        return *entries_[entry].player;
    }

    void warn_of_absent_names(Log& log) const {
        for (const NameRow& row : selection_.listed) {
            if (!entry_of_name_.contains(main_name(row.cells.front()))) {
                log.warn("{}: no game has the player {}", row.where, quote(row.cells.front()));
            }
        }
    }

private:
    struct Entry {
        std::string name;
        bool is_wanted;
        std::optional<Player> player;
    };

    std::string main_name(const std::string& name) const {
        const auto alias = main_names_.find(name);
        return alias == main_names_.end() ? name : alias->second;
    }

    const GameSelection& selection_;
    std::map<std::string, std::string> main_names_;
    std::set<std::string> listed_;
    KeyIndex spellings_;
    std::vector<uint32_t> entry_of_spelling_;
    std::map<std::string, uint32_t> entry_of_name_;
    std::vector<Entry> entries_;
};

class Collector {
public:
    Collector(const GameSelection& selection, Log& log)
        : selection_(selection), log_(log), roster_(selection) {}

    void read(const std::string& path) {
        constexpr uint64_t kGamesPerProgress = 1 << 16;
        chess::PgnReader reader(path, chess::PgnContent::tags_only);
        const uint64_t games_before = games_read_;
        while (const chess::PgnGame* game = reader.next()) {
            take(*game, reader);
            if (++games_read_ % kGamesPerProgress == 0) {
                log_.progress(fmt::format("read {} games", format_count(games_read_)));
            }
        }
        if (games_read_ == games_before) {
            throw Error("{}: no games; is this a PGN file?", reader.name());
        }
    }

    Results finish(std::string_view source) {
        count_batch();
        for (const std::string& line : unrated_.lines("game")) {
            log_.warn("not rated: {}", line);
        }
        for (const std::string& line : doubtful_.lines("game")) {
            log_.warn("rated by the tags alone: {}", line);
        }
        if (selection_.warns_of_absent_names) {
            roster_.warn_of_absent_names(log_);
        }
        if (results_.pairings.empty()) {
            throw Error("{}: no games to rate among the {} read", source, format_count(games_read_));
        }
        results_.unrated_games = unrated_.total();
        results_.opening_pairs = pair_finder_.finish();
        return std::move(results_);
    }

private:
    void take(const chess::PgnGame& game, const chess::PgnReader& reader) {
        const auto where = [&] { return reader.where(); };
        const std::string_view white_name = game.tags.find("White").value_or("");
        const std::string_view black_name = game.tags.find("Black").value_or("");
        if (white_name.empty() || black_name.empty() || white_name == "?" || black_name == "?") {
            unrated_.add(game.damage.empty() ? "without both players' names" : "with damaged tags", where);
            return;
        }
        const uint32_t white = roster_.find(white_name);
        const uint32_t black = roster_.find(black_name);
        if (!roster_.is_wanted(white) || !roster_.is_wanted(black)) {
            return;
        }
        const std::optional<PgnResult> result = game.result();
        if (!result || *result == PgnResult::unfinished) {
            unrated_.add(result ? "unfinished" : "without a known result", where);
            return;
        }
        if (white == black) {
            unrated_.add("with one player on both sides", where);
            return;
        }
        if (!game.damage.empty() || (game.has_movetext && !game.final_token)) {
            doubtful_.add("cut short or damaged", where);
        } else if (game.final_token && game.final_token != result) {
            doubtful_.add("with another result after the moves", where);
        }
        if (*result != PgnResult::drawn || !selection_.ignores_draws) {
            const Player first = roster_.enrol(white, results_.names);
            const Player second = roster_.enrol(black, results_.names);
            batch_.push_back({selection_.finds_pairs ? PairFinder::opening_key(game.tags, first, second) : 0,
                              first, second,
                              static_cast<int>(PgnResult::black_won) - static_cast<int>(*result)});
        }
        constexpr size_t kBatchGames = 1 << 16;
        if (batch_.size() == kBatchGames) {
            count_batch();
        }
    }

    // Apart from the reading, which would push the pairings out of the cache between one game and the next.
    void count_batch() {
        for (const auto& [opening, white, black, half_points] : batch_) {
            const uint32_t index = pairings_.number(scramble(uint64_t{white} << 32 | black));
            if (index == results_.pairings.size()) {
                results_.pairings.push_back({white, black});
            }
            results_.pairings[index].add_game(half_points);
            if (opening != 0) {
                pair_finder_.add(opening, index, half_points);
            }
        }
        batch_.clear();
    }

    struct RatedGame {
        uint64_t opening;
        Player white;
        Player black;
        int white_half_points;
    };

    std::vector<RatedGame> batch_;
    const GameSelection& selection_;
    Log& log_;
    Roster roster_;
    KeyIndex pairings_;
    PairFinder pair_finder_;
    Results results_;
    Tally unrated_;
    Tally doubtful_;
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

Results read_results(std::span<const std::string> paths, const GameSelection& selection, Log& log) {
    Collector collector(selection, log);
    for (const std::string& path : paths) {
        collector.read(path);
    }
    Results results = collector.finish(paths.size() == 1 && paths[0] != "-" ? paths[0] : "the input");
    sort_pairings(results);
    return results;
}

}  // namespace plyline::rating
