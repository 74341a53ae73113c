#include "devices/subjects.h"
#include "douzero/frame.h"
#include "douzero/parameters.h"
#include "douzero/torch/reference.h"
#include "douzero/tuned/tuned_nets.h"
#include "tinychess/experience.h"

namespace plyline {
namespace {

const Subject& subject_named(std::string_view name) {
    return *std::ranges::find(subjects(), name, &Subject::name);
}

class Actors : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override { SKIP_IF_ABSENT(GetParam()); }
};

TEST_P(Actors, OfTinychessPlayTheGamesOfTheTunedBackEnd) {
    const auto play = [](const std::string& device, const std::string& flags) {
        const std::vector<std::byte> payload = subject_named("tinychess").play(device, flags);
        std::vector<tinychess::Experience> samples;
        tinychess::read_experience({.samples = kPlayedSamples, .payload = payload}, samples);
        return samples;
    };
    const std::vector<tinychess::Experience> expected = play("cpu", "backend=tuned");
    const std::vector<tinychess::Experience> found = play(GetParam(), "");
    for (size_t index = 0; index < expected.size(); ++index) {
        ASSERT_EQ(found[index].move, expected[index].move) << index;
        EXPECT_NEAR(found[index].log_probability, expected[index].log_probability, 1e-4);
        EXPECT_NEAR(found[index].value, expected[index].value, 1e-4);
    }
    // Rounding may change a later move, but the first position is the same.
    EXPECT_NEAR(play(GetParam(), "precision=float16")[0].value, expected[0].value, 0.02);
}

TEST_P(Actors, OfDouZeroValueEveryLegalMoveAsTheTunedBackEndDoes) {
    const std::vector<std::byte> played = subject_named("douzero").play(GetParam());
    std::array<doudizhu::Decisions, doudizhu::kSeats> decisions;
    const stream::Batch batch = {.samples = kPlayedSamples, .payload = played};
    for (const douzero::Frame& frame : douzero::checked_frames(batch).first(45)) {
        decisions[frame.view.seat].add(frame.view);
    }
    const auto values_by = [&](const douzero::SeatNets& nets) {
        Values all;
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            for (size_t tensor = 0; tensor < douzero::kTensors; ++tensor) {
                // Larger than at the start of a run, when all moves have nearly the same value.
                Values weights = douzero::initial_values(seat, tensor, 1);
                std::ranges::for_each(weights, [](float& weight) { weight *= 2.5F; });
                nets[seat]->set_tensor(tensor, weights);
            }
            all.resize(all.size() + decisions[seat].moves.size());
            nets[seat]->evaluate(decisions[seat], std::span(all).last(decisions[seat].moves.size()));
        }
        return all;
    };
    const Values expected = values_by(douzero::tuned::make_nets({kernels::Precision::float32, 1}));
    EXPECT_TRUE(are_close(values_by(douzero::make_reference_nets(GetParam(), 1, train::Precision::float32)),
                          expected, 1e-5));
    const train::Precision narrow =
        GetParam() == "cpu" ? train::Precision::bfloat16 : train::Precision::automatic;
    EXPECT_TRUE(are_close(values_by(douzero::make_reference_nets(GetParam(), 1, narrow)), expected, 0.05));
}

INSTANTIATE_TEST_SUITE_P(Cpu, Actors, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Simulated, Actors, testing::Values(simulated_gpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Actors, testing::Values(real_gpu));

}  // namespace
}  // namespace plyline
