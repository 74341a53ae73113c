// Holds the tuned back end to libtorch's autograd, for each shape and on each SIMD target of this CPU.
#include <algorithm>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "learner/back_end_cases.h"
#include "learner/trajectories.h"
#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"

namespace plyline::nnue {
namespace {

class TunedBackEnd : public testing::TestWithParam<Case> {
protected:
    void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(TunedBackEnd, FollowsTheReferenceInLossGradientsAndWeights) {
    const ReferenceRun reference(GetParam());
    const LearnerSettings& settings = reference.settings();
    std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
    // The small nets reach the same kernels in far less time.
    const bool is_small = settings.shape.features->rows() + settings.shape.features->relation_rows() < 10000;
    targets.resize(is_small ? targets.size() : 1);
    std::vector<std::string> descriptions;
    for (const int64_t target : targets) {
        hwy::SetSupportedTargetsForTest(target);
        const std::unique_ptr<train::Learner> tuned = make_tuned_learner(settings);
        SCOPED_TRACE(tuned->description());
        EXPECT_EQ(std::ranges::count(descriptions, tuned->description()), 0) << "the target did not change";
        descriptions.push_back(tuned->description());
        reference.expect_alike(*tuned);
    }
}

TEST(Optimisers, OfTheTunedBackEndFollowThoseOfOtherProgramsOnEveryTarget) {
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        expect_outside_trajectories(make_tuned_learner);
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Optimisers, OfTheReferenceFollowThoseOfOtherPrograms) {
    expect_outside_trajectories(
        [](const LearnerSettings& settings) { return make_reference_learner(settings, "cpu"); });
}

INSTANTIATE_TEST_SUITE_P(Shapes, TunedBackEnd, testing::ValuesIn(all_cases()),
                         [](const testing::TestParamInfo<Case>& tested) { return tested.param.label; });

}  // namespace
}  // namespace plyline::nnue
