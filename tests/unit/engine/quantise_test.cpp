#include "nnue/engine/quantise.h"

#include <algorithm>
#include <cmath>

#include "chess/varied_positions.h"
#include "core/random.h"
#include "engine/sample_nets.h"
#include "nnue/engine/export_report.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

QuantisedNet quantised(const EditableWeights& weights) {
    return quantise(FloatNet(weights.view()));
}

train::ExportReport report_on(const train::Weights& weights) {
    const FloatNet floats(weights);
    const QuantisedNet result = quantise(floats);
    return report_export(result, compare_nets(floats, result.net, chess::varied_positions(60)));
}

double figure(const train::ExportReport& report, const std::string& key) {
    const auto found = std::ranges::find(report.figures, key, &train::ExportReport::Figure::key);
    return std::visit([](auto value) { return static_cast<double>(value); },
                      report.figures.at(found - report.figures.begin()).value);
}

bool warns_of(const train::ExportReport& report, std::string_view text) {
    return std::ranges::any_of(
        report.warnings, [&](const std::string& warning) { return warning.find(text) != std::string::npos; });
}

TEST(Quantise, FoldsFactorsAndSharedPartsAndRoundsHalvesToEvenForStockfish) {
    EditableWeights weights("sf15.1");
    // In bucket 31 the own king is on e1, square 4; on any other square the king plane holds the enemy's.
    const size_t own_king = 704 * 31 + 640 + 4;
    const size_t enemy_king = 704 * 31 + 640 + 60;
    weights["transformer.weight"][own_king * 1024 + 9] = 1;
    weights["transformer.factor"][(640 + 4) * 1024 + 9] = 2;
    weights["transformer.factor"][(704 + 60) * 1024 + 9] = -1;
    weights["psqt.weight"][own_king * 8 + 3] = 0.5;
    weights["psqt.factor"][(640 + 4) * 8 + 3] = 0.25;
    weights["layer0.weight"][5 * 16 * 1024 + 7] = 1;
    weights["layer0.shared_weight"][7] = -0.25;
    weights["layer0.shared_bias"][2] = 1;
    weights["layer1.weight"][0] = 2.5F / 64;
    weights["layer1.weight"][1] = 3.5F / 64;
    weights["layer2.weight"][0] = 1;
    weights["layer2.bias"][7] = -2;

    const IntegerNet net = quantised(weights).net;
    EXPECT_EQ(net.transformer_weights[own_king * 1024 + 9], 381);
    EXPECT_EQ(net.transformer_weights[enemy_king * 1024 + 9], -127);
    EXPECT_EQ(net.psqt_weights[own_king * 8 + 3], 7200);
    EXPECT_EQ(net.layers[0].weights[5 * 16 * 1024 + 7], 48);
    EXPECT_EQ(net.layers[0].weights[7], -16);
    EXPECT_EQ(net.layers[0].biases[6 * 16 + 2], 8128);
    EXPECT_EQ(net.layers[1].weights[0], 2);
    EXPECT_EQ(net.layers[1].weights[1], 4);
    EXPECT_EQ(net.layers[2].weights[0], 76);
    EXPECT_EQ(net.layers[2].biases[7], -19200);
}

TEST(Quantise, RoundsHalvesAwayFromZeroForBullet) {
    EditableWeights weights("chess768:hidden=1");
    weights["transformer.bias"] = {1};
    weights["layer0.weight"] = {2.5F / 64, -0.5F / 64};
    weights["layer0.bias"] = {0.5};
    const IntegerNet net = quantised(weights).net;
    EXPECT_EQ(net.transformer_biases[0], 255);
    EXPECT_EQ(net.layers[0].weights, (std::vector<int32_t>{3, -1}));
    EXPECT_EQ(net.layers[0].biases[0], 8160);
}

TEST(Quantise, FoldsTheFactoriserIntoEveryKingBucketAndTruncatesIfTold) {
    EditableWeights weights(
        "chess768:hidden=1,king-buckets=0/0/0/0/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/"
        "1,rounding=truncate");
    weights["transformer.factor"][5] = 0.5;
    weights["transformer.weight"][768 + 5] = -0.75;
    const IntegerNet net = quantised(weights).net;
    EXPECT_EQ(net.transformer_weights[5], 127);
    EXPECT_EQ(net.transformer_weights[768 + 5], -63);
}

TEST(Quantise, ALargeWeightIsPartedSoThatTrainingClipsNeitherItsRowNorItsFactor) {
    IntegerNet net(parse_shape(kVariedBulletNets.front()));
    const size_t bucket = 768 * net.shape.width;
    net.transformer_weights[0] = 500;
    net.transformer_weights[bucket + 1] = -300;
    net.transformer_weights[2 * bucket + 1] = 200;
    const train::Weights weights = dequantise(std::move(net));
    const FloatNet floats(weights);
    for (const Role role : {Role::transformer_weight, Role::transformer_factor}) {
        const train::TensorInfo& tensor = floats.parameters()[*floats.parameters().index_of(role)].tensor;
        std::vector<float> values(tensor.size());
        weights.read(tensor, values);
        EXPECT_TRUE(std::ranges::all_of(values, [](float value) { return std::abs(value) <= 0.99F; }));
    }
    const IntegerNet again = quantise(floats).net;
    EXPECT_EQ(again.transformer_weights[0], 500);
    EXPECT_EQ(again.transformer_weights[bucket], 0);
    EXPECT_EQ(again.transformer_weights[bucket + 1], -300);
    EXPECT_EQ(again.transformer_weights[2 * bucket + 1], 200);
}

