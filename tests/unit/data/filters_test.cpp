// The filters of today's nnue-pytorch and of viriformat, as their flags choose them.
#include <cmath>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "data/block_file.h"
#include "data/filter_flags.h"
#include "data/position_filter.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

using FlagValues = std::vector<std::pair<std::string, std::string>>;

FilterSettings settings_from(const FlagValues& flags) {
    Options options;
    for (const auto& [name, value] : flags) {
        options.add(name, value);
    }
    return read_filter_flags(options, {}, std::nullopt).with_games;
}

double share_kept(const FlagValues& flags, const Entry& entry) {
    constexpr size_t kRuns = 100;
    const PositionFilter filter(settings_from(flags));
    size_t kept = 0;
    for (size_t run = 0; run < kRuns; ++run) {
        std::vector<Sample> samples(kRunSamples, make_judged_sample(entry, filter.settings().see_threshold));
        kept += filter.apply(samples, 1, run * kRunSamples).size();
    }
    return static_cast<double>(kept) / (kRuns * kRunSamples);
}

// Six pieces: 8 pawns' worth in all, and White is a rook and a pawn ahead.
Entry endgame_entry(std::string_view move, int score = 0, int ply = 40, int result = 0) {
    const chess::Position position = chess::parse_fen("8/1P6/4k3/2Pp4/8/8/8/4K2R w K d6 0 21");
    return {position, *parse_uci(position, move), static_cast<int16_t>(score), static_cast<uint16_t>(ply),
            static_cast<int8_t>(result)};
}

TEST(Filters, ViriformatsDropsAtItsThresholdsAndKeepsCastling) {
    const FlagValues viri = {{"filters", "viriformat"}};
    EXPECT_EQ(share_kept(viri, endgame_entry("e1g1", 31338, 16)), 1);
    EXPECT_EQ(share_kept(viri, endgame_entry("e1g1", -31339, 16)), 0);
    EXPECT_EQ(share_kept(viri, endgame_entry("e1g1", 0, 15)), 0);
    EXPECT_EQ(share_kept(viri, endgame_entry("b7b8q")), 0);
    EXPECT_EQ(share_kept(viri, endgame_entry("c5d6")), 0);
    EXPECT_EQ(share_kept(viri, {.position = chess::parse_fen("4k3/8/8/8/8/8/8/4K2R w - -"), .ply = 40}), 0);
    EXPECT_EQ(settings_from({{"min-ply", "16"},
                             {"min-pieces", "4"},
                             {"max-eval", "31339"},
                             {"filter-tactical", "true"},
                             {"filter-check", "true"}}),
              settings_from(viri));
}

TEST(Filters, EachThresholdHasItsFlag) {
    const Entry entry = endgame_entry("e1g1", -300, 40, 1);
    for (const auto& [flag, keeping, dropping] : {std::tuple{"min-pieces", "6", "7"},
                                                  {"min-ply", "40", "41"},
                                                  {"max-eval", "301", "300"},
                                                  {"max-eval-incorrectness", "300", "299"},
                                                  {"simple-eval-skipping", "1484", "1485"},
                                                  {"filter-castling", "false", "true"}}) {
        EXPECT_EQ(share_kept({{flag, keeping}}, entry), 1) << flag;
        EXPECT_EQ(share_kept({{flag, dropping}}, entry), 0) << flag;
    }
    EXPECT_EQ(share_kept({{"max-eval-incorrectness", "0"}}, endgame_entry("e1g1", -300, 40, -1)), 1);
    EXPECT_EQ(share_kept({{"max-eval-incorrectness", "299"}}, endgame_entry("e1g1", 300, 40, 0)), 0);
    EXPECT_NEAR(share_kept({{"random-fen-skip-probability", "0.9"}}, entry), 0.1, 0.01);
    const std::string drops = "[0,0,0,0,0,0, 0.75, 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]";
    EXPECT_NEAR(share_kept({{"material-count-probabilities", drops}}, entry), 0.25, 0.01);
    EXPECT_TRUE(fails_with([] { settings_from({{"material-count-probabilities", "0,1"}}); }, "33 numbers"));
}

TEST(Filters, TheExchangeFilterKeepsOnlyTacticalMovesThatWinTooLittle) {
    const chess::Position position = chess::parse_fen("r3k3/1P6/4p3/3p1n2/4P3/8/8/3RK3 w - -");
    const auto kept = [&](const FlagValues& flags) {
        std::string names;
        // They win 0, -300, 0, 200, -100 and 1300.
        for (const char* move : {"e1f2", "d1d5", "e4e5", "e4f5", "b7b8q", "b7a8q"}) {
            names += share_kept(flags, {position, *parse_uci(position, move)}) == 1 ? 'k' : '.';
        }
        return names;
    };
    EXPECT_EQ(kept({{"filter-see", "true"}}), "kkk.k.");
    EXPECT_EQ(kept({{"filter-see", "true"}, {"filter-tactical", "false"}}), "kkk.k.");
    EXPECT_EQ(kept({{"see-threshold", "-100"}}), "kkk...");
    EXPECT_EQ(kept({{"see-threshold", "200"}}), "kkk.k.");
    EXPECT_EQ(kept({{"see-threshold", "201"}}), "kkkkk.");
    EXPECT_EQ(kept({{"see-threshold", "0"}, {"no-filter-see", "true"}}), "kkkkkk");
    EXPECT_EQ(kept({{"filter-tactical", "true"}}), "k.k...");
}

