#include "search/puct.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "search/alpha_beta.h"
#include "search/material.h"
#include "search/puct_tree.h"
#include "search/repetitions.h"
#include "search/score.h"
#include "search/search_clock.h"

namespace plyline::search {
namespace {

constexpr size_t kMateHashBytes = size_t{16} << 20;

// A batch is chosen without its own values, so it is at most one leaf for so many that the tree has.
constexpr uint64_t kVisitsPerBatchedLeaf = 16;
// A visit that ends at a proof, or at a leaf that is already waiting, adds nothing to the batch.
constexpr size_t kTriesPerLeaf = 3;

uint64_t most_visits_within(const Limits& limits) {
    constexpr int kDeepest = std::numeric_limits<uint32_t>::digits;
    const uint64_t most = uint64_t{1} << (std::clamp(limits.depth.value_or(kDeepest), 1, kDeepest) - 1);
    return std::min({most, limits.nodes.value_or(most), limits.enough_nodes.value_or(most)});
}

// Nothing unless `later` continues `earlier`.
std::optional<std::span<const chess::Move>> moves_between(const chess::Game& earlier,
                                                          const chess::Game& later) {
    const std::span<const chess::Move> moves = later.moves();
    const size_t known = earlier.moves().size();
    if (earlier.start() != later.start() || moves.size() < known ||
        !std::ranges::equal(moves.first(known), earlier.moves())) {
        return std::nullopt;
    }
    return moves.subspan(known);
}

class Puct final : public Searcher {
public:
    Puct(std::unique_ptr<PolicyEvaluator> evaluator, const PuctSettings& settings)
        : evaluator_(std::move(evaluator)), settings_(settings) {}

    void start_game() override { searched_game_.reset(); }

    Finding search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                   const FindingListener& listener) override;

private:
    void move_root(const chess::Game& game, const Limits& limits);
    size_t next_batch_size(const Limits& limits);
    bool has_time_for(size_t visits, const Limits& limits);
    void visit_batch(const chess::Position& root, size_t size);
    void visit(chess::Position position);
    Finding finding() const;

    std::unique_ptr<PolicyEvaluator> evaluator_;
    PuctSettings settings_;
    PuctTree tree_;
    std::optional<chess::Game> searched_game_;  // That of the tree's root, while the tree is fit to be kept.
    uint64_t kept_visits_ = 0;
    uint64_t most_visits_ = 0;
    Repetitions repetitions_;
    SearchClock clock_;

    // The batch, the node of each of its leaves, and the nodes that visits reached a second time.
    std::vector<Leaf> leaves_;
    std::vector<PuctTree::Index> leaf_nodes_;
    std::vector<PuctTree::Index> collisions_;
};

Finding Puct::search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                     const FindingListener& listener) {
    // A best-first search cannot show that there is no mate, and a proof needs no net.
    if (limits.mate && !settings_.is_policy_only) {
        return make_alpha_beta(std::make_unique<MaterialEvaluator>(), kMateHashBytes)
            ->search(game, limits, stop, listener);
    }
    clock_.start(limits);
    const chess::Position& root = game.position();
    if (!has_legal_move(root)) {
        return {.mate_in = root.in_check() ? std::optional(0) : std::nullopt};
    }
    most_visits_ = settings_.is_policy_only ? 1 : most_visits_within(limits);
    move_root(game, limits);
    uint32_t reported_visits = 0;
    for (size_t size = next_batch_size(limits); size > 0 && !stop; size = next_batch_size(limits)) {
        if (std::bit_floor(tree_.root().visits) > reported_visits) {
            reported_visits = tree_.root().visits;
            listener(finding());
        }
        visit_batch(root, size);
    }
    if (limits.root_moves.empty()) {
        searched_game_ = game;
    }
    return finding();
}

// Afterwards the root has been visited.
void Puct::move_root(const chess::Game& game, const Limits& limits) {
    const std::optional<chess::Game> earlier = std::exchange(searched_game_, std::nullopt);
    const auto moves = earlier && limits.root_moves.empty() ? moves_between(*earlier, game) : std::nullopt;
    tree_ = moves ? tree_.after(*moves) : PuctTree();
    if (tree_.root().visits > most_visits_) {
        tree_ = PuctTree();
    }
    kept_visits_ = tree_.root().visits;
    repetitions_ = Repetitions(game);
    evaluator_->set_root(game);
    if (kept_visits_ == 0) {
        visit_batch(game.position(), 1);
    }
    if (!limits.root_moves.empty()) {
        tree_.keep_allowed_moves(limits);
    }
}