TEST(Quantise, RefusesAValueThatIsNotFinite) {
    EditableWeights weights("chess768:hidden=1");
    weights["layer0.bias"] = {std::nanf("")};
    EXPECT_TRUE(fails_with([&] { quantised(weights); }, "layer0.bias holds a value that is not finite"));
}

// The integer shifts floor, which alone costs a few percent of a typical value.
TEST(Quantise, UndoesDequantisingAndStaysNearTheFloatNet) {
    std::vector<const char*> names = {"sf12", "sf15.1:hidden=256", "sf18:hidden=32",
                                      "sf-dev-2026-08:hidden=32", "chess768:hidden=40"};
    names.insert(names.end(), kVariedBulletNets.begin(), kVariedBulletNets.end());
    for (const char* name : names) {
        const train::Weights weights = dequantise(seeded_net(name));
        EXPECT_TRUE(have_equal_integers(quantise(FloatNet(weights)).net, seeded_net(name))) << name;
        const train::ExportReport report = report_on(weights);
        EXPECT_LT(figure(report, "error/mean"), 0.05 * figure(report, "mean_value_size")) << name;
        EXPECT_TRUE(report.warnings.empty()) << name;
    }
}

TEST(Quantise, ANetThatLivesInItsFactorsStaysNearTheFloatNet) {
    EditableWeights weights("sf12");
    Random random(4);
    for (const char* name : {"transformer.factor", "layer0.weight", "layer1.weight", "layer2.weight"}) {
        const bool is_factor = name[0] == 't';
        for (float& value : weights[name]) {
            const double steps = static_cast<double>(random.below(17)) - 8;
            value = static_cast<float>(is_factor ? steps / 127 : steps / 32);
        }
    }
    const train::ExportReport report = report_on(weights.view());
    EXPECT_GT(figure(report, "mean_value_size"), 30);
    EXPECT_LT(figure(report, "error/mean"), 0.1 * figure(report, "mean_value_size"));
}

TEST(ExportReport, CountsWeightsAtTheLimitAndThoseThatTheFileCannotHold) {
    EditableWeights weights("sf12:factors=0");
    weights["layer1.weight"][0] = 127.0F / 64;
    weights["layer1.weight"][1] = 3;
    weights["layer1.weight"][2] = -3;
    EXPECT_EQ(quantised(weights).net.layers[1].weights[1], 127);
    const train::ExportReport report = report_on(weights.view());
    EXPECT_EQ(figure(report, "tensors/layer1.weight/at_limit"), 3);
    EXPECT_EQ(figure(report, "weights/clipped"), 2);
    EXPECT_TRUE(warns_of(report, "2 of the 1,024 values of layer1.weight"));
}

TEST(ExportReport, WarnsOfAccumulatorsThatOverflow) {
    // A piece adds 1,275, so 26 pieces are too many. Each count from 26 to 32 comes twice in 60 positions.
    EditableWeights weights("chess768:hidden=1");
    std::ranges::fill(weights["transformer.weight"], 5.0F);
    const train::ExportReport report = report_on(weights.view());
    EXPECT_EQ(figure(report, "accumulator/largest"), 32 * 1275);
    EXPECT_EQ(figure(report, "accumulator/overflows"), 14);
    EXPECT_TRUE(warns_of(report, "overflows the engine's 16-bit accumulators in 14 of 60 positions"));
}

TEST(ExportReport, AnEngineThatDoublesItsWeightsOverflowsAtHalfTheSize) {
    for (const auto& [name, overflows] : {std::pair("sf16:hidden=32", 0), std::pair("sf17:hidden=32", 60)}) {
        EditableWeights weights(name);
        weights["transformer.bias"][0] = 130;
        EXPECT_EQ(figure(report_on(weights.view()), "accumulator/overflows"), overflows);
    }
}

TEST(ExportReport, WarnsOfSumsThatOverflowThoughEveryWeightKeepsItsLimit) {
    EditableWeights weights("chess768:hidden=512");
    std::ranges::fill(weights["transformer.bias"], 1.0F);
    std::ranges::fill(weights["layer0.weight"], 1.0F);
    const train::ExportReport report = report_on(weights.view());
    EXPECT_EQ(figure(report, "sums/largest"), 1024.0 * 255 * 255 * 64);
    EXPECT_TRUE(warns_of(report, "32-bit sums in 60 of 60 positions"));
    EXPECT_EQ(report.warnings.size(), 1);
}

TEST(ExportReport, WarnsOfOutputWeightsTooWideForSixteenBitProducts) {
    EditableWeights weights("chess768:hidden=1");
    weights["layer0.weight"] = {128.0F / 64, 129.0F / 64};
    EXPECT_TRUE(warns_of(report_on(weights.view()), "1 output weights overflow"));
}

}  // namespace
}  // namespace plyline::nnue
