#include <cmath>

#include "devices/subjects.h"
#include "douzero/frame.h"
#include "support/test_files.h"
#include "train/learning.h"
#include "train/run/run_state.h"

namespace plyline::train {
namespace {

Step step_number(uint64_t step) {
    return {.optimiser_step = step, .learning_rate = 3e-3};
}

// Of every tensor that the first batch trains.
std::map<std::string, Values> gradients_of(const Subject& subject, const Learner& learner) {
    std::string prefix;
    if (subject.name == "douzero") {
        const stream::Batch batch = subject.batch(0);
        prefix = std::string(doudizhu::kSeatNames[douzero::checked_frames(batch).front().view.seat]) + ".";
    }
    std::map<std::string, Values> gradients;
    for (const TensorInfo& tensor : learner.tensors()) {
        if (tensor.name.starts_with(prefix) && !tensor.is_optimiser_state() &&
            tensor.name.find("running_") == std::string::npos) {
            learner.read_gradient(tensor.name, gradients[tensor.name] = Values(tensor.size()));
        }
    }
    return gradients;
}

Values joined_gradient(const Subject& subject, const Learner& learner) {
    Values all;
    for (const auto& [name, gradient] : gradients_of(subject, learner)) {
        all.insert(all.end(), gradient.begin(), gradient.end());
    }
    return all;
}

void expect_same_figures(const std::vector<Figure>& found, const std::vector<Figure>& expected,
                         double margin) {
    ASSERT_EQ(found.size(), expected.size());
    for (size_t index = 0; index < expected.size(); ++index) {
        EXPECT_EQ(found[index].name, expected[index].name);
        if (!expected[index].name.ends_with("_speed")) {
            EXPECT_NEAR(found[index].value, expected[index].value, margin) << expected[index].name;
        }
    }
}

// Those that the other has too.
void expect_equal_tensors(const Learner& found, const Learner& expected) {
    for (const TensorInfo& tensor : expected.tensors()) {
        if (std::ranges::count(found.tensors(), tensor) > 0) {
            EXPECT_TRUE(tensor_in(found, tensor) == tensor_in(expected, tensor)) << tensor.name;
        } else {
            EXPECT_TRUE(tensor.name.starts_with(kLossScaleName)) << tensor.name;
        }
    }
}

class Learners : public testing::TestWithParam<std::tuple<Subject, std::string>> {
protected:
    void SetUp() override { SKIP_IF_ABSENT(device); }

    std::unique_ptr<Learner> tuned() const { return subject.learner("cpu", "backend=tuned"); }

    std::unique_ptr<Learner> moved(const Learner& learner, const std::string& to,
                                   const std::string& flags) const {
        const ScratchFolder folder;
        checkpoint_of({.settings = {{"net", subject.net}}}, learner).write(folder.path("checkpoint"));
        std::unique_ptr<Learner> resumed = subject.blank_learner(to, flags);
        load_all_tensors(Checkpoint(folder.path("checkpoint")), *resumed);
        return resumed;
    }

