#include "search/alpha_beta.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "search/hash_table.h"
#include "search/move_order.h"
#include "search/repetitions.h"
#include "search/score.h"
#include "search/search_clock.h"

namespace plyline::search {
namespace {

using chess::Move;
using chess::Position;

constexpr int kDeepestIteration = 100;
constexpr uint64_t kNodesBetweenClockChecks = 128;
// The hash table does not know the halfmove clock, so its scores are not trusted near the limit.
constexpr int kNearFiftyMoves = 90;

// Near the leaves, an evaluation this many centipawns a ply outside the window is taken to stay outside.
constexpr int kPruningDepth = 6;
constexpr int kMarginPerPly = 90;

// What a node knows while it goes through its moves.
struct Node {
    const Position& position;
    int depth;
    int ply;
    int alpha;
    int beta;
    bool is_in_check = false;
    bool may_prune = true;
    bool is_principal = false;  // Its window is open, so it may end up on the best line.
    int evaluation = 0;
    int best_score = -kBeyondScores;
    Move best_move = {};  // The last to raise alpha.
    int moves_searched = 0;
};

// With only pawns, having to move is often a loss, and then passing proves nothing.
bool has_officers(const Position& position) {
    const chess::Bitboard others =
        position.pieces(chess::PieceType::pawn) | position.pieces(chess::PieceType::king);
    return (position.pieces(position.side_to_move()) & ~others) != 0;
}

bool is_hopeless_quiet_move(const Node& node) {
    if (node.is_principal || !node.may_prune || node.depth > kPruningDepth || is_mated(node.best_score)) {
        return false;
    }
    return node.moves_searched >= 4 + node.depth * node.depth ||
           node.evaluation + kMarginPerPly * (node.depth + 1) <= node.alpha;
}

// Grows with the logarithms of the depth and of the number of moves that came first.
int late_move_reduction(const Node& node) {
    if (node.depth < 3 || node.moves_searched < 3 || !node.may_prune) {
        return 0;
    }
    const auto log2 = [](unsigned value) { return std::bit_width(value) - 1; };
    const int reduction = (node.is_principal ? 0 : 1) + log2(node.depth) * log2(node.moves_searched) / 4;
    return std::min(reduction, node.depth - 2);
}

class AlphaBeta final : public Searcher {
public:
    AlphaBeta(std::unique_ptr<Evaluator> evaluator, size_t hash_bytes, NodeListener listener)
        : evaluator_(std::move(evaluator)), node_listener_(std::move(listener)), table_(hash_bytes) {}

    void start_game() override {
        table_.forget();
        history_ = {};
    }

    Finding search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                   const FindingListener& listener) override;

private:
    void deepen(const Position& root, int deepest, const FindingListener& listener);
    int visit(const Position& position, int depth, int ply, int alpha, int beta, bool follows_pass = false);
    int search_node(Node node, bool follows_pass);
    std::optional<int> score_without_moves(const Node& node, bool follows_pass);
    void search_captures(Node& node, Move hash_move);
    void search_moves(Node& node, Move hash_move);
    int search_move(const Node& node, const Position& next, int reduction);
    void record_score(Node& node, Move move, int score);
    void learn_refutation(const Node& node, const chess::MoveList& failed_quiet_moves);
    void report_node(const Node& node, Bound bound) const;
    bool is_out_of_budget();
    bool has_done_enough();

    std::unique_ptr<Evaluator> evaluator_;
    NodeListener node_listener_;
    HashTable table_;
    MoveHistory history_;
    std::array<Move, kMostPlies + 1> killers_;
    // By ply, the best line from there, backwards.
    std::array<std::vector<Move>, kMostPlies + 1> lines_;
    Repetitions repetitions_;

    Limits limits_;
    const std::atomic<bool>* stop_ = nullptr;
    chess::MoveList root_moves_;
    SearchClock clock_;
    Finding finding_;
    bool may_prune_ = true;
    bool is_aborted_ = false;
};

Finding AlphaBeta::search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                          const FindingListener& listener) {
    clock_.start(limits);
    limits_ = limits;
    stop_ = &stop;
    is_aborted_ = false;
    killers_ = {};
    repetitions_ = Repetitions(game);
    const Position& root = game.position();
    root_moves_ = {};
    for (const Move move : legal_moves(root)) {
        if (limits.allows(move)) {
            root_moves_.add(move);
        }
    }
    if (root_moves_.empty()) {
        return {.mate_in = root.in_check() ? std::optional(0) : std::nullopt};
    }
    // This stands if the search is stopped before it has tried one move.
    finding_ = {.line = {root_moves_[0]}, .centipawns = evaluator_->centipawns(root)};
    may_prune_ = true;
    deepen(root, limits.mate ? 2 * *limits.mate : kDeepestIteration, listener);
    // Pruning finds most mates far sooner, but hides some, such as those by zugzwang.
    if (limits.mate && !has_done_enough()) {
        may_prune_ = false;
        table_.forget();
        deepen(root, 2 * *limits.mate - 1, listener);
    }
    return finding_;
}

