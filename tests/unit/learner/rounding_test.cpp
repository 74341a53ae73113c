// Holds quantisation-aware training to the integer inference of the exported net.
#include <cmath>

#include <gtest/gtest.h>

#include "learner/flag_settings.h"
#include "learner/random_batch.h"
#include "nnue/engine/plain_inference.h"
#include "nnue/engine/quantise.h"
#include "nnue/tuned/tuned_learner.h"
#include "train/learning.h"

namespace plyline::nnue {
namespace {

void label_with_engine_values(const IntegerNet& net, const WritableSparseBatch& batch) {
    const FeatureSet& features = *net.shape.features;
    ActiveRows active(features, chess::Position::start());
    for (size_t position = 0; position < batch.pieces.size(); ++position) {
        active.material = batch.pieces[position];
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            const auto rows =
                batch.features.subspan(view * kMostPieces, features.active_count(active.material));
            const RelationList relations =
                features.has_relations() ? batch.relations_of(view) : RelationList();
            active.perspectives[side] = {.rows = {rows.begin(), rows.end()}};
            for (size_t index = 0; index < relations.size(); ++index) {
                active.perspectives[side].relations.push_back(relations[index]);
            }
        }
        batch.scores[position] = static_cast<int16_t>(evaluate_plainly(net, active).value);
    }
}

// The root mean square of the learner's score less the engine's. Over so large a scale, a sigmoid is a line
// whose slope is a quarter.
double distance_from_engine(const Shape& shape, const std::string& flags) {
    constexpr double kScale = 32000;
    const auto learner = make_tuned_learner(
        settings_of(shape.name, flags + " loss=squared in-scaling=32000 out-scaling=32000"));
    for (const auto& [name, values] : lively_weights(shape)) {
        learner->write_tensor(name, values);
    }
    learner->restart_optimiser();
    RandomBatch batch(shape, 200, 1);
    train_on(*learner, batch.view(), {});  // Which brings the weights within their limits.
    const auto read = [&](const train::TensorInfo& tensor, std::span<float> values) {
        learner->read_tensor(tensor.name, values);
    };
    const FloatNet floats(train::Weights{.net = shape.name, .tensors = learner->tensors(), .read = read});
    label_with_engine_values(quantise(floats).net, batch.tensors());
    return 4 * kScale * std::sqrt(learner->validate(batch.view()));
}

// The engine drops the fractions of its two terms, which the learner keeps.
TEST(Rounding, TheForwardPassGivesTheEnginesValueWithinItsLastTruncations) {
    const std::string rounded = "use-fake-weight-quantization=true use-fake-act-quantization=true";
    for (const char* net : {"sf16:hidden=32", "sf18:hidden=32", "sf-dev-2026-08:hidden=32"}) {
        EXPECT_LT(distance_from_engine(parse_shape(net), rounded), 1.2) << net;
    }
    EXPECT_GT(distance_from_engine(parse_shape("sf16:hidden=32"), ""), 4);
}

TEST(Rounding, SumsAreIntegersOnlyWhereThatIsFinerThanTheExport) {
    const auto grid = [](const std::string& net, const std::string& flags) {
        return settings_of(net, flags).weight_scale(Role::transformer_weight);
    };
    EXPECT_EQ(grid("sf15.1", ""), 1024);
    EXPECT_EQ(grid("chess768", ""), 1024);
    EXPECT_EQ(grid("sf15.1", "accumulator=float32"), 0);
    EXPECT_EQ(grid("chess768:qa=1000", ""), 0);
    EXPECT_EQ(grid("sf15.1", "use-fake-weight-quantization=true"), 127);
}

}  // namespace
}  // namespace plyline::nnue
