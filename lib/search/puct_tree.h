// The tree of the PUCT search: what it knows, which move it explores next, and which it would play.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "search/searcher.h"

namespace plyline::search {

class PuctTree {
public:
    using Index = uint32_t;
    static constexpr Index kRoot = 0;
    static constexpr Index kNoChild = kRoot;  // The root is nobody's child.

    struct Edge {
        chess::Move move;
        float prior = 0;
        Index child = kNoChild;
    };

    // Values are for the side to move in the node.
    struct Node {
        double value_sum = 0;
        uint32_t visits = 0;
        // Those that have passed here on the way down and have no value yet. They turn the next ones aside.
        uint32_t visits_in_flight = 0;
        Index parent = kRoot;
        uint32_t first_edge = 0;
        uint16_t edge_count = 0;
        // A proven result on the scale of score.h, counted from this node: a mate, or 0 for a draw.
        std::optional<int16_t> proof;

        double value() const { return proof ? std::clamp<double>(*proof, -1, 1) : value_sum / visits; }
    };

    const Node& operator[](Index index) const { return nodes_[index]; }
    const Node& root() const { return nodes_[kRoot]; }
    bool is_full() const;

    // What lies beyond these moves, as a tree of its own. It is a bare root if they leave the tree.
    PuctTree after(std::span<const chess::Move> moves) const;

    // While the root is the only node. The moves that stay share all of the policy.
    void keep_allowed_moves(const Limits& limits);

    // A visit starts at the root, steps down to a node without visits or with a proof, and is then finished
    // or cancelled there.
    void start_visit() { ++nodes_[kRoot].visits_in_flight; }
    Edge step_down(Index index);
    void finish_visit(Index index, double value);
    void cancel_visit(Index index);

    // A new node gets one of these before its first visit is finished.
    void add_edges(Index index, std::span<const chess::Move> moves, std::span<const float> logits);
    void prove(Index index, int proof) { nodes_[index].proof = static_cast<int16_t>(proof); }

    // The quickest mate, else the most visited of the moves not proven to lose, else the slowest loss.
    const Edge& best_edge(const Node& node) const;

private:
    std::span<const Edge> edges_of(const Node& node) const {
        return std::span(edges_).subspan(node.first_edge, node.edge_count);
    }
    size_t edge_to_explore(const Node& node) const;
    void prove_by_children(Node& node) const;
    void copy_into(PuctTree& tree, Index index, Index copy) const;

    std::vector<Node> nodes_ = std::vector<Node>(1);
    std::vector<Edge> edges_;
};

}  // namespace plyline::search