void AlphaBeta::deepen(const Position& root, int deepest, const FindingListener& listener) {
    deepest = std::min({deepest, limits_.depth.value_or(deepest), kDeepestIteration});
    for (int depth = 1;; ++depth) {
        search_node({root, depth, 0, -kBeyondScores, kBeyondScores}, false);
        finding_.seconds = clock_.seconds();
        // Reductions can hide a shorter mate, so a mate is believed only well beyond its distance.
        const bool has_sure_mate = finding_.mate_in && depth >= 4 * std::abs(*finding_.mate_in) + 2;
        if (depth >= deepest || has_sure_mate || has_done_enough()) {
            return;
        }
        listener(finding_);
    }
}

bool AlphaBeta::has_done_enough() {
    const bool has_wanted_mate = finding_.mate_in > 0 && finding_.mate_in <= limits_.mate.value_or(0);
    return is_aborted_ || has_wanted_mate || clock_.has_spent(limits_.enough_seconds) ||
           finding_.nodes >= limits_.enough_nodes.value_or(UINT64_MAX);
}

bool AlphaBeta::is_out_of_budget() {
    // Training data needs a score, so a node limit waits for the first.
    if (limits_.nodes && finding_.nodes >= *limits_.nodes && finding_.depth > 0) {
        return true;
    }
    return (finding_.nodes + 1) % kNodesBetweenClockChecks == 0 &&
           (*stop_ || clock_.has_spent(limits_.most_seconds));
}

// Any node but the root. The score means nothing once the search is aborted.
int AlphaBeta::visit(const Position& position, int depth, int ply, int alpha, int beta, bool follows_pass) {
    is_aborted_ = is_aborted_ || is_out_of_budget();
    if (is_aborted_) {
        return 0;
    }
    ++finding_.nodes;
    lines_[ply].clear();
    repetitions_.push(position, follows_pass);
    table_.prefetch(repetitions_.key());
    int score = 0;
    if (ply < kMostPlies && !repetitions_.is_draw() && !is_drawn_by_rule(position)) {
        score = search_node({position, std::max(depth, 0), ply, alpha, beta}, follows_pass);
    }
    repetitions_.pop();
    return score;
}

// At depth 0 this is the quiescence search.
int AlphaBeta::search_node(Node node, bool follows_pass) {
    node.is_in_check = node.position.in_check();
    node.may_prune = may_prune_ && !node.is_in_check;
    node.is_principal = node.beta - node.alpha > 1;
    HashEntry known = table_.find(repetitions_.key());
    known.score = static_cast<int16_t>(seen_from(-node.ply, known.score));
    if (!node.is_principal && std::cmp_greater_equal(known.depth, node.depth) &&
        known.settles(node.alpha, node.beta) && node.position.halfmove_clock() < kNearFiftyMoves) {
        return known.score;
    }
    if (known.bound != Bound::none) {
        node.evaluation = known.evaluation;
    } else if (!node.is_in_check) {
        node.evaluation =
            std::clamp(evaluator_->centipawns(node.position), -kLargestEvaluation, kLargestEvaluation);
    }

    const int first_alpha = node.alpha;
    if (node.depth == 0 && !node.is_in_check) {
        search_captures(node, known.move);
    } else if (const std::optional<int> score = score_without_moves(node, follows_pass)) {
        return *score;
    } else {
        search_moves(node, node.ply == 0 && finding_.depth > 0 ? finding_.line.front() : known.move);
    }
    // The best of some moves is not the position's score.
    if (!is_aborted_ && (node.ply > 0 || limits_.root_moves.empty())) {
        const Bound below_beta = node.best_score > first_alpha ? Bound::exact : Bound::upper;
        const Bound bound = node.best_score >= node.beta ? Bound::lower : below_beta;
        table_.store(repetitions_.key(),
                     {node.best_move, static_cast<int16_t>(seen_from(node.ply, node.best_score)),
                      static_cast<int16_t>(node.evaluation), static_cast<uint8_t>(node.depth), bound});
        if (node_listener_ && node.depth > 0) {
            report_node(node, bound);
        }
    }
    return node.best_score;
}

void AlphaBeta::report_node(const Node& node, Bound bound) const {
    const bool is_tactical = !node.best_move.is_none() && !is_quiet(node.position, node.best_move);
    if (node.is_in_check || is_tactical || is_mate(node.best_score)) {
        return;
    }
    const bool allows_evaluation = (bound == Bound::lower && node.evaluation >= node.best_score) ||
                                   (bound == Bound::upper && node.evaluation <= node.best_score);
    node_listener_(node.position, allows_evaluation ? node.evaluation : node.best_score);
}

// A score of at least beta, if the side to move is so far ahead that its moves need not be tried.
std::optional<int> AlphaBeta::score_without_moves(const Node& node, bool follows_pass) {
    if (node.is_principal || !node.may_prune || is_mate(node.beta) || node.evaluation < node.beta ||
        !has_legal_move(node.position)) {
        return std::nullopt;
    }
    if (node.depth <= kPruningDepth && node.evaluation - kMarginPerPly * node.depth >= node.beta) {
        return node.evaluation;
    }
    if (node.depth < 2 || follows_pass || !has_officers(node.position)) {
        return std::nullopt;
    }
    Position passed = node.position;
    passed.pass();
    const int depth = node.depth - 4 - node.depth / 4;
    const int score = -visit(passed, depth, node.ply + 1, -node.beta, 1 - node.beta, true);
    if (score < node.beta) {
        return std::nullopt;
    }
    return is_mate(score) ? node.beta : score;
}

