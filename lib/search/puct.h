// A small best-first search for nets with a policy and a value: PUCT, with proofs of mate.
#pragma once

#include <memory>
#include <span>

#include "search/searcher.h"

namespace plyline::search {

struct Leaf {
    std::span<const chess::Move> line;  // From the root to here.
    const chess::Position& position;
    std::span<const chess::Move> moves;  // The legal ones; at least one.
};

class PolicyEvaluator {
public:
    virtual ~PolicyEvaluator() = default;

    // The game whose present position is the root of the leaves that follow.
    virtual void set_root(const chess::Game& game) = 0;

    // Writes a logit for each move, and returns the mover's chance to win less that to lose.
    virtual float evaluate(const Leaf& leaf, std::span<float> logits) = 0;
};

// lc0's scale for such a value: 0.53 is a pawn, and certainty is 128 pawns.
int centipawns_of_value(double value);

// The root is the first node, so a limit of one node plays by policy alone, as `is_policy_only` always does.
// A depth is a doubling of the nodes: depth 1 is one node. A limit of mate is left to the alpha-beta search.
std::unique_ptr<Searcher> make_puct(std::unique_ptr<PolicyEvaluator> evaluator, bool is_policy_only);

}  // namespace plyline::search
