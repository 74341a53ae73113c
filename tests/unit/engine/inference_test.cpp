#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <hwy/targets.h>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/varied_positions.h"
#include "core/random.h"
#include "engine/sample_nets.h"
#include "learner/engine_heads.h"
#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/plain_inference.h"
#include "nnue/engine/quantise.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

using chess::Position;

int32_t plain_value(const IntegerNet& net, const Position& position) {
    return evaluate_plainly(net, ActiveRows(*net.shape.features, position)).value;
}

// As a search meets them: a game, with side lines and passes tried and taken back. The starts lead soon to
// castling, Chess960's too, en passant and promotion.
std::vector<Position> positions_of_random_searches() {
    Random random(3);
    std::vector<Position> positions;
    for (const std::string_view fen :
         {chess::kStartFen, std::string_view("r3k2r/1P4P1/8/2pP4/5p2/8/1p2P1p1/R3K2R w KQkq c6 0 1"),
          std::string_view("1r3kr1/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAgb - 0 1")}) {
        Position position = chess::parse_fen(fen);
        for (const chess::Move move : legal_moves(position)) {
            positions.push_back(position.after(move));
        }
        for (int ply = 0; ply < 120 && has_legal_move(position); ++ply) {
            const chess::MoveList moves = legal_moves(position);
            positions.push_back(position.after(moves[random.below(moves.size())]));
            if (ply % 8 == 0 && !position.in_check()) {
                positions.emplace_back(position).pass();
            }
            position.play(moves[random.below(moves.size())]);
            positions.push_back(position);
        }
    }
    return positions;
}

// One evaluator takes the positions in turn, where the reference starts afresh for each.
void expect_fast_equals_plain(IntegerNet made, const std::vector<Position>& positions) {
    const auto net = std::make_shared<const IntegerNet>(std::move(made));
    std::vector<int32_t> expected;
    expected.reserve(positions.size());
    for (const Position& position : positions) {
        expected.push_back(plain_value(*net, position));
    }
    EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 10) << net->shape.name;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        FastEvaluator evaluator(net);
        hwy::SetSupportedTargetsForTest(0);
        for (size_t index = 0; index < positions.size(); ++index) {
            ASSERT_EQ(evaluator.value(positions[index]), expected[index])
                << net->shape.name << " on " << hwy::TargetName(target) << ": " << to_fen(positions[index]);
        }
    }
}

std::vector<const char*> tested_nets() {
    std::vector<const char*> names = {"sf12",
                                      "sf15.1:hidden=160",
                                      "sf-small",
                                      "sf18:hidden=32",
                                      "sf-dev-2026-08:hidden=64",
                                      "chess768:hidden=7",
                                      "chess768:hidden=427",
                                      "chess768:hidden=512"};
    names.insert(names.end(), kVariedBulletNets.begin(), kVariedBulletNets.end());
    return names;
}

TEST(Inference, IncrementalSimdEqualsAPlainRefreshThroughRandomGamesOnEveryTarget) {
    std::vector<Position> positions = positions_of_random_searches();
    std::ranges::copy(chess::varied_positions(120), std::back_inserter(positions));
    for (const char* name : tested_nets()) {
        expect_fast_equals_plain(seeded_net(name), positions);
    }
}

// The float net shares only the head's program with the integer one, and the learners' tests hold that to
// autograd.
TEST(Inference, AnyHeadGivesTheFloatNetsValuesInIntegersAndInFloats) {
    const std::vector<Position> positions = chess::varied_positions(60);
    for (const Head& head : {gated_head(), joined_head(), two_sided_head()}) {
        for (const std::string types : {"", ",l1b=i32,l2w=i16,l2b=i32"}) {
            Shape shape = with_head(parse_shape("chess768:hidden=32,layers=2,shift=0" + types), head);
            const IntegerNet net = seeded_net(shape);
            const FloatNet floats(shape, dequantise(seeded_net(shape)));
            double errors = 0;
            double sizes = 0;
            for (const Position& position : positions) {
                const double expected = floats.evaluate(ActiveRows(*shape.features, position));
                errors += std::abs(plain_value(net, position) - expected);
                sizes += std::abs(expected);
            }
            EXPECT_LT(errors, 0.03 * sizes) << shape.name << ", " << head.operations.size() << " operations";
            expect_fast_equals_plain(seeded_net(shape), positions);
        }
    }
}

