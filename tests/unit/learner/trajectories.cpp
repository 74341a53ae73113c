#include "learner/trajectories.h"

#include <gtest/gtest.h>

#include "learner/flag_settings.h"
#include "learner/random_batch.h"
#include "learner/shared_gradient.h"

namespace plyline::nnue {
namespace {

// A weight of 0.5 under the gradients sin(step) / 10.
struct Trajectory {
    std::string flags;
    double rate;
    std::map<uint64_t, double> weights;
    double tolerance = 1e-6;
    std::string prefix;  // Of the tensors that have them.
};

std::vector<Trajectory> outside_trajectories() {
    return {// nnue-pytorch's.
            {"optimizer=ranger epsilon=1e-7",
             8.75e-4,
             {{1, 0.4999264}, {5, 0.4997849}, {6, 0.4998943}, {12, 0.4998852}, {60, 0.4998570}}},
            {"optimizer=rangerlite epsilon=1e-7",
             8.75e-4,
             {{1, 0.4992174}, {5, 0.4994653}, {6, 0.4995311}, {12, 0.4994930}, {60, 0.4992086}},
             2e-7,
             "optimizer.fast."},
            // PyTorch's.
            {"optimizer=adamw epsilon=1e-3 weight-decay=0.01",
             1e-2,
             {{1, 0.49006744}, {5, 0.46980529}, {12, 0.46558079}, {60, 0.45715423}}},
            {"optimizer=adam epsilon=1e-3 weight-decay=0.1",
             1e-2,
             {{1, 0.49007398}, {5, 0.45999119}, {60, 0.22021595}}},
            {"optimizer=sgd weight-decay=0.1", 1e-2, {{1, 0.49745122}, {5, 0.48738644}, {60, 0.27912691}}},
            {"optimizer=rmsprop beta1=0.5 epsilon=1e-5",
             1e-3,
             {{1, 0.49001187}, {5, 0.47826332}, {60, 0.47434369}}},
            // Optax's.
            {"optimizer=nadamw beta2=0.98 epsilon=1e-3 weight-decay=0.01",
             1e-2,
             {{1, 0.48538623}, {2, 0.47369411}, {5, 0.47147893}, {12, 0.46785576}, {60, 0.45719746}}},
            // bullet's, by hand: 0.5 (1 - 0.01 lr) - lr 0.1 g / (sqrt(0.001) g), in which g cancels.
            {"optimizer=adamw weight-decay=0.01 bias-correction=false", 1e-3, {{1, 0.4968327}}}};
}

void expect_weights(const train::Learner& learner, const Shape& shape, const Trajectory& trajectory,
                    uint64_t step) {
    for (const train::TensorInfo& tensor : Parameters(shape).tensors()) {
        const auto [least, most] =
            std::ranges::minmax(tensor_of(learner, {trajectory.prefix + tensor.name, tensor.shape}));
        for (const float weight : {least, most}) {
            EXPECT_NEAR(weight, trajectory.weights.at(step), trajectory.tolerance)
                << trajectory.flags << ": " << tensor.name << " after step " << step;
        }
    }
}

}  // namespace

void expect_outside_trajectories(const LearnerMaker& make_learner, const std::function<void()>& finish_work) {
    for (const Trajectory& trajectory : outside_trajectories()) {
        const LearnerSettings settings = settings_of("chess768:hidden=8,layers=4", trajectory.flags, 1);
        const std::unique_ptr<train::Learner> learner = make_learner(settings);
        for (const train::TensorInfo& tensor : Parameters(settings.shape).tensors()) {
            learner->write_tensor(tensor.name, std::vector(tensor.size(), 0.5F));
        }
        learner->restart_optimiser();
        for (uint64_t step = 1; step <= trajectory.weights.rbegin()->first; ++step) {
            const std::vector<std::span<float>> gradient = shared_gradient(*learner);
            finish_work();
            for (const std::span<float> run : gradient) {
                std::ranges::fill(run, static_cast<float>(std::sin(static_cast<double>(step)) / 10));
            }
            learner->apply({step, trajectory.rate});
            if (trajectory.weights.contains(step)) {
                expect_weights(*learner, settings.shape, trajectory, step);
            }
        }
    }
}

}  // namespace plyline::nnue
