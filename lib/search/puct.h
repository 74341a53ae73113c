// A small best-first search for nets with a policy and a value: PUCT, with proofs of mate.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "chess/move_generation.h"
#include "search/searcher.h"

namespace plyline::search {

struct Leaf {
    std::vector<chess::Move> line;  // From the root to here.
    chess::Position position;
    chess::MoveList moves;  // The legal ones; at least one.

    // The evaluator writes these.
    std::vector<float> logits;  // One for each move.
    float value = 0;            // The mover's chance to win less that to lose.
};

class PolicyEvaluator {
public:
    virtual ~PolicyEvaluator() = default;

    // The game whose present position is the root of the leaves that follow.
    virtual void set_root(const chess::Game& game) = 0;

    virtual void evaluate(std::span<Leaf> leaves) = 0;
};

// lc0's scale for such a value: 0.53 is a pawn, and certainty is 128 pawns.
int centipawns_of_value(double value);

struct PuctSettings {
    bool is_policy_only = false;
    // The most leaves that are evaluated together. A small tree gets fewer.
    size_t batch_size = 1;
};

// The root is the first node, so a limit of one node plays by policy alone, as `is_policy_only` always does.
// A depth is a doubling of the nodes: depth 1 is one node. A limit of mate is left to the alpha-beta search.
//
// If a game continues that of the last search, the part of the tree that it reaches is kept. Its nodes count
// towards the limits, and it is not kept if it is already beyond them.
std::unique_ptr<Searcher> make_puct(std::unique_ptr<PolicyEvaluator> evaluator, const PuctSettings& settings);

}  // namespace plyline::search
