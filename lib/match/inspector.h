// Reads all that an engine printed in a search, for the move's comment and for faults in its principal
// variations.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "chess/game.h"
#include "match/engine.h"

namespace plyline::match {

class Inspector {
public:
    // Throws UsageError for a pattern that is no regular expression.
    Inspector(const MatchSettings& settings, MatchLog& log);
    ~Inspector();

    // If not, the searches' lines need not be kept.
    bool is_needed() const;

    struct Findings {
        std::string details;  // For the comment: ", n=5000, sd=12".
        std::string line;     // That which gave the score.
        std::optional<Score> score;
    };

    // The game has not had the search's move yet.
    Findings inspect(const chess::Game& game, bool is_chess960, const Player& mover,
                     const SearchResult& search, double time_left) const;

    // Complains if both engines see themselves mating, or both mated. The game has had both moves.
    void compare(const chess::Game& game, bool is_chess960, const Player& earlier_mover,
                 const Findings& earlier, const Player& mover, const Findings& latest) const;

private:
    struct Patterns;

    std::string quoted_lines(const std::vector<std::string>& lines) const;

    const MatchSettings& settings_;
    MatchLog& log_;
    std::unique_ptr<Patterns> patterns_;
};

}  // namespace plyline::match
