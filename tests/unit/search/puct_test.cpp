#include "search/puct.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "chess/uci_move.h"
#include "search/line_checks.h"
#include "search/question.h"
#include "search/uci_text.h"
#include "support/test_files.h"

namespace plyline::search {
namespace {

constexpr size_t kBatchSize = 32;

// Likes one move, and values a position by the lead in pieces of any kind.
class CountingEvaluator final : public PolicyEvaluator {
public:
    explicit CountingEvaluator(std::string favourite, std::vector<size_t>* batches = nullptr)
        : favourite_(std::move(favourite)), batches_(batches) {}

    void set_root(const chess::Game& game) override { root_ = game.position(); }

    void evaluate(std::span<Leaf> leaves) override {
        for (auto leaf = leaves.begin(); leaf != leaves.end(); ++leaf) {
            EXPECT_EQ(std::ranges::find(leaves.begin(), leaf, leaf->line, &Leaf::line), leaf);
            judge(*leaf);
        }
        if (batches_) {
            batches_->push_back(leaves.size());
        }
    }

private:
    void judge(Leaf& leaf) const {
        chess::Position reached = root_;
        for (const chess::Move move : leaf.line) {
            reached.play(move);
        }
        EXPECT_EQ(reached.key(), leaf.position.key());
        std::ranges::transform(leaf.moves, leaf.logits.begin(), [&](chess::Move move) {
            return chess::to_uci(move) == favourite_ ? 2.0F : 0.0F;
        });
        const int ours = chess::count(reached.pieces(reached.side_to_move()));
        leaf.value = std::tanh(0.5F * static_cast<float>(2 * ours - chess::count(reached.occupied())));
    }

