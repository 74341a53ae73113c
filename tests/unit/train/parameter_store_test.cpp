#include <array>

#include "support/test_files.h"
#include "train/flag_words.h"
#include "train/model/host_store.h"

namespace plyline::train {
namespace {

// A pair of weights, a statistic, and one more weight. Each is padded to three values.
struct SmallNet {
    explicit SmallNet(std::string_view flags)
        : store(
              parameters, optimiser_of(flags),
              [&](size_t index) { return plain_layout(parameters[index].tensor, 3); }, pool) {
        store.write_tensor("pair", std::array{1.0F, 2.0F});
        store.write_tensor("mean", std::array{7.0F});
        store.write_tensor("last", std::array{3.0F});
        store.restart_optimiser();
    }

    // The gradient is (3, 0) and 4.
    void step(uint64_t number, double rate) {
        std::ranges::copy(std::array{3.0F, 0.0F, 0.0F, 4.0F}, store.all(Slot::gradient).begin());
        store.apply(number, rate);
    }

    float only_value_of(const std::string& name) {
        float value = 0;
        store.read_tensor(name, {&value, 1});
        return value;
    }

    std::vector<std::string> names() const {
        std::vector<std::string> all;
        std::ranges::transform(store.tensors(), std::back_inserter(all), &TensorInfo::name);
        return all;
    }