    const Subject& subject = std::get<0>(GetParam());
    const std::string& device = std::get<1>(GetParam());
};

TEST_P(Learners, HaveTheLossAndGradientOfTheTunedBackEnd) {
    const auto expected = tuned();
    const auto found = subject.learner(device);
    EXPECT_NEAR(found->gradient(subject.batch(0), {}), expected->gradient(subject.batch(0), {}), 1e-4);
    const std::map<std::string, Values> gradients = gradients_of(subject, *found);
    for (const auto& [name, gradient] : gradients_of(subject, *expected)) {
        EXPECT_TRUE(are_close(gradients.at(name), gradient, 1e-2)) << name;
    }
    EXPECT_TRUE(are_close(joined_gradient(subject, *found), joined_gradient(subject, *expected), 2e-3));
}

// The first steps of Adam and RMSprop have one length whatever the gradient, so only a wide epsilon keeps the
// rounding of the smallest from showing.
TEST_P(Learners, TakeEveryOptimiserAsTheTunedBackEndDoes) {
    for (const std::string optimiser : {"adamw", "muon", "ranger", "rangerlite", "rmsprop", "sgd"}) {
        const std::string flags = " epsilon=1e-3 lookahead-steps=2 optimizer=" + optimiser;
        const auto expected = subject.learner("cpu", "backend=tuned" + flags);
        const auto found = subject.learner(device, flags);
        ASSERT_EQ(found->tensors(), expected->tensors());
        const double untrained = expected->validate(subject.batch(0));
        for (size_t step = 1; step <= 3; ++step) {
            train_on(*found, subject.batch(0), step_number(step));
            train_on(*expected, subject.batch(0), step_number(step));
        }
        const double trained = expected->validate(subject.batch(0));
        EXPECT_NE(trained, untrained) << optimiser;
        EXPECT_NEAR(found->validate(subject.batch(0)), trained, 0.02 * std::abs(trained - untrained))
            << optimiser;
    }
}

TEST_P(Learners, TakeTheStepsOfTheTunedBackEndAndMeasureItsFigures) {
    const auto start = tuned();
    const auto expected = tuned();
    const auto found = subject.learner(device);
    FigureSums found_figures;
    FigureSums expected_figures;
    for (size_t step = 1; step <= 2 * kSubjectBatches; ++step) {
        const stream::Batch batch = subject.batch(step % kSubjectBatches);
        EXPECT_NEAR(train_on(*found, batch, step_number(step)), train_on(*expected, batch, step_number(step)),
                    2e-3);
        found_figures.add(found->figures());
        expected_figures.add(expected->figures());
    }
    expect_same_figures(found_figures.results(), expected_figures.results(), 1e-2);
    EXPECT_NEAR(found->validate(subject.batch(0)), expected->validate(subject.batch(0)), 2e-3);
    const auto movement = [&](const Learner& learner) {
        Values all;
        for (const TensorInfo& tensor : start->tensors()) {
            if (!tensor.is_optimiser_state()) {
                std::ranges::transform(tensor_in(learner, tensor), tensor_in(*start, tensor),
                                       std::back_inserter(all), std::minus());
            }
        }
        return all;
    };
    EXPECT_TRUE(are_close(movement(*found), movement(*expected), 2e-2));
}

TEST_P(Learners, StayNearFloat32InSixteenBits) {
    const auto exact = tuned();
    const double loss = exact->gradient(subject.batch(0), {});
    for (const std::string precision : {"float16", device == "cpu" ? "bfloat16" : "auto"}) {
        const auto rounded = subject.learner(device, "precision=" + precision);
        // Low enough for the first step not to overflow.
        for (const TensorInfo& tensor : rounded->tensors()) {
            if (tensor.name.starts_with(kLossScaleName)) {
                rounded->write_tensor(tensor.name, Values{256, 0});
            }
        }
        EXPECT_NE(rounded->description().find("float16"), std::string::npos);
        EXPECT_NEAR(rounded->gradient(subject.batch(0), {}), loss, 0.02 * std::abs(loss)) << precision;
        EXPECT_TRUE(are_close(joined_gradient(subject, *rounded), joined_gradient(subject, *exact), 0.25))
            << precision;
    }
}

TEST_P(Learners, MoveThroughCheckpointsBetweenDevicesBackEndsAndPrecisions) {
    const auto first = tuned();
    train_on(*first, subject.batch(0), step_number(1));
    const auto second = moved(*first, device, "precision=float16");
    expect_equal_tensors(*second, *first);
    EXPECT_NEAR(train_on(*second, subject.batch(1), step_number(2)),
                train_on(*first, subject.batch(1), step_number(2)), 0.05);

    const auto third = moved(*second, "cpu", "precision=float16");
    ASSERT_EQ(third->tensors(), second->tensors());
    expect_equal_tensors(*third, *second);
    expect_equal_tensors(*moved(*second, "cpu", "backend=tuned"), *second);
}

class GpuLearners : public Learners {};

TEST_P(GpuLearners, StepWithoutWaitingOrKeepingTheBatchAndReportLater) {
    for (const std::string flags : {"precision=float32", "precision=float16", "precision=auto"}) {
        SCOPED_TRACE(flags);
        const auto prompt = subject.learner(device, flags);
        const auto late = subject.learner(device, flags);
        ASSERT_TRUE(late->defer_reports());
        for (size_t interval = 0; interval < 2; ++interval) {
            double losses = 0;
            FigureSums figures;
            for (size_t index = 0; index < kSubjectBatches; ++index) {
                const Step step = step_number(interval * kSubjectBatches + index + 1);
                stream::Batch batch = subject.batch(index);
                losses += train_on(*prompt, batch, step);
                figures.add(prompt->figures());
                std::vector<std::byte> slot(batch.payload.begin(), batch.payload.end());
                batch.payload = slot;
                EXPECT_FALSE(waits_for(device, [&] { EXPECT_EQ(train_on(*late, batch, step), 0); }));
                std::ranges::fill(slot, std::byte{0xFF});
                EXPECT_TRUE(late->figures().empty());
            }
            const LateReport report = late->collect_report();
            EXPECT_EQ(report.batches, kSubjectBatches);
            // A GPU adds in any order, so two learners there differ by rounding.
            const double margin = device == real_gpu ? 0.05 : 1e-6;
            EXPECT_NEAR(report.loss_sum, losses, margin);
            FigureSums reported;
            reported.add(report.figures);
            expect_same_figures(reported.results(), figures.results(), margin);
        }
        EXPECT_EQ(late->collect_report().batches, 0);
        EXPECT_TRUE(waits_for(device, [&] { late->validate(subject.batch(0)); }));
    }
}

TEST(SimulatedTraffic, ABatchTravelsCompactAndOnTheCopyStream) {
    // Expanded to floats, a sample has 36 kB for Leela, 4.7 kB for DouZero and over 3 kB for tinychess.
    const std::map<std::string, size_t> most_bytes = {{"leela", 2400}, {"douzero", 300}, {"tinychess", 1600}};
    for (const Subject& subject : subjects()) {
        const auto learner = subject.learner(simulated_gpu);
        const stream::Batch batch = subject.batch(0);
        const SimulatedActivity& activity = simulated_activity() = {};
        train_on(*learner, batch, step_number(1));
        EXPECT_GT(activity.overlapped_copies, 0) << subject;
        EXPECT_LE(activity.overlapped_copies, 2) << subject;
        EXPECT_EQ(activity.protected_blocks, activity.overlapped_copies) << subject;
        EXPECT_LT(activity.uploaded_bytes, most_bytes.at(subject.name) * batch.samples) << subject;
    }
}

auto every_subject_on(const std::string& device) {
    return testing::Combine(testing::ValuesIn(subjects()), testing::Values(device));
}

std::string subject_name(const testing::TestParamInfo<Learners::ParamType>& which) {
    return std::get<0>(which.param).name;
}

INSTANTIATE_TEST_SUITE_P(Cpu, Learners, every_subject_on("cpu"), subject_name);
INSTANTIATE_TEST_SUITE_P(Simulated, Learners, every_subject_on(simulated_gpu), subject_name);
INSTANTIATE_TEST_SUITE_P(Simulated, GpuLearners, every_subject_on(simulated_gpu), subject_name);
INSTANTIATE_TEST_SUITE_P(Cuda, Learners, every_subject_on(real_gpu), subject_name);
INSTANTIATE_TEST_SUITE_P(Cuda, GpuLearners, every_subject_on(real_gpu), subject_name);

}  // namespace
}  // namespace plyline::train
