// Turns names as spelt in the files into players. Spellings and aliases are merged, a name that stood for
// several nets or settings is split, and the lists are applied.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rating/game_batches.h"
#include "rating/key_index.h"
#include "rating/read_results.h"

namespace plyline::rating {

class Roster {
public:
    explicit Roster(const GameSelection& selection);

    // The number of its entry.
    uint32_t find(const Spelling& spelling);

    bool is_wanted(uint32_t entry) const { return entries_[entry].is_wanted; }

    // Call for each game in turn, rated or not.
    void note_appearance(uint32_t entry) { entries_[entry].last_appearance = ++appearances_; }

    // Only those with a rated game become players.
    Player enrol(uint32_t entry);

    // By player. Of those who share a name the last to appear keeps it, and the others get "@SIGNATURE".
    std::vector<std::string> player_names(Log& log) const;

    void warn_of_absent_names(Log& log) const;

private:
    struct Entry {
        Spelling spelling;
        bool is_wanted;
        std::optional<Player> player;
        uint64_t last_appearance = 0;
        bool is_known_by_match = false;  // A match's fingerprint stands in for its signature.
    };

    // The fingerprints of the matches that one name has played against another.
    struct Meetings {
        std::set<std::string> signed_matches;
        std::set<std::string> unsigned_matches;
        bool was_first_engine = false;  // In the first of those without signatures.
    };

    std::string main_name(const std::string& name) const;
    uint32_t find_entry(const Spelling& spelling);
    std::string signature_in_match(const std::string& name, const Spelling& spelling);
    void warn_of_unsigned_rematches(Log& log) const;
    void warn_of_other_encodings(Log& log) const;

    const GameSelection& selection_;
    std::map<std::string, std::string> main_names_;
    std::set<std::string> listed_;
    KeyIndex spellings_;
    std::vector<uint32_t> entry_of_spelling_;
    std::map<std::string, std::vector<uint32_t>> entries_of_name_;
    std::map<std::pair<std::string, std::string>, Meetings> meetings_;
    std::vector<Entry> entries_;
    uint64_t appearances_ = 0;
    Player players_ = 0;
};

}  // namespace plyline::rating