    std::vector<Parameter> parameters = {{{"pair", {2}}}, {{"mean", {1}}, Group::statistic}, {{"last", {1}}}};
    ThreadPool pool = ThreadPool(1);
    HostStore store;
};

TEST(ParameterStore, NamesOnlyTheStateThatEachTrainedTensorsOptimiserKeeps) {
    std::vector<std::string> expected = {"pair", "mean", "last", "optimizer.first_moment.pair",
                                         "optimizer.first_moment.last"};
    EXPECT_EQ(SmallNet("optimizer=sgd").names(), expected);
    expected.emplace_back("optimizer.second_moment.last");
    EXPECT_EQ(SmallNet("optimizer=sgd optimizer-group=l*:optimizer=adam").names(), expected);

    SmallNet ranger("optimizer=ranger");
    EXPECT_EQ(ranger.names().size(), 9U);
    EXPECT_EQ(ranger.only_value_of("optimizer.slow.last"), 3);
    EXPECT_EQ(ranger.only_value_of("mean"), 7);
}

TEST(ParameterStore, ClippingShortensOnlyALongGradient) {
    for (const auto& [norm, expected] : {std::pair("2.5", 2.0F), {"10", 1.0F}, {"0", 1.0F}}) {
        SmallNet net(std::string("optimizer=sgd beta1=0 clip-norm=") + norm);
        net.step(1, 0.5);
        EXPECT_EQ(net.only_value_of("last"), expected) << norm;
        EXPECT_EQ(net.only_value_of("optimizer.first_moment.last"), 2 * (3 - expected)) << norm;
    }
}

// Adam's first step is as long as the rate.
TEST(ParameterStore, AGroupTakesItsOwnOptimiserAndRate) {
    SmallNet net("optimizer=sgd beta1=0 optimizer-group=*:lr-scale=0;la?t:optimizer=adam,lr-scale=2");
    net.step(1, 0.25);
    EXPECT_FLOAT_EQ(net.only_value_of("last"), 2.5);
    EXPECT_EQ(net.store.all(Slot::weights).front(), 1);
}

// Two steps of 1 take the weight from 3 to 1, and the slow one a quarter of that way.
TEST(ParameterStore, LookaheadWrapsAnyOptimiser) {
    SmallNet net("optimizer=sgd beta1=0 lookahead-steps=2 lookahead-alpha=0.25");
    net.step(1, 0.25);
    EXPECT_EQ(net.only_value_of("last"), 2);
    net.step(2, 0.25);
    EXPECT_EQ(net.only_value_of("last"), 2.5);
}

TEST(ParameterStore, AFrozenTensorIsNotDrawnBackToItsSlowWeights) {
    SmallNet net("optimizer=ranger weight-decay=1 optimizer-group=last:lr-scale=0");
    net.store.write_tensor("last", std::array{5.0F});
    net.step(6, 0.25);
    EXPECT_EQ(net.only_value_of("last"), 5);
    EXPECT_EQ(net.only_value_of("optimizer.slow.last"), 3);
}

// The gradient's root mean square over the three weights is sqrt(25 / 3). The second weight has none of its
// own.
TEST(ParameterStore, RangerLiteDividesItsDecayByTheUsualGradient) {
    SmallNet net("optimizer=rangerlite weight-decay=0.1");
    net.step(1, 0.01);
    EXPECT_FLOAT_EQ(net.store.all(Slot::weights)[1],
                    static_cast<float>(2 * (1 - 0.1 * 0.01 / std::sqrt(25.0 / 3))));
    EXPECT_FLOAT_EQ(net.only_value_of("optimizer.mean_second_moment"), 0.001F * 25 / 3);
    EXPECT_EQ(net.store.with_published_weights([&] { return net.store.all(Slot::weights)[1]; }), 2);
    EXPECT_LT(net.store.all(Slot::weights)[1], 2);
}

// The expected values are those of PyTorch 2.14's Muon with adjust_lr_fn="match_rms_adamw", kept in float32.
// The second of the two matrices is the first's negative, and a tall matrix moves as its transpose does.
TEST(Muon, FollowsThatOfPyTorchOnEachMatrixWideOrTall) {
    const std::vector<Parameter> parameters = {{{"wide", {2, 4, 16}}, Group::matrices},
                                               {{"tall", {16, 4}}, Group::matrix}};
    const std::map<uint64_t, std::array<double, 5>> expected = {
        {1, {0.4957190, 0.4996296, 0.4982205, 0.5003977, 0.5008382}},
        {12, {0.4897774, 0.4882527, 0.4976428, 0.4884262, 0.4891477}}};
    constexpr std::array<size_t, 5> kPlaces = {0, 7, 21, 42, 63};
    const auto layout_of = [&](size_t index) {
        return index == 0 ? plain_layout(parameters[0].tensor, 1) : strided_layout(64, {16, 4}, {1, 16});
    };
    ThreadPool pool(1);
    HostStore store(parameters, optimiser_of("optimizer=muon weight-decay=0.1"), layout_of, pool);
    const std::span<float> weights = store.all(Slot::weights).first(192);
    const auto sign_at = [](size_t index) { return index / 64 == 1 ? -1.0 : 1.0; };
    for (size_t index = 0; index < weights.size(); ++index) {
        weights[index] = static_cast<float>(0.5 * sign_at(index));
    }
    for (uint64_t step = 1; step <= 12; ++step) {
        for (size_t index = 0; index < weights.size(); ++index) {
            const auto angle = static_cast<double>(step + (index % 64) * (index % 64));
            store.all(Slot::gradient)[index] = static_cast<float>(sign_at(index) * std::sin(angle) / 10);
        }
        store.apply(step, 1e-2);
        for (size_t check = 0; expected.contains(step) && check < 3 * kPlaces.size(); ++check) {
            const size_t index = check / kPlaces.size() * 64 + kPlaces[check % kPlaces.size()];
            EXPECT_NEAR(sign_at(index) * weights[index], expected.at(step)[check % kPlaces.size()], 1e-6)
                << step << ", " << index;
        }
    }
}

TEST(Muon, LeavesAllButDenseMatricesToAdamW) {
    SmallNet muon("optimizer=muon weight-decay=0.1");
    SmallNet adamw("optimizer=adamw weight-decay=0.1");
    muon.step(1, 0.25);
    adamw.step(1, 0.25);
    EXPECT_EQ(muon.names(), adamw.names());
    EXPECT_EQ(muon.only_value_of("last"), adamw.only_value_of("last"));
}

TEST(ParameterStore, RefusesATensorThatItLacksOrOfAnotherSize) {
    SmallNet net("optimizer=adam");
    float value = 0;
    EXPECT_TRUE(fails_with([&] { net.only_value_of("optimizer.slow.last"); }, "has no tensor"));
    EXPECT_TRUE(fails_with([&] { net.store.read_gradient("mean", {&value, 1}); }, "is not trained"));
    EXPECT_TRUE(fails_with([&] { net.only_value_of("pair"); }, "has 2 values, not 1"));
}

}  // namespace
}  // namespace plyline::train
