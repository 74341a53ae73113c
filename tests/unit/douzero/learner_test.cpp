#include <algorithm>

#include <cmath>

#include "douzero/parameters.h"
#include "douzero/sample_play.h"
#include "support/test_files.h"
#include "train/learning.h"

namespace plyline::douzero {
namespace {

constexpr train::Step kUsualStep = {.learning_rate = 1e-4};

double relative_distance(const std::vector<float>& found, const std::vector<float>& expected) {
    double difference = 0;
    double size = 0;
    for (size_t index = 0; index < expected.size(); ++index) {
        difference += (found[index] - expected[index]) * (found[index] - expected[index]);
        size += expected[index] * expected[index];
    }
    return std::sqrt(difference / size);
}

std::vector<float> gradient_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    learner.read_gradient(tensor.name, values);
    return values;
}

void expect_reference_gradient(const Flags& flags, size_t threads, const std::vector<Frame>& frames,
                               float bias_drop, double tolerance) {
    const doudizhu::Seat seat = frames.front().view.seat;
    const std::vector<train::TensorInfo> tensors = seat_tensors(seat);
    const auto tuned = new_learner(flags, frames.size(), threads);
    const auto reference = new_learner({{"backend", "reference"}}, frames.size());
    for (size_t tensor = 0; tensor < kTensors; ++tensor) {
        const std::vector<float> values = synthetic_values(seat, tensor, bias_drop);
        tuned->write_tensor(tensors[tensor].name, values);
        reference->write_tensor(tensors[tensor].name, values);
    }
    const double loss = reference->gradient(batch_of(frames), kUsualStep);
    EXPECT_NEAR(tuned->gradient(batch_of(frames), kUsualStep), loss, tolerance * loss);
    EXPECT_NEAR(tuned->validate(batch_of(frames)), loss, tolerance * loss);
    for (const train::TensorInfo& tensor : tensors) {
        EXPECT_LT(relative_distance(gradient_of(*tuned, tensor), gradient_of(*reference, tensor)), tolerance)
            << tensor.name;
    }
}

double figure_of(const train::Learner& learner, const std::string& name) {
    return std::ranges::find(learner.figures(), name, &train::Figure::name)->value;
}

// Returns the seats that it trained.
std::vector<doudizhu::Seat> train_on_all_drawn(train::Learner& learner, train::RunPosition& done) {
    std::vector<doudizhu::Seat> seats;
    while (const std::optional<stream::Batch> batch = learner.replay()->draw(done)) {
        seats.push_back(checked_frames(*batch).front().view.seat);
        train_on(learner, *batch, kUsualStep);
        done.samples += batch->samples;
    }
    std::ranges::sort(seats);
    return seats;
}

TEST(TunedLearner, HasLibtorchsGradientOverSeveralBlocks) {
    expect_reference_gradient({}, 1, frames_of(doudizhu::kLandlord, 431), 0, 1e-3);
}

TEST(TunedLearner, HasLibtorchsGradientWhenItSkipsZerosOnThreeThreads) {
    expect_reference_gradient({}, 3, frames_of(doudizhu::kUp, 151), 0.2F, 1e-3);
}

TEST(TunedLearner, IsNearLibtorchsGradientInBfloat16) {
    expect_reference_gradient({{"precision", "bfloat16"}}, 1, frames_of(doudizhu::kDown, 101), 0, 0.1);
}

// That is int16 on most CPUs without bfloat16.
TEST(TunedLearner, IsNearLibtorchsGradientInTheFastestPrecision) {
    expect_reference_gradient({{"precision", "auto"}}, 2, frames_of(doudizhu::kUp, 151), 0.2F, 0.1);
}

TEST(TunedLearner, TakesClippedStepsOfRmspropWithMomentum) {
    const auto learner =
        new_learner({{"beta1", "0.5"}, {"beta2", "0.9"}, {"epsilon", "1e-3"}, {"clip-norm", "0.1"}}, 20);
    const std::vector<Frame> frames = frames_of(doudizhu::kDown, 20);
    const train::TensorInfo bias = seat_tensors(doudizhu::kDown).back();
    double expected = values_of(*learner, bias)[0];
    double square = 0;
    double momentum = 0;
    for (int step = 0; step < 3; ++step) {
        train_on(*learner, batch_of(frames), kUsualStep);
        double norm = 0;
        for (const train::TensorInfo& tensor : seat_tensors(doudizhu::kDown)) {
            for (const double slope : gradient_of(*learner, tensor)) {
                norm += slope * slope;
            }
        }
        ASSERT_GT(std::sqrt(norm), 0.1);
        const double slope = gradient_of(*learner, bias)[0] * 0.1 / std::sqrt(norm);
        square = 0.9 * square + 0.1 * slope * slope;
        momentum = 0.5 * momentum + slope / (std::sqrt(square) + 1e-3);
        expected -= 1e-4 * momentum;
        EXPECT_NEAR(values_of(*learner, bias)[0], expected, 2e-8);
    }
}

TEST(TableLearner, AStepMovesOneSeatsNetAndReportsItsEpisodes) {
    const auto learner = new_learner({}, 4);
    std::vector<Frame> frames = frames_of(doudizhu::kUp, 4);
    frames[1].target = 4;
    frames[3].target = -1;
    frames[1].ends_episode = frames[3].ends_episode = 1;
    const double loss = train_on(*learner, batch_of(frames), kUsualStep);
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        EXPECT_EQ(values_of(*learner, seat_tensors(seat).back()) != initial_values(seat, kTensors - 1, 1),
                  seat == doudizhu::kUp);
    }
    EXPECT_EQ(figure_of(*learner, "landlord_up_loss"), loss);
    EXPECT_EQ(figure_of(*learner, "landlord_up_return"), 1.5);
    EXPECT_EQ(figure_of(*learner, "landlord_up_frames"), 4);
    EXPECT_TRUE(std::isnan(figure_of(*learner, "landlord_loss")));
}

