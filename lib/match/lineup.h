// The players of a match, once each has started, been named and shown what it plays with.
#pragma once

#include <deque>

#include "match/engine_pool.h"
#include "match/probe.h"

namespace plyline::match {

class Lineup {
public:
    // `engines` runs these players. Starts each, and names those that have no name.
    Lineup(std::deque<Player>& players, EnginePool& engines, const Prober& prober);

    // Throws Error if an engine does not play with a net that it was given.
    void check_nets();

    // Sets Player::signature.
    void sign(bool probes = true);

private:
    struct Findings {
        std::vector<OptionValue> nets;
        std::vector<FileWatch> named_files;  // By the arguments, and then the options.
        bool is_asked = false;
        std::optional<Answers> answers;
    };

    void give_name(Player& player);
    const std::optional<Answers>& answers_of(size_t index);
    uint64_t signature_of(size_t index, bool probes);

    std::deque<Player>& players_;
    Prober prober_;
    std::vector<Findings> findings_;
};

}  // namespace plyline::match
