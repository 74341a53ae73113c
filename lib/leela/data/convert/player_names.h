// Finds players in PGN's name tags, however a site or a database spells them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace plyline::leela {

// Case, accents, the order of the words, a title before them and a rating after them make no difference.
// Text that is not UTF-8 is taken for Windows-1252, which ChessBase writes.
class PlayerNames {
public:
    // Throws UsageError for a name without a word.
    explicit PlayerNames(const std::vector<std::string>& wanted);

    bool is_empty() const { return wanted_.empty(); }

    // Whether it is one of the wanted names. It is counted for the two below.
    bool matches(std::string_view name);

    // Throws Error, with the nearest names, if a wanted one has not been seen.
    void refuse_unmatched() const;

    // The names that were left out but may be a wanted player's, such as "Carlsen,M". A sentence each.
    std::vector<std::string> notes() const;

private:
    using Words = std::vector<std::string>;

    struct Wanted {
        std::string typed;
        Words words;
        bool is_found = false;
    };

    struct Seen {
        uint64_t games = 0;
        bool is_wanted = false;
    };

    std::string suggest_for(const Wanted& player) const;

    std::vector<Wanted> wanted_;
    std::unordered_map<std::string, Seen> seen_;  // By the tag's bytes.
};

}  // namespace plyline::leela