TEST(TableLearner, EachSeatStopsAtItsTotalWhichACheckpointRemembers) {
    const auto learner = new_learner({{"total-frames", "15"}}, 10);
    train::RunPosition done;
    learner->replay()->absorb(batch_of(frames_of(doudizhu::kLandlord, 45)));
    learner->replay()->absorb(batch_of(frames_of(doudizhu::kDown, 19)));
    EXPECT_EQ(train_on_all_drawn(*learner, done), (std::vector<doudizhu::Seat>{0, 0, 1}));
    EXPECT_FALSE(learner->replay()->is_finished());

    const auto resumed = new_learner({{"total-frames", "15"}, {"backend", "reference"}}, 10);
    ASSERT_EQ(resumed->tensors(), learner->tensors());
    for (const train::TensorInfo& tensor : learner->tensors()) {
        resumed->write_tensor(tensor.name, values_of(*learner, tensor));
    }
    resumed->replay()->absorb(batch_of(random_frames(3)));
    EXPECT_EQ(train_on_all_drawn(*resumed, done), (std::vector<doudizhu::Seat>{1, 2, 2}));
    EXPECT_TRUE(resumed->replay()->is_finished());
}

TEST(TableLearner, KeepsNothingOfABatchWithAnImpossibleFrame) {
    const auto learner = new_learner({}, 2);
    const std::vector<void (*)(Frame&)> faults = {
        [](Frame& frame) { frame.view.seat = 3; },
        [](Frame& frame) { frame.view.bombs = 15; },
        [](Frame& frame) { frame.move = doudizhu::Cards::deck(); },
        [](Frame& frame) { frame.view.played[1] = frame.view.unseen(); },
        [](Frame& frame) { frame.view.recent[0] = doudizhu::Cards::of(15, 1); },
        [](Frame& frame) { frame.target = NAN; }};
    for (const auto spoil : faults) {
        std::vector<Frame> frames = frames_of(doudizhu::kLandlord, 3);
        spoil(frames[2]);
        EXPECT_TRUE(
            fails_with([&] { learner->replay()->absorb(batch_of(frames)); }, "frame 3 is from no game"));
    }
    EXPECT_FALSE(learner->replay()->draw({}));
}

}  // namespace
}  // namespace plyline::douzero