TEST(Inference, SimdWrapsRoundAsThePlainReferenceDoesWhenSumsOverflow) {
    for (const char* name : tested_nets()) {
        if (std::string_view(name).find("layers=") != std::string_view::npos) {
            continue;  // Such weights would leave these nets with hardly more than one value.
        }
        expect_fast_equals_plain(overflowing_net(name), chess::varied_positions(60));
    }
}

TEST(Inference, TheBoundOnAccumulatorsHoldsAndCountsOnePieceASquare) {
    const IntegerNet seeded = seeded_net("chess768:hidden=32");
    for (const Position& position : chess::varied_positions(60)) {
        const Peaks peaks = evaluate_plainly(seeded, ActiveRows(*seeded.shape.features, position)).peaks;
        EXPECT_LE(peaks.accumulator, *accumulator_bound(seeded));
    }
    IntegerNet net(parse_shape("chess768:hidden=1"));
    std::ranges::fill(net.transformer_weights.span(), 10);
    net.transformer_weights[5] = 1000;
    net.transformer_weights[64 + 5] = 900;
    net.transformer_biases[0] = 7;
    EXPECT_EQ(accumulator_bound(net), 7 + 1000 + 31 * 10);
}

// A hidden layer of two units that are these biases alone. The value is the first less the second, times 400.
int32_t value_with_biases(const std::string& activation, float first, float second) {
    IntegerNet net(parse_shape("chess768:hidden=2,layers=2,layer-activation=" + activation));
    net.layers[0].float_biases = {first, second};
    net.layers[1].float_weights = {1, -1};
    return plain_value(net, Position::start());
}

TEST(Inference, SquaredReluHasNoCeiling) {
    EXPECT_EQ(value_with_biases("squared-relu", 3, -2), 9 * 400);
    EXPECT_EQ(value_with_biases("screlu", 3, -2), 400);
}

TEST(Inference, HardSwishIsZeroBelowMinusThreeAndLinearAboveThree) {
    EXPECT_EQ(value_with_biases("hard-swish", 4, -4), 4 * 400);
    EXPECT_EQ(value_with_biases("hard-swish", 1.5, 0), 1.5 * 0.75 * 400);
    EXPECT_EQ(value_with_biases("hard-swish", 0, -1.5), 1.5 * 0.25 * 400);
}

// The expected values were worked out from plyline-nets(5). Both accumulators are 200 and 300, clamped to
// 255.
TEST(Inference, EachKindOfBulletNetFollowsTheManualsArithmetic) {
    const auto value_of = [](const std::string& options, const std::vector<IntegerLayer>& layers) {
        IntegerNet net(parse_shape("chess768:hidden=2," + options));
        net.transformer_biases = {200, 300};
        net.layers = layers;
        return plain_value(net, chess::parse_fen(chess::kStartFen));
    };
    const std::vector<int32_t> weights = {10, 20, -5, 1};
    EXPECT_EQ(value_of("activation=crelu", {{weights, {1000}}}), (6355 + 1000) * 400 / 16320);
    EXPECT_EQ(value_of("activation=pairwise", {{{10, 20}, {1000}}}), (6000 + 1000) * 400 / 16320);

    // The product is 99 after the shift, and the hidden sums are 0.6154 and 0.4513; unshifted, 0.6176 and
    // 0.4510.
    const std::vector<IntegerLayer> mixed = {{.weights = weights, .float_biases = {0.25, 0.5}},
                                             {.float_weights = {1, -0.5}, .float_biases = {0.125}}};
    EXPECT_EQ(value_of("activation=pairwise,layers=2", mixed), 160);
    EXPECT_EQ(value_of("activation=pairwise,layers=2,shift=0", mixed), 161);
    EXPECT_EQ(value_of("activation=pairwise,layers=2,l1b=i32,l2w=i16,l2b=i32",
                       {{weights, {4080, 8160}}, {{64, -32}, {2040}}}),
              ((156 * 156 * 64 - 115 * 115 * 32) / 255 + 2040) * 400 / 16320);
}

TEST(Inference, CentipawnsAreThoseThatEachEngineShows) {
    const auto centipawns = [](const char* net, int32_t value) {
        return FastEvaluator(std::make_shared<const IntegerNet>(seeded_net(net))).centipawns_of(value);
    };
    EXPECT_EQ(centipawns("sf12:hidden=32", 416), 200);
    EXPECT_EQ(centipawns("sf15.1:hidden=32", -722), -200);
    EXPECT_EQ(centipawns("chess768", 123), 123);
}

