#include "search/puct_tree.h"

#include <cmath>
#include <limits>
#include <tuple>

#include "search/score.h"

namespace plyline::search {
namespace {

// lc0's defaults for match play.
constexpr double kExploration = 1.745;
constexpr double kUnvisitedPenalty = 0.33;
constexpr float kPolicyTemperature = 1.359F;

// About 1 GiB of tree.
constexpr size_t kMostTreeEdges = 80'000'000;

// A child's proof, as its parent sees it.
int proof_for_parent(int proof) {
    return seen_from(-1, -proof);
}

// A repetition was a draw at its second occurrence because the first was within the search. From a later root
// that may be untrue, so draws are found anew.
bool outlasts_its_search(const PuctTree::Node& node) {
    return node.proof != 0;
}

void share_all_policy(std::span<PuctTree::Edge> edges) {
    float total = std::numeric_limits<float>::min();
    for (const PuctTree::Edge& edge : edges) {
        total += edge.prior;
    }
    for (PuctTree::Edge& edge : edges) {
        edge.prior /= total;
    }
}

}  // namespace

bool PuctTree::is_full() const {
    return edges_.size() >= kMostTreeEdges;
}

PuctTree PuctTree::after(std::span<const chess::Move> moves) const {
    PuctTree tree;
    Index index = kRoot;
    for (const chess::Move move : moves) {
        const std::span<const Edge> edges = edges_of(nodes_[index]);
        const auto edge = std::ranges::find(edges, move, &Edge::move);
        if (edge == edges.end() || edge->child == kNoChild) {
            return tree;
        }
        index = edge->child;
    }
    if (outlasts_its_search(nodes_[index])) {
        copy_into(tree, index, kRoot);
    }
    return tree;
}

// A node loses the visits that its children lose.
void PuctTree::copy_into(PuctTree& tree, Index index, Index copy) const {
    Node node = nodes_[index];
    const std::span<const Edge> edges = edges_of(node);
    node.parent = tree.nodes_[copy].parent;
    node.first_edge = static_cast<uint32_t>(tree.edges_.size());
    tree.edges_.insert(tree.edges_.end(), edges.begin(), edges.end());
    for (size_t place = 0; place < edges.size(); ++place) {
        if (edges[place].child == kNoChild) {
            continue;
        }
        const Node& child = nodes_[edges[place].child];
        Node kept;
        Index child_copy = kNoChild;
        if (outlasts_its_search(child)) {
            child_copy = static_cast<Index>(tree.nodes_.size());
            tree.nodes_.push_back({.parent = copy});
            copy_into(tree, edges[place].child, child_copy);
            kept = tree.nodes_[child_copy];
        }
        tree.edges_[node.first_edge + place].child = child_copy;
        node.visits -= child.visits - kept.visits;
        node.value_sum += child.value_sum - kept.value_sum;
    }
    tree.nodes_[copy] = node;
}

void PuctTree::keep_allowed_moves(const Limits& limits) {
    std::erase_if(edges_, [&](const Edge& edge) { return !limits.allows(edge.move); });
    nodes_[kRoot].edge_count = static_cast<uint16_t>(edges_.size());
    share_all_policy(edges_);
}

PuctTree::Edge PuctTree::step_down(Index index) {
    Edge& edge = edges_[edge_to_explore(nodes_[index])];
    if (edge.child == kNoChild) {
        edge.child = static_cast<Index>(nodes_.size());
        nodes_.push_back({.parent = index});
    }
    ++nodes_[edge.child].visits_in_flight;
    return edge;
}

void PuctTree::finish_visit(Index index, double value) {
    while (true) {
        Node& node = nodes_[index];
        node.value_sum += value;
        ++node.visits;
        --node.visits_in_flight;
        if (index == kRoot) {
            return;
        }
        if (node.proof) {
            prove_by_children(nodes_[node.parent]);
        }
        index = node.parent;
        value = -value;
    }
}

void PuctTree::cancel_visit(Index index) {
    for (; index != kRoot; index = nodes_[index].parent) {
        --nodes_[index].visits_in_flight;
    }
    --nodes_[kRoot].visits_in_flight;
}

void PuctTree::add_edges(Index index, std::span<const chess::Move> moves, std::span<const float> logits) {
    nodes_[index].first_edge = static_cast<uint32_t>(edges_.size());
    nodes_[index].edge_count = static_cast<uint16_t>(moves.size());
    const float largest = std::ranges::max(logits);
    for (size_t move = 0; move < moves.size(); ++move) {
        const float weight = std::exp((logits[move] - largest) / kPolicyTemperature);
        edges_.push_back({moves[move], std::isfinite(weight) ? weight : 1});
    }
    share_all_policy(std::span(edges_).last(moves.size()));
}

// A move without a value counts as somewhat worse than its parent, the more so the more policy has been
// tried.
size_t PuctTree::edge_to_explore(const Node& node) const {
    const std::span<const Edge> edges = edges_of(node);
    double tried = 0;
    for (const Edge& edge : edges) {
        tried += edge.child == kNoChild ? 0 : edge.prior;
    }
    const double untried_value = node.value() - kUnvisitedPenalty * std::sqrt(tried);
    // Neither the node's own first visit nor the present one has gone to a child.
    const double reach = kExploration * std::sqrt(std::max(node.visits - 2.0 + node.visits_in_flight, 1.0));
    const auto urgency = [&](const Edge& edge) {
        if (edge.child == kNoChild) {
            return untried_value + reach * edge.prior;
        }
        const Node& child = nodes_[edge.child];
        if (child.proof > 0) {
            return -std::numeric_limits<double>::infinity();
        }
        return reach * edge.prior / (1.0 + child.visits + child.visits_in_flight) +
               (child.visits == 0 ? untried_value : -child.value());
    };
    return node.first_edge + (std::ranges::max_element(edges, {}, urgency) - edges.begin());
}

// One winning move is proof, and so are all the moves.
void PuctTree::prove_by_children(Node& node) const {
    int best = -kBeyondScores;
    bool is_all_proven = true;
    for (const Edge& edge : edges_of(node)) {
        if (edge.child != kNoChild && nodes_[edge.child].proof) {
            best = std::max(best, proof_for_parent(*nodes_[edge.child].proof));
        } else {
            is_all_proven = false;
        }
    }
    if (best > 0 || is_all_proven) {
        node.proof = static_cast<int16_t>(best);
    }
}

const PuctTree::Edge& PuctTree::best_edge(const Node& node) const {
    return *std::ranges::max_element(edges_of(node), {}, [&](const Edge& edge) {
        if (edge.child == kNoChild) {
            return std::tuple(0, uint32_t{0}, double{edge.prior});
        }
        const Node& child = nodes_[edge.child];
        return std::tuple(proof_for_parent(child.proof.value_or(0)), child.visits, -child.value());
    });
}

}  // namespace plyline::search