    std::string favourite_;
    std::vector<size_t>* batches_;
    chess::Position root_ = chess::Position::start();
};

Finding puct_finding(std::string_view question, const std::string& favourite, const Limits& limits,
                     bool is_policy_only = false) {
    const std::atomic<bool> stop = false;
    return make_puct(std::make_unique<CountingEvaluator>(favourite), {is_policy_only, kBatchSize})
        ->search(parse_question(question).game, limits, stop, [](const Finding&) {});
}

std::string first_move(const Finding& finding) {
    return chess::to_uci(finding.line.at(0));
}

constexpr std::string_view kLooseKnight = "7k/7p/8/3n4/4P3/8/8/K7 w - - 0 1";

TEST(Puct, OneNodeOrPolicyOnlyPlaysTheFirstChoice) {
    EXPECT_EQ(first_move(puct_finding(kLooseKnight, "a1b1", {.nodes = 1})), "a1b1");
    const Finding finding = puct_finding(kLooseKnight, "a1b1", {.nodes = 500}, true);
    EXPECT_EQ(first_move(finding), "a1b1");
    EXPECT_EQ(finding.nodes, 1U);
}

TEST(Puct, TheValueOverrulesThePolicyForEitherColour) {
    EXPECT_EQ(first_move(puct_finding(kLooseKnight, "a1b1", {.nodes = 300})), "e4d5");
    EXPECT_EQ(first_move(puct_finding("k7/8/8/4p3/3N4/8/7P/7K b - - 0 1", "a8b8", {.nodes = 300})), "e5d4");
}

TEST(Puct, NodesAndDepthAreExactLimits) {
    EXPECT_EQ(puct_finding("startpos", "", {.nodes = 37}).nodes, 37U);
    EXPECT_EQ(puct_finding("startpos", "", {.depth = 5}).nodes, 16U);
}

TEST(Puct, AProvenMateEndsTheSearch) {
    const Finding finding = puct_finding("k7/8/2K5/8/8/8/8/7R w - - 0 1", "", {.nodes = 100'000});
    EXPECT_EQ(finding.mate_in, 2);
    EXPECT_LT(finding.nodes, 100'000U);
    EXPECT_EQ(puct_finding("k7/8/1K6/8/8/8/8/7R b - - 0 1", "", {.nodes = 1000}).mate_in, -1);
}

TEST(Puct, TheSideBehindTakesAThirdRepetition) {
    const Finding finding = puct_finding(
        "6nk/8/8/8/8/8/PPP5/KN6 w - - 0 1 moves b1c3 g8f6 c3b1 f6g8 b1c3 g8f6 c3b1", "h8h7", {.nodes = 300});
    EXPECT_EQ(first_move(finding), "f6g8");
    EXPECT_EQ(finding.centipawns, 0);
}

TEST(Puct, AFinishedGameHasNoMove) {
    const Finding mated = puct_finding("startpos moves f2f3 e7e5 g2g4 d8h4", "", {.nodes = 10});
    EXPECT_TRUE(mated.line.empty());
    EXPECT_EQ(mated.mate_in, 0);
    EXPECT_EQ(puct_finding("k7/2Q5/1K6/8/8/8/8/8 b - - 0 1", "", {.nodes = 10}).mate_in, std::nullopt);
}

TEST(Puct, ChoosesAmongTheRootMovesWithOrWithoutASearch) {
    using enum chess::Square;
    const Limits limits = {.nodes = 300, .root_moves = {{a1, a2}, {e4, d5}}};
    EXPECT_EQ(first_move(puct_finding(kLooseKnight, "a1b1", limits)), "e4d5");
    EXPECT_EQ(first_move(puct_finding(kLooseKnight, "a1b1", {.root_moves = {{a1, a2}}}, true)), "a1a2");
}

TEST(Puct, AMateLimitEndsWithOrWithoutAMate) {
    EXPECT_EQ(first_move(puct_finding("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", "a1a7", {.mate = 2})), "a1a6");
    EXPECT_FALSE(puct_finding("startpos", "", {.mate = 2}).mate_in);
}

TEST(Puct, CountsNoTimeWhilePondering) {
    std::atomic<bool> is_pondering = true;
    const Limits limits = {.most_seconds = 0, .enough_seconds = 0, .is_pondering = &is_pondering};
    const Finding last = make_puct(std::make_unique<CountingEvaluator>(""), {})
                             ->search(chess::Game(), limits, false,
                                      [&](const Finding& found) { is_pondering = found.nodes < 64; });
    EXPECT_EQ(last.nodes, 65U);
}

TEST(Puct, ItsLinesEndWithTheGameAndAMatesLineIsWhole) {
    for (const size_t batch_size : {size_t{1}, kBatchSize}) {
        const auto searcher = make_puct(std::make_unique<CountingEvaluator>(""), {.batch_size = batch_size});
        EXPECT_GT(check_lines_of_games(*searcher, 200), 5);
    }
}

// One searcher, and the size of each batch of its last search.
struct WatchedSearcher {
    explicit WatchedSearcher(size_t batch_size)
        : searcher(
              make_puct(std::make_unique<CountingEvaluator>("e2e4", &batches), {.batch_size = batch_size})) {}

    Finding search(std::string_view question, const Limits& limits) {
        batches.clear();
        return searcher->search(parse_question(question).game, limits, false, [](const Finding&) {});
    }
    size_t evaluations() const { return std::reduce(batches.begin(), batches.end()); }

    std::vector<size_t> batches;
    std::unique_ptr<Searcher> searcher;
};

TEST(Puct, BatchesGrowWithTheTreeUpToTheirLimitAndNodesStayExact) {
    WatchedSearcher watched(kBatchSize);
    EXPECT_EQ(watched.search("startpos", {.nodes = 1001}).nodes, 1001U);
    EXPECT_EQ(watched.evaluations(), 1001U);
    EXPECT_EQ(std::ranges::max(watched.batches), kBatchSize);
    EXPECT_LT(watched.batches.size(), 120U);
    size_t nodes = 0;
    for (const size_t batch : watched.batches) {
        EXPECT_LE(batch, std::max<size_t>(nodes / 16, 1));
        nodes += batch;
    }
}

TEST(Puct, AKeptTreeSavesEvaluationsAndGivesWhatANewOneWould) {
    constexpr std::string_view kLater = "startpos moves e2e4";
    const Finding fresh = WatchedSearcher(1).search(kLater, {.nodes = 400});
    WatchedSearcher watched(1);
    watched.search("startpos", {.nodes = 400});
    const Finding kept = watched.search(kLater, {.nodes = 400});
    EXPECT_GT(kept.kept_nodes, 20U);
    EXPECT_EQ(watched.evaluations(), 400 - kept.kept_nodes);
    EXPECT_EQ(kept.nodes, 400U);
    EXPECT_EQ(kept.line, fresh.line);
    EXPECT_EQ(kept.centipawns, fresh.centipawns);
}

TEST(Puct, KeepsNoTreeOfAnotherGameOrBeyondTheLimitOrWithOtherRootMoves) {
    using enum chess::Square;
    WatchedSearcher watched(kBatchSize);
    const auto kept_for = [&](std::string_view question, const Limits& limits) {
        watched.search("startpos moves g1f3", {.nodes = 100});
        return watched.search(question, limits).kept_nodes;
    };
    EXPECT_EQ(kept_for("startpos moves g1f3", {.nodes = 200}), 100U);
    EXPECT_EQ(kept_for("startpos moves g1f3", {.nodes = 1}), 0U);
    EXPECT_EQ(kept_for("startpos", {.nodes = 200}), 0U);
    EXPECT_EQ(kept_for("startpos moves g1h3", {.nodes = 200}), 0U);
    EXPECT_EQ(kept_for("4k3/8/8/8/8/8/4P3/4K1N1 w - - 0 1 moves g1f3", {.nodes = 200}), 0U);
    EXPECT_EQ(kept_for("startpos moves g1f3", {.nodes = 200, .root_moves = {{a7, a6}}}), 0U);
    EXPECT_EQ(watched.search("startpos moves g1f3", {.nodes = 300}).kept_nodes, 0U);
    watched.searcher->start_game();
    EXPECT_EQ(watched.search("startpos moves g1f3", {.nodes = 400}).kept_nodes, 0U);
}

TEST(Puct, ASecondOccurrenceIsNoDrawOnceTheFirstHasBeenPlayed) {
    // Each king can only go to and fro, so a search ends at the first repetition that counts.
    const std::string shuffle = "k1b5/1p1p4/1P1P4/8/8/4p1p1/4P1P1/5B1K w - - 0 1";
    const std::string later = shuffle + " moves h1g1 a8b8";
    WatchedSearcher watched(1);
    EXPECT_EQ(watched.search(shuffle, {.nodes = 100}).line.size(), 5U);
    EXPECT_EQ(watched.search(later, {.nodes = 100}).line.size(), 5U) << "the old tree ends after 3";
}

TEST(Puct, TheRateOfNodesLeavesOutTheKeptOnes) {
    EXPECT_NE(info_line({.nodes = 500, .seconds = 2, .kept_nodes = 100}, false).find("nodes 500 nps 200 "),
              std::string::npos);
}

TEST(Question, KeepsItsMovesAndAnIdleEnPassantField) {
    const std::string line = "4k3/8/8/8/4P3/8/8/4K2R b K e3 0 9 moves e8d8 e1g1";
    EXPECT_EQ(parse_question(line).text(), line);
    EXPECT_EQ(parse_question(R"(4k3/8/8/8/8/8/8/4K2R w K - c0 "two moves later";)").moves(), "");
    EXPECT_TRUE(fails_with([] { parse_question("startpos moves e2e5"); }, "e2e5"));
    EXPECT_ANY_THROW(parse_question("moves e2e4"));
}

}  // namespace
}  // namespace plyline::search