TEST(Filters, EveryFormatWithMovesJudgesExchangesAsItsEntriesDo) {
    const ScratchFolder folder;
    Log log;
    const std::vector<Entry> entries = wild_games(300);
    for (const char* name : {"a.binpack", "a.bin", "a.plain", "a.vf"}) {
        write_entries(folder.path(name), entries);
        const std::vector<Entry> stored = read_entries(folder.path(name));
        for (const int threshold : {0, 101}) {
            size_t next = 0;
            size_t spared = 0;
            BlockFile(folder.path(name), nullptr, log, {}, threshold)
                .read_block(0, [&](std::span<Sample> run) {
                    for (const Sample& sample : run) {
                        const Entry& entry = stored.at(next++);
                        EXPECT_TRUE(sample == make_judged_sample(entry, threshold))
                            << name << ", record " << next;
                        spared += sample.is_tactical() == make_sample(entry).is_tactical() ? 0 : 1;
                    }
                    return !HasFailure();
                });
            EXPECT_EQ(next, stored.size()) << name;
            EXPECT_GT(spared, 50) << name;
        }
    }
}

TEST(Filters, TheMaterialModelIsASigmoidOfCubics) {
    // The material is 8, so the variable is 2, the midpoint 200 and the spread 2 * 50.
    const FlagValues model = {{"wdl-filtered", "true"},
                              {"wdl-model-params-a", "10,20,15,10"},
                              {"wdl-model-params-b", "0,0,25,0"},
                              {"wdl-heuristic-scale", "2"},
                              {"material-min", "1"},
                              {"mom-target", "4"}};
    EXPECT_NEAR(share_kept(model, endgame_entry("e1g1", 300, 40, 1)), 1 / (1 + std::exp(-1.0)), 0.01);
    EXPECT_NEAR(share_kept(model, endgame_entry("e1g1", 0, 40, 0)), 1 - 2 / (1 + std::exp(2.0)), 0.01);
}

TEST(Filters, EarlyPliesAreThinnedAlongTheCurve) {
    for (const auto& [ply, share] :
         {std::pair{0, 0.1}, {3, 0.125}, {10, 0.25}, {14, 0.5}, {19, 0.875}, {20, 1.0}}) {
        EXPECT_NEAR(share_kept({{"soft-early-fen-skipping", "20"}}, endgame_entry("e1g1", 0, ply)), share,
                    0.01)
            << ply;
    }
}

TEST(Filters, PieceCountsAimAtTheCurve) {
    ByPieceCount even;
    even.fill(100);
    const ByPieceCount rates = piece_count_rates(even, kUsualPieceCurve);
    // Halfway from 16 to 24 the curve is 1 + (0.3 + 0.125) / 8.
    EXPECT_NEAR(rates[20] / rates[16], 1.053125, 1e-9);
    EXPECT_NEAR(rates[8] / rates[16], 0.4, 1e-9);
    EXPECT_NEAR(rates[32] / rates[24], 0.75, 1e-9);
    EXPECT_EQ(rates[0], 0);
    EXPECT_NEAR(rates[1], 0.025, 1e-9);
}

TEST(Filters, WhereThePieceCurveIsBelowZeroNothingIsKept) {
    ByPieceCount even;
    even.fill(100);
    const ByPieceCount rates =
        piece_count_rates(even, settings_from({{"pc-y0", "-0.20"}, {"pc-y1", "0.45"}}).piece_curve);
    EXPECT_EQ(rates[2], 0);
    // Halfway from 0 to 8 the curve is (-0.2 + 0.45) / 2 + (0.65 - 0.6) / 8.
    EXPECT_NEAR(rates[4] / rates[16], 0.13125, 1e-9);
    EXPECT_GT(rates[3], 0);
    const FlagValues nothing = {
        {"pc-y0", "-1"}, {"pc-y1", "0"}, {"pc-y2", "0"}, {"pc-y3", "0"}, {"pc-y4", "0"}};
    EXPECT_TRUE(fails_with([&] { settings_from(nothing); }, "cannot all be 0 or less"));
}

TEST(Filters, AZeroAfterALargeScoreInADecidedGameIsAPlaceholder) {
    const auto marked = [](int result, const std::vector<std::pair<int, int>>& plies_and_scores) {
        PlaceholderZeros zeros(stockfish_2026_filters().with_games);
        std::string marks;
        for (const auto& [ply, score] : plies_and_scores) {
            Sample sample = make_sample(endgame_entry("e1g1", score, ply, result));
            zeros.mark({&sample, 1});
            marks += sample.score == kNoScore ? 'x' : '.';
        }
        return marks;
    };
    EXPECT_EQ(marked(1, {{1, -101}, {2, 0}, {3, 0}, {4, 100}, {5, 0}, {6, 500}, {6, 0}, {7, 0}}), ".xx.....");
    EXPECT_EQ(marked(0, {{1, 500}, {2, 0}}), "..");
}

}  // namespace
}  // namespace plyline::data
