// A Leela transformer has no tuned back end, so on a GPU it is held to the CPU.
#include "devices/subjects.h"
#include "train/learning.h"

namespace plyline::train {
namespace {

const Subject small_transformer = {"transformer",
                                   "leela:body=attention,layers=1,width=32,position-code=2,"
                                   "policy-heads=vanilla/optimistic/soft,value-heads=winner/q/st"};

class GpuTransformers : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override { SKIP_IF_ABSENT(GetParam()); }
};

TEST_P(GpuTransformers, TakeTheStepsOfTheCpuWithoutWaiting) {
    for (const std::string flags : {"", "recompute=true"}) {
        const auto expected = small_transformer.learner("cpu");
        const auto found = small_transformer.learner(GetParam(), flags);
        ASSERT_TRUE(found->defer_reports());
        const double untrained = expected->validate(small_transformer.batch(0));
        for (size_t index = 0; index < kSubjectBatches; ++index) {
            const Step step = {.optimiser_step = index + 1, .learning_rate = 3e-3};
            const stream::Batch batch = small_transformer.batch(index);
            train_on(*expected, batch, step);
            EXPECT_FALSE(waits_for(GetParam(), [&] { train_on(*found, batch, step); })) << flags;
        }
        const double trained = expected->validate(small_transformer.batch(0));
        EXPECT_LT(trained, untrained);
        EXPECT_NEAR(found->validate(small_transformer.batch(0)), trained, 0.01 * (untrained - trained))
            << flags;
    }
}

TEST(CpuTransformers, HaveNearlyTheGradientOfFloat32InBfloat16) {
    const auto gradient = [](const std::string& flags) {
        const auto learner = small_transformer.learner("cpu", flags);
        learner->gradient(small_transformer.batch(0), {});
        Values all;
        for (const TensorInfo& tensor : learner->tensors()) {
            if (tensor.name.starts_with("encoders.") && !tensor.is_optimiser_state()) {
                all.resize(all.size() + tensor.size());
                learner->read_gradient(tensor.name, std::span(all).last(tensor.size()));
            }
        }
        return all;
    };
    const Values exact = gradient("");
    ASSERT_FALSE(exact.empty());
    EXPECT_TRUE(are_close(gradient("precision=bfloat16"), exact, 0.03));
    EXPECT_NE(gradient("precision=bfloat16"), exact);
}

INSTANTIATE_TEST_SUITE_P(Simulated, GpuTransformers, testing::Values(simulated_gpu));
INSTANTIATE_TEST_SUITE_P(Cuda, GpuTransformers, testing::Values(real_gpu));

}  // namespace
}  // namespace plyline::train
