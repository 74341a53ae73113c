#include "search/puct.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "chess/move_generation.h"
#include "search/alpha_beta.h"
#include "search/material.h"
#include "search/repetitions.h"
#include "search/score.h"
#include "search/search_clock.h"

namespace plyline::search {
namespace {

// lc0's defaults for match play.
constexpr double kExploration = 1.745;
constexpr double kUnvisitedPenalty = 0.33;
constexpr float kPolicyTemperature = 1.359F;

// About 1 GiB of tree. A search that has filled it ends.
constexpr size_t kMostTreeEdges = 80'000'000;
constexpr uint64_t kMostTreeVisits = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kNoChild = 0;  // The root is nobody's child.
constexpr size_t kMateHashBytes = size_t{16} << 20;

struct TreeEdge {
    chess::Move move;
    float prior = 0;
    uint32_t child = kNoChild;
};

// Values are for the side to move in the node.
struct TreeNode {
    double value_sum = 0;
    uint32_t visits = 0;
    uint32_t first_edge = 0;
    uint16_t edge_count = 0;
    // A proven result on the scale of score.h, counted from this node: a mate, or 0 for a draw by rule.
    std::optional<int16_t> proof;

    double value() const { return proof ? std::clamp<double>(*proof, -1, 1) : value_sum / visits; }
};

// A child's proof, as its parent sees it.
int proof_for_parent(int proof) {
    return seen_from(-1, -proof);
}

class Puct final : public Searcher {
public:
    Puct(std::unique_ptr<PolicyEvaluator> evaluator, bool is_policy_only)
        : evaluator_(std::move(evaluator)), is_policy_only_(is_policy_only) {}

    // No search keeps anything for the next.
    void start_game() override {}

    Finding search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                   const FindingListener& listener) override;

private:
    double visit(uint32_t index, const chess::Position& position);
    double expand(TreeNode& node, const chess::Position& position);
    void keep_allowed_moves(const Limits& limits);
    size_t edge_to_explore(const TreeNode& node) const;
    void prove_by_children(TreeNode& node) const;
    const TreeEdge& best_edge(const TreeNode& node) const;
    bool is_finished(const Limits& limits);
    Finding finding() const;

    std::span<const TreeEdge> edges_of(const TreeNode& node) const {
        return std::span(edges_).subspan(node.first_edge, node.edge_count);
    }

    std::unique_ptr<PolicyEvaluator> evaluator_;
    bool is_policy_only_;
    std::vector<TreeNode> nodes_;
    std::vector<TreeEdge> edges_;
    std::vector<chess::Move> line_;  // From the root to the node being visited.
    std::vector<float> logits_;
    Repetitions repetitions_;
    SearchClock clock_;
};

Finding Puct::search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                     const FindingListener& listener) {
    // A best-first search cannot show that there is no mate, and a proof needs no net.
    if (limits.mate && !is_policy_only_) {
        return make_alpha_beta(std::make_unique<MaterialEvaluator>(), kMateHashBytes)
            ->search(game, limits, stop, listener);
    }
    clock_.start(limits);
    const chess::Position& root = game.position();
    if (!has_legal_move(root)) {
        return {.mate_in = root.in_check() ? std::optional(0) : std::nullopt};
    }
    nodes_.assign(1, {});
    edges_.clear();
    line_.clear();
    repetitions_ = Repetitions(game);
    evaluator_->set_root(game);
    visit(0, root);
    if (!limits.root_moves.empty()) {
        keep_allowed_moves(limits);
    }
    while (!stop && !is_finished(limits)) {
        if (std::has_single_bit(nodes_[0].visits)) {
            listener(finding());
        }
        visit(0, root);
    }
    return finding();
}

// While the root is the only node. The moves that stay share all of the policy.
void Puct::keep_allowed_moves(const Limits& limits) {
    std::erase_if(edges_, [&](const TreeEdge& edge) { return !limits.allows(edge.move); });
    nodes_[0].edge_count = static_cast<uint16_t>(edges_.size());
    float total = std::numeric_limits<float>::min();
    for (const TreeEdge& edge : edges_) {
        total += edge.prior;
    }
    for (TreeEdge& edge : edges_) {
        edge.prior /= total;
    }
}

bool Puct::is_finished(const Limits& limits) {
    const TreeNode& root = nodes_[0];
    if (is_policy_only_ || root.proof || edges_.size() >= kMostTreeEdges ||
        root.visits >= std::min({limits.nodes.value_or(kMostTreeVisits),
                                 limits.enough_nodes.value_or(kMostTreeVisits), kMostTreeVisits}) ||
        (limits.depth && std::cmp_greater_equal(std::bit_width(root.visits), *limits.depth))) {
        return true;
    }
    // One evaluation of a large net is long, so the next must fit too.
    const double visit_seconds = clock_.seconds() / root.visits;
    // On a clock, `enough_seconds` is half of this move's share.
    if (limits.enough_seconds &&
        (root.edge_count == 1 || clock_.has_spent(2 * *limits.enough_seconds - visit_seconds))) {
        return true;
    }
    return limits.most_seconds && clock_.has_spent(*limits.most_seconds - visit_seconds);
}

