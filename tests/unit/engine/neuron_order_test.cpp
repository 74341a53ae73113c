#include "nnue/engine/neuron_order.h"

#include "chess/varied_positions.h"
#include "engine/sample_nets.h"
#include "nnue/engine/plain_inference.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

TEST(NeuronOrder, ChangesTheWeightsButNoValue) {
    const std::vector<chess::Position> positions = chess::varied_positions(256);
    for (const char* name : {"sf12:hidden=32", "sf-dev-2026-08:hidden=32", "chess768:hidden=64,layers=8"}) {
        const IntegerNet before = seeded_net(name);
        IntegerNet after = seeded_net(name);
        permute_neurons(find_neuron_order(before, positions).old_places, after);
        EXPECT_FALSE(have_equal_integers(before, after)) << name;
        for (const chess::Position& position : std::span(positions).first(60)) {
            const ActiveRows rows(*before.shape.features, position);
            ASSERT_EQ(evaluate_plainly(after, rows).value, evaluate_plainly(before, rows).value) << name;
        }
    }
}

// Neuron n copies neuron n % 8, so each is zero about half of the time, and always together with three
// others.
TEST(NeuronOrder, BringsTogetherNeuronsThatAreZeroTogether) {
    IntegerNet net = seeded_net("chess768:hidden=32,activation=crelu,layers=8");
    std::ranges::fill(net.transformer_biases, 0);
    for (size_t index = 0; index < net.transformer_weights.size(); ++index) {
        net.transformer_weights[index] = net.transformer_weights[index / 32 * 32 + index % 8];
    }
    const NeuronOrder order = find_neuron_order(net, chess::varied_positions(512));
    for (size_t place = 0; place < 32; ++place) {
        EXPECT_EQ(order.old_places[place] % 8, order.old_places[place / 4 * 4] % 8);
    }
    EXPECT_GT(order.idle_after, 2 * order.idle_before);
}

TEST(NeuronOrder, IsRefusedWhereNoEngineCouldGain) {
    EXPECT_TRUE(
        fails_with([] { find_neuron_order(seeded_net("chess768:hidden=8"), {}); }, "cannot speed up"));
}

}  // namespace
}  // namespace plyline::nnue
