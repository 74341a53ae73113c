#include "train/loop/trainer.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/stopwatch.h"
#include "train/run/run_checkpoints.h"
#include "train/toy_family.h"

namespace plyline::train {
namespace {

using Numbers = std::vector<double>;
using Steps = std::vector<uint64_t>;

testing::AssertionResult says(const ToyRun& run, std::string_view part) {
    return testing::AssertionResult(run.messages().find(part) != std::string::npos) << run.messages();
}

// Leaves the run as SIGKILL would: nothing in the trainer catches this.
void train_until_killed(ToyRun& run, const std::string& flags, uint64_t last_step) {
    const auto kill = [&](uint64_t batches) {
        if (batches == last_step) {
            throw Killed();
        }
    };
    EXPECT_THROW(run.train(flags, {.on_request = kill}), Killed);
}

TEST(Trainer, KilledRunsEndWithTheStateAndMetricsOfAnUnbrokenOne) {
    for (const char* variant :
         {"--optimizer ranger --schedule cosine --warmup-steps 20",
          "--optimizer adamw --schedule step --gamma 0.5 --epoch-size 50",
          "--optimizer sgd --schedule one-cycle --accumulate 3 --average-every 4 --average-cap 3",
          "--optimizer rmsprop --beta1 .5 --schedule linear --average-from 1 --epoch-size 20 --batch-size 4",
          "--optimizer adam --weight-decay 0.1 --schedule exponential --final-lr 1e-4"}) {
        const std::string flags =
            fmt::format("--steps 60 --save-every 7 --log-every 2 --validate set {}", variant);
        ToyRun unbroken;
        unbroken.train(flags);
        ToyRun killed;
        for (const uint64_t step : {5, 12, 13, 47}) {
            train_until_killed(killed, flags, step);
            std::ofstream(killed.path("metrics.jsonl"), std::ios::app) << R"({"step":1,"lo)";
        }
        killed.train(flags);
        EXPECT_EQ(killed.state(), unbroken.state());
        for (const char* field : {"step", "loss", "lr", "validation_loss"}) {
            EXPECT_EQ(killed.metrics(field), unbroken.metrics(field)) << field;
        }
        EXPECT_TRUE(std::ranges::is_sorted(killed.metrics("seconds")));
    }
}

TEST(Trainer, MetricsHaveOneLineForEachStepThatIsLoggedValidatedOrLast) {
    ToyRun run;
    run.train("--log-every 10 --validate set --validate-every 15 --optimizer adamw", {.batches = 40});
    EXPECT_EQ(run.metrics("step"), (Numbers{0, 10, 15, 20, 30, 40}));
    EXPECT_EQ(run.metrics("loss").size(), 6);
    const Numbers losses = run.metrics("validation_loss");
    ASSERT_EQ(losses.size(), 4);
    EXPECT_EQ(losses.front(), 1);
    EXPECT_LT(losses.back(), 0.1);
}

// Plain descent at this rate jumps to the mean of a step's samples.
constexpr std::string_view kJumping = "--optimizer sgd --momentum 0 --lr 0.5 --log-every 1";

std::vector<float> first_samples(size_t count) {
    ToyRun run;
    std::vector<float> samples;
    while (samples.size() < count) {
        run.train(fmt::format("{} --more-steps 1", kJumping));
        samples.push_back(run.state().front());
    }
    return samples;
}

TEST(Trainer, AnAccumulatedStepFollowsTheMeanGradientAndAPartOfOneIsNotTaken) {
    const std::vector<float> samples = first_samples(4);
    ToyRun run;
    const Summary summary = run.train(fmt::format("{} --accumulate 2", kJumping), {.batches = 3});
    EXPECT_EQ(summary.done.steps, 1);
    EXPECT_EQ(summary.done.samples, 8);
    EXPECT_NEAR(run.state().front(), (samples[0] + samples[1]) / 2, 1e-6);
    run.train(fmt::format("{} --accumulate 2", kJumping), {.batches = 4});
    EXPECT_NEAR(run.state().front(), (samples[2] + samples[3]) / 2, 1e-6);
}

TEST(Trainer, TheMeanOfTheWeightsIsValidatedAndLeavesTrainingAsItWas) {
    const std::vector<float> samples = first_samples(6);
    ToyRun run;
    run.train(fmt::format("{} --steps 6 --average-every 2 --validate set --validate-every 1", kJumping));
    const double mean = (samples[1] + samples[3] + samples[5]) / 3;
    EXPECT_NEAR(run.state().front(), samples[5], 1e-6);
    EXPECT_NEAR(run.state().back(), mean, 1e-6);
    EXPECT_NEAR(run.metrics("validation_loss").back(), (mean - 1) * (mean - 1), 1e-6);

    ToyRun capped;
    capped.train(fmt::format("{} --steps 6 --average-every 2 --average-cap 1", kJumping));
    EXPECT_NEAR(capped.state().back(), (samples[1] + samples[3]) / 4 + samples[5] / 2, 1e-6);
}

TEST(Trainer, ALearnerWithAReplayTakesItsOwnNumberOfStepsAndItsFiguresAreLogged) {
    const std::vector<float> samples = first_samples(4);
    ToyRun run;
    EXPECT_EQ(
        run.train(fmt::format("{} --net toy:replay --log-every 3", kJumping), {.batches = 5}).done.steps, 6);
    const Numbers weights = run.metrics("weight");
    ASSERT_EQ(weights.size(), 2);
    EXPECT_NEAR(weights[0], 2 * samples[1] / 3, 1e-6);
    EXPECT_NEAR(weights[1], (samples[1] + 2 * samples[3]) / 3, 1e-6);
}

TEST(Trainer, AFinishedRunAsksForNoBatchAndMoreStepsStopAtTheTotal) {
    ToyRun run;
    EXPECT_EQ(run.train("--steps 10 --more-steps 6").reason, StopReason::more_steps);
    EXPECT_EQ(run.train("--steps 10 --more-steps 6").work.steps, 4);
    const Summary idle = run.train("--steps 10 --more-steps 6", {.on_request = [](uint64_t) { FAIL(); }});
    EXPECT_EQ(idle.reason, StopReason::total);
    EXPECT_EQ(idle.done.steps, 10);
}

TEST(Trainer, ChangedFlagsTakeEffectAndAreLogged) {
    ToyRun run;
    run.train("--steps 5 --lr 0.01 --epoch-size 1e3");
    run.train("--steps 10 --lr 0.02 --epoch-size 1_000");
    EXPECT_EQ(run.metrics("lr"), (Numbers{0.01, 0.02}));
    EXPECT_TRUE(says(run, "changed --lr: 0.01 -> 0.02"));
    EXPECT_FALSE(says(run, "epoch-size"));
    EXPECT_FALSE(says(run, "starts anew"));
    EXPECT_THROW(run.train("--steps 15 --net toy:wide"), UsageError);
}

TEST(Trainer, TheLastFlagsHoldWithOrWithoutNetUntilTheyAreForgotten) {
    ToyRun run;
    run.train("--steps 5 --lr 0.01 --epoch-size 40");
    EXPECT_EQ(run.train("--epochs 1", {}, false).done.steps, 10);
    run.train("--steps 15");
    run.train("--steps 20 --forget lr");
    EXPECT_EQ(run.metrics("lr"), (Numbers{0.01, 0.01, 0.01, 0.05}));
}

TEST(Trainer, AChangedOptimiserIsLikeANewRunFromTheSameWeights) {
    ToyRun run;
    run.train("--steps 9");
    ToyRun fresh;
    fresh.train("--steps 4 --optimizer adamw --init " + run.path(), {.fingerprint = 2});
    run.train("--steps 13 --optimizer adamw", {.fingerprint = 2});
    EXPECT_TRUE(says(run, "its state restarts"));
    EXPECT_TRUE(says(run, "starts anew"));
    EXPECT_EQ(run.state(), fresh.state());
    EXPECT_EQ(fresh.train("--steps 5 --init gone").done.steps, 5);
}

TEST(Trainer, EpochsCountSamplesAcrossAChangeOfBatchSize) {
    ToyRun run;
    run.train("--epochs 2 --epoch-size 50 --more-steps 10", {.batch_size = 4});
    const Summary summary = run.train("--epochs 2 --epoch-size 50", {.fingerprint = 2, .batch_size = 20});
    EXPECT_EQ(summary.done.steps, 13);
    EXPECT_EQ(summary.done.samples, 100);
    EXPECT_TRUE(says(run, "4 -> 20"));
}

TEST(Trainer, AStreamThatEndsIsAnErrorOnlyIfBrokenEmptyOrShortOfAStatedTotal) {
    ToyRun run;
    EXPECT_TRUE(fails_with([&] { run.train("", {.batches = 0}); }, "without a batch"));
    EXPECT_FALSE(std::filesystem::exists(run.path()));
    EXPECT_EQ(run.train("", {.batches = 3}).reason, StopReason::end_of_stream);
    EXPECT_TRUE(fails_with([&] { run.train("--steps 9", {.batches = 5}); }, "short of the total of 9 steps"));
    EXPECT_TRUE(fails_with([&] { run.train("", {.batches = 7, .breaks = true}); },
                           "broke; the run is saved at step 7"));
    EXPECT_EQ(checkpoint_steps(run.path()), (Steps{7, 5, 3}));
}

TEST(Trainer, ADivergedRunKeepsItsCheckpointAndFailsUntilASettingChanges) {
    ToyRun run;
    const std::string flags = "--steps 20 --save-every 5";
    EXPECT_TRUE(
        fails_with([&] { run.train(flags, {.poisoned_batch = 13}); }, "checkpoint of step 10 is kept"));
    EXPECT_TRUE(fails_with([&] { run.train(flags); }, "diverged with these settings"));
    EXPECT_EQ(checkpoint_steps(run.path()), (Steps{10, 5}));
    EXPECT_EQ(run.train(flags + " --lr 0.01").done.steps, 20);
    EXPECT_FALSE(std::filesystem::exists(run.path("diverged")));
}

TEST(Trainer, AWeightThatIsNotFiniteIsNeverSaved) {
    ToyRun run;
    run.train("--steps 1");
    EXPECT_TRUE(fails_with([&] { run.train("--steps 2 --lr 1e300"); }, "the tensor weight"));
    EXPECT_EQ(checkpoint_steps(run.path()), Steps{1});
}

TEST(Trainer, ADamagedNewestCheckpointIsSetAsideAndItsStepsAreTrainedAgain) {
    ToyRun run;
    run.train("--steps 20 --save-every 8");
    const std::vector<float> whole = run.state();
    std::filesystem::resize_file(checkpoint_path(run.path(), 20), 50);
    EXPECT_EQ(run.train("--steps 20 --save-every 8").work.steps, 4);
    EXPECT_TRUE(says(run, "warning: "));
    EXPECT_EQ(run.state(), whole);
    EXPECT_EQ(run.metrics("step"), (Numbers{8, 16, 20}));
    EXPECT_TRUE(std::filesystem::exists(checkpoint_path(run.path(), 20) + ".damaged"));
}

TEST(Trainer, RetentionKeepsTheBestByTheCurrentValidationSet) {
    const std::string flags =
        "--optimizer adamw --lr 0.01 --save-every 5 --keep-checkpoints 2 --validate set";
    ToyRun run;
    run.validation_sample = 0;  // Training leads away from it, so the earliest checkpoint is the best.
    run.train(flags + " --steps 25");
    EXPECT_EQ(checkpoint_steps(run.path()), (Steps{25, 20, 5}));
    run.validation_sample = -1;
    run.train(flags + " --steps 50");
    EXPECT_EQ(checkpoint_steps(run.path()), (Steps{50, 45, 5}));
    run.validation_sample = 2;
    run.train(flags + " --steps 60");
    EXPECT_EQ(checkpoint_steps(run.path()), (Steps{60, 55}));
}

TEST(Trainer, TimeAloneSavesAndStops) {
    ToyRun run;
    const auto kill_after_two_saves = [&](uint64_t) {
        if (checkpoint_steps(run.path()).size() > 1) {
            throw Killed();
        }
    };
    EXPECT_THROW(run.train("--max-time 60s --save-every 0.02s", {.on_request = kill_after_two_saves}),
                 Killed);
    EXPECT_EQ(run.train("--max-time 0.05s").reason, StopReason::max_time);
}

TEST(Trainer, ASlowStreamIsNamed) {
    // However slow the machine makes a step, the stream takes longer.
    Stopwatch stepping;
    const auto dawdle = [&](uint64_t) {
        std::this_thread::sleep_for(std::chrono::duration<double>(stepping.seconds() + 0.01));
        stepping.restart();
    };
    ToyRun run;
    run.train("--steps 10", {.on_request = dawdle});
    EXPECT_TRUE(says(run, "the stream is the slow side"));
}

TEST(Trainer, NoStepsSavesTheUntrainedNet) {
    ToyRun run;
    EXPECT_EQ(run.train("--steps 0 --validate set").validation_loss, 1);
    EXPECT_EQ(checkpoint_steps(run.path()), Steps{0});
}

TEST(Trainer, AFolderWithSomeoneElsesFilesIsLeftAlone) {
    ToyRun run;
    std::filesystem::create_directory(run.path());
    std::ofstream(run.path("settings")) << "mine";
    EXPECT_TRUE(fails_with([&] { run.train("--steps 1"); }, "not a run"));
    EXPECT_TRUE(fails_with([&] { run.train("--steps 1", {}, false); }, "not a run's settings"));
    EXPECT_EQ(file_contents(run.path("settings")), "mine");
}

}  // namespace
}  // namespace plyline::train