// Goes down to one new or proven node, and returns its value as this node's mover sees it.
double Puct::visit(uint32_t index, const chess::Position& position) {
    double value = 0;
    if (nodes_[index].visits == 0) {
        value = expand(nodes_[index], position);
    } else if (nodes_[index].proof) {
        value = nodes_[index].value();
    } else {
        TreeEdge& edge = edges_[edge_to_explore(nodes_[index])];
        if (edge.child == kNoChild) {
            edge.child = static_cast<uint32_t>(nodes_.size());
            nodes_.emplace_back();
        }
        const uint32_t child = edge.child;  // The visit may move the edges.
        const chess::Position next = position.after(edge.move);
        line_.push_back(edge.move);
        repetitions_.push(next, false);
        value = -visit(child, next);
        repetitions_.pop();
        line_.pop_back();
        if (nodes_[child].proof) {
            prove_by_children(nodes_[index]);
        }
    }
    nodes_[index].value_sum += value;
    ++nodes_[index].visits;
    return value;
}

double Puct::expand(TreeNode& node, const chess::Position& position) {
    const chess::MoveList moves = legal_moves(position);
    if (moves.empty() || (!line_.empty() && (repetitions_.is_draw() || is_drawn_by_rule(position)))) {
        node.proof = static_cast<int16_t>(moves.empty() && position.in_check() ? mated_at(0) : 0);
        return node.value();
    }
    logits_.resize(moves.size());
    const float value = evaluator_->evaluate({line_, position, moves}, logits_);
    const float largest = std::ranges::max(logits_);
    float total = 0;
    for (float& logit : logits_) {
        const float weight = std::exp((logit - largest) / kPolicyTemperature);
        logit = std::isfinite(weight) ? weight : 1;
        total += logit;
    }
    node.first_edge = static_cast<uint32_t>(edges_.size());
    node.edge_count = static_cast<uint16_t>(moves.size());
    for (size_t move = 0; move < moves.size(); ++move) {
        edges_.push_back({moves[move], logits_[move] / total});
    }
    return std::isfinite(value) ? value : 0;
}

// A move not yet tried counts as somewhat worse than its parent, the more so the more policy has been tried.
size_t Puct::edge_to_explore(const TreeNode& node) const {
    const std::span<const TreeEdge> edges = edges_of(node);
    double tried = 0;
    for (const TreeEdge& edge : edges) {
        tried += edge.child == kNoChild ? 0 : edge.prior;
    }
    const double untried_value = node.value() - kUnvisitedPenalty * std::sqrt(tried);
    const double reach = kExploration * std::sqrt(std::max(node.visits - 1.0, 1.0));
    const auto urgency = [&](const TreeEdge& edge) {
        if (edge.child == kNoChild) {
            return untried_value + reach * edge.prior;
        }
        const TreeNode& child = nodes_[edge.child];
        if (child.proof > 0) {
            return -std::numeric_limits<double>::infinity();
        }
        return reach * edge.prior / (1.0 + child.visits) - child.value();
    };
    return node.first_edge + (std::ranges::max_element(edges, {}, urgency) - edges.begin());
}

// One winning move is proof, and so are all the moves.
void Puct::prove_by_children(TreeNode& node) const {
    int best = -kBeyondScores;
    bool is_all_proven = true;
    for (const TreeEdge& edge : edges_of(node)) {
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

// The quickest mate, else the most visited of the moves not proven to lose, else the slowest loss.
const TreeEdge& Puct::best_edge(const TreeNode& node) const {
    return *std::ranges::max_element(edges_of(node), {}, [&](const TreeEdge& edge) {
        if (edge.child == kNoChild) {
            return std::tuple(0, uint32_t{0}, double{edge.prior});
        }
        const TreeNode& child = nodes_[edge.child];
        return std::tuple(proof_for_parent(child.proof.value_or(0)), child.visits, -child.value());
    });
}

Finding Puct::finding() const {
    const TreeNode& root = nodes_[0];
    const uint32_t chosen = best_edge(root).child;
    const double value = root.proof || chosen == kNoChild ? root.value() : -nodes_[chosen].value();
    Finding found = {.centipawns = centipawns_of_value(value),
                     .mate_in = moves_to_mate(root.proof.value_or(0)),
                     .depth = std::bit_width(root.visits),
                     .nodes = root.visits,
                     .seconds = clock_.seconds()};
    for (const TreeNode* node = &root; node && node->edge_count > 0;) {
        const TreeEdge& edge = best_edge(*node);
        found.line.push_back(edge.move);
        node = edge.child == kNoChild ? nullptr : &nodes_[edge.child];
    }
    return found;
}

}  // namespace

int centipawns_of_value(double value) {
    constexpr double kScale = 90;
    constexpr double kAngleOfCertainty = 1.5637541897;
    return static_cast<int>(std::lround(kScale * std::tan(kAngleOfCertainty * std::clamp(value, -1.0, 1.0))));
}

std::unique_ptr<Searcher> make_puct(std::unique_ptr<PolicyEvaluator> evaluator, bool is_policy_only) {
    return std::make_unique<Puct>(std::move(evaluator), is_policy_only);
}

}  // namespace plyline::search