// 0 when the search is finished.
size_t Puct::next_batch_size(const Limits& limits) {
    const PuctTree::Node& root = tree_.root();
    if (root.proof || tree_.is_full() || root.visits >= most_visits_) {
        return 0;
    }
    // With a kept tree too it starts small, since only this search's visits tell how long one takes.
    const uint64_t fitting = std::min(root.visits / kVisitsPerBatchedLeaf, root.visits - kept_visits_);
    size_t size = std::clamp<size_t>(fitting, 1, settings_.batch_size);
    while (size > 0 && !has_time_for(size, limits)) {
        size /= 2;
    }
    return size;
}

// One evaluation of a large net is long, so the next ones must fit too.
bool Puct::has_time_for(size_t visits, const Limits& limits) {
    const uint64_t made = tree_.root().visits - kept_visits_;
    const double seconds =
        made == 0 ? 0 : clock_.seconds() * static_cast<double>(visits) / static_cast<double>(made);
    // On a clock, `enough_seconds` is half of this move's share.
    if (limits.enough_seconds &&
        (tree_.root().edge_count == 1 || clock_.has_spent(2 * *limits.enough_seconds - seconds))) {
        return false;
    }
    return !limits.most_seconds || !clock_.has_spent(*limits.most_seconds - seconds);
}

void Puct::visit_batch(const chess::Position& root, size_t size) {
    leaves_.clear();
    leaf_nodes_.clear();
    collisions_.clear();
    size_t tries = 0;
    do {
        visit(root);
    } while (leaves_.size() < size && ++tries < kTriesPerLeaf * size && !tree_.root().proof &&
             tree_.root().visits + leaves_.size() < most_visits_);
    for (const PuctTree::Index node : collisions_) {
        tree_.cancel_visit(node);
    }
    if (!leaves_.empty()) {
        evaluator_->evaluate(leaves_);
    }
    for (size_t index = 0; index < leaves_.size(); ++index) {
        const Leaf& leaf = leaves_[index];
        tree_.add_edges(leaf_nodes_[index], leaf.moves, leaf.logits);
        tree_.finish_visit(leaf_nodes_[index], std::isfinite(leaf.value) ? leaf.value : 0);
    }
}

// Goes down to a new or a proven node. The visit stays in flight if that needs the net.
void Puct::visit(chess::Position position) {
    std::vector<chess::Move> line;
    PuctTree::Index node = PuctTree::kRoot;
    tree_.start_visit();
    while (tree_[node].visits > 0 && !tree_[node].proof) {
        const PuctTree::Edge edge = tree_.step_down(node);
        node = edge.child;
        position.play(edge.move);
        line.push_back(edge.move);
        repetitions_.push(position, false);
    }
    const bool is_draw = !line.empty() && (repetitions_.is_draw() || is_drawn_by_rule(position));
    for (size_t ply = 0; ply < line.size(); ++ply) {
        repetitions_.pop();
    }

    if (tree_[node].proof) {
        tree_.finish_visit(node, tree_[node].value());
    } else if (tree_[node].visits_in_flight > 1) {
        collisions_.push_back(node);
    } else if (const chess::MoveList moves = legal_moves(position); moves.empty() || is_draw) {
        tree_.prove(node, moves.empty() && position.in_check() ? mated_at(0) : 0);
        tree_.finish_visit(node, tree_[node].value());
    } else {
        leaves_.push_back({std::move(line), position, moves, std::vector<float>(moves.size())});
        leaf_nodes_.push_back(node);
    }
}

Finding Puct::finding() const {
    const PuctTree::Node& root = tree_.root();
    const PuctTree::Index chosen = tree_.best_edge(root).child;
    const double value = root.proof || chosen == PuctTree::kNoChild ? root.value() : -tree_[chosen].value();
    Finding found = {.centipawns = centipawns_of_value(value),
                     .mate_in = moves_to_mate(root.proof.value_or(0)),
                     .depth = std::bit_width(root.visits),
                     .nodes = root.visits,
                     .seconds = clock_.seconds(),
                     .kept_nodes = kept_visits_};
    for (const PuctTree::Node* node = &root; node && node->edge_count > 0;) {
        const PuctTree::Edge& edge = tree_.best_edge(*node);
        found.line.push_back(edge.move);
        node = edge.child == PuctTree::kNoChild ? nullptr : &tree_[edge.child];
    }
    return found;
}

}  // namespace

int centipawns_of_value(double value) {
    constexpr double kScale = 90;
    constexpr double kAngleOfCertainty = 1.5637541897;
    return static_cast<int>(std::lround(kScale * std::tan(kAngleOfCertainty * std::clamp(value, -1.0, 1.0))));
}

std::unique_ptr<Searcher> make_puct(std::unique_ptr<PolicyEvaluator> evaluator,
                                    const PuctSettings& settings) {
    return std::make_unique<Puct>(std::move(evaluator), settings);
}

}  // namespace plyline::search