TEST(Inference, PublishedBulletNetsGiveTheValuesOfAnIndependentDecoder) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const std::vector<std::tuple<const char*, int, int>> cases = {
        {"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -", 55, 80},
        {"rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b - -", -72, -46},
        {"rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -", 2854, 2774},
        {"rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR b - -", -2750, -2643},
        {"r1bq1rk1/pp2bppp/2n2n2/2pp2B1/Q7/6P1/PPPNPPBP/R3K1NR w - -", -230, -247},
        {"r3k1nr/pppnppb1/6p1/q6p/2PP2b1/2N2N2/PP2BPPP/R1BQ1RK1 w - -", 271, 345},
        {"r1bqr1k1/pp2bppp/2n2n2/2pp2B1/Q6P/6P1/PPPNPPB1/R3K1NR w - -", -381, -376},
        {"r3k1nr/pp1nppb1/2p3p1/q6p/2PP2b1/2N2N2/PP2BPPP/R1BQR1K1 w - -", 358, 379}};
    const auto evaluator = [](const char* file, const char* net) {
        return FastEvaluator(std::make_shared<const IntegerNet>(load_net(outside_data(file), net)));
    };
    FastEvaluator narrow = evaluator("bullet/quantised-ESP32.bin", "chess768:hidden=128");
    FastEvaluator wide = evaluator("bullet/quantised-big.bin", "chess768:hidden=256");
    for (const auto& [fen, narrow_value, wide_value] : cases) {
        EXPECT_EQ(narrow.value(chess::parse_fen(fen)), narrow_value) << fen;
        EXPECT_EQ(wide.value(chess::parse_fen(fen)), wide_value) << fen;
    }
}

// Stockfish 12 and 15.1 loaded these nets' files, and printed these figures as their "NNUE evaluation".
TEST(Inference, SeededNetsGiveThePawnsThatStockfishPrintedForThem) {
    const std::vector<std::array<const char*, 3>> cases = {
        {"1nbqkbnr/rppppp1p/6p1/p7/8/P1N1P3/1PPP1PPP/R1BQKBNR w KQk -", "+7.74", "+4.37"},
        {"rnbqkbnr/pppp2pp/8/4Np2/8/1P5P/P1PPPPP1/RNBQKB1R b KQkq -", "-7.03", "+4.53"},
        {"r1bk1br1/P1pp1pqp/6p1/5P2/4n1nP/R1P2NP1/1P1P1P2/1NBQK2R w K -", "+8.51", "+8.29"},
        {"rnb1kb2/1p4pr/5p2/p1P1p3/4P3/5NP1/q1PP1P2/R1BQKB2 w Qq -", "+4.96", "+0.41"},
        {"5qr1/1pk4p/2N1p1pn/4P3/8/1Pb1K2P/3P1P2/R1B2B1R w - -", "+8.92", "+7.15"},
        {"3nk3/1p2p1b1/8/4p2p/8/3Brp1N/3K3n/1NR4R w - -", "+5.52", "+3.67"},
        {"1n6/8/p2k2P1/2p5/P1P2P2/P6P/1K2R3/8 w - -", "+10.28", "+7.42"},
        {"7k/5b2/7B/7p/7P/2p2P2/2K5/8 w - -", "+6.40", "-3.08"},
        {"8/3b4/8/8/7k/K7/8/5n2 w - -", "+11.98", "+2.88"}};
    const auto printed = [](const IntegerNet& net, const Position& position) {
        const int sign = position.side_to_move() == chess::Color::white ? 1 : -1;
        const double for_white = sign * plain_value(net, position);
        return fmt::format("{:+.2f}", for_white / net.shape.pawn_score);
    };
    const IntegerNet older = seeded_net("sf12");
    const IntegerNet newer = seeded_net("sf15.1");
    for (const auto& [fen, older_pawns, newer_pawns] : cases) {
        EXPECT_EQ(printed(older, chess::parse_fen(fen)), older_pawns) << fen;
        EXPECT_EQ(printed(newer, chess::parse_fen(fen)), newer_pawns) << fen;
    }
}

}  // namespace
}  // namespace plyline::nnue