void AlphaBeta::search_captures(Node& node, Move hash_move) {
    // A side with only pawns is the one that gets stalemated.
    if (!has_officers(node.position) && !has_legal_move(node.position)) {
        node.best_score = 0;
        return;
    }
    node.best_score = node.evaluation;
    node.alpha = std::max(node.alpha, node.evaluation);
    if (node.alpha >= node.beta) {
        return;
    }
    chess::MoveList moves = legal_captures_and_promotions(node.position);
    MovePicker picker(node.position, moves, history_, hash_move, {});
    for (Move move = picker.next(); !move.is_none() && !picker.is_losing_capture(); move = picker.next()) {
        record_score(node, move, -visit(node.position.after(move), 0, node.ply + 1, -node.beta, -node.alpha));
        if (is_aborted_ || node.alpha >= node.beta) {
            return;
        }
    }
}

void AlphaBeta::search_moves(Node& node, Move hash_move) {
    chess::MoveList moves = node.ply == 0 ? root_moves_ : legal_moves(node.position);
    if (moves.empty()) {
        node.best_score = node.is_in_check ? mated_at(node.ply) : 0;
        return;
    }
    MovePicker picker(node.position, moves, history_, hash_move, killers_[node.ply]);
    chess::MoveList failed_quiet_moves;
    for (Move move = picker.next(); !move.is_none() && !is_aborted_; move = picker.next()) {
        const Position next = node.position.after(move);
        const bool is_quiet_move = is_quiet(node.position, move);
        const bool gives_check = next.in_check();
        // In quiescence, one escape from check is enough unless another captures.
        const bool is_needless_escape = node.depth == 0 && !is_mated(node.best_score);
        if (is_quiet_move && (is_needless_escape || (!gives_check && is_hopeless_quiet_move(node)))) {
            continue;
        }
        int reduction = is_quiet_move || picker.is_losing_capture() ? late_move_reduction(node) : 0;
        if (gives_check && node.depth > 0) {
            reduction = picker.is_losing_capture() ? 0 : -1;
        }
        record_score(node, move, search_move(node, next, reduction));
        if (node.alpha >= node.beta) {
            learn_refutation(node, failed_quiet_moves);
            return;
        }
        if (is_quiet_move) {
            failed_quiet_moves.add(move);
        }
    }
}

// After a node's first move, the others are expected to fail, and get a full search only if they do not.
// A negative reduction is an extension.
int AlphaBeta::search_move(const Node& node, const Position& next, int reduction) {
    const int depth = node.depth - 1 - std::min(reduction, 0);
    const int ply = node.ply + 1;
    if (node.moves_searched > 0) {
        int score = -visit(next, node.depth - 1 - reduction, ply, -node.alpha - 1, -node.alpha);
        if (score > node.alpha && reduction > 0) {
            score = -visit(next, depth, ply, -node.alpha - 1, -node.alpha);
        }
        if (score <= node.alpha || score >= node.beta) {
            return score;
        }
    }
    return -visit(next, depth, ply, -node.beta, -node.alpha);
}

void AlphaBeta::record_score(Node& node, Move move, int score) {
    if (is_aborted_) {
        return;
    }
    ++node.moves_searched;
    node.best_score = std::max(node.best_score, score);
    if (score <= node.alpha) {
        return;
    }
    node.alpha = score;
    node.best_move = move;
    std::vector<Move>& line = lines_[node.ply];
    if (node.is_principal) {
        line = lines_[node.ply + 1];
        line.push_back(move);
    }
    // The root's window is never narrowed from above, so this score is exact even if the iteration is cut.
    if (node.ply == 0) {
        finding_.line.assign(line.rbegin(), line.rend());
        finding_.centipawns = score;
        finding_.mate_in = moves_to_mate(score);
        finding_.depth = node.depth;
    }
}

void AlphaBeta::learn_refutation(const Node& node, const chess::MoveList& failed_quiet_moves) {
    if (node.depth == 0 || !is_quiet(node.position, node.best_move)) {
        return;
    }
    const int bonus = std::min(MoveHistory::kLargest / 8, 64 * node.depth * node.depth);
    killers_[node.ply] = node.best_move;
    history_.reward(node.position, node.best_move, bonus);
    for (const Move move : failed_quiet_moves) {
        history_.reward(node.position, move, -bonus);
    }
}

}  // namespace

std::unique_ptr<Searcher> make_alpha_beta(std::unique_ptr<Evaluator> evaluator, size_t hash_bytes,
                                          NodeListener listener) {
    return std::make_unique<AlphaBeta>(std::move(evaluator), hash_bytes, std::move(listener));
}

}  // namespace plyline::search
