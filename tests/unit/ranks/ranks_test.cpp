// What the command-line tests cannot bring about: losses that come late as a GPU's do, drifting weights, and
// a batch that one rank refuses. The ranks are threads.
#include <barrier>
#include <future>

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "support/captured_log.h"
#include "support/test_files.h"
#include "train/loop/follower.h"
#include "train/loop/leader.h"
#include "train/run/run_checkpoints.h"

namespace plyline::train {
namespace {

struct Table {
    std::barrier<> barrier{2};
    std::array<std::span<const std::byte>, 2> laid;
};

class ThreadGroup final : public parallel::Group {
public:
    ThreadGroup(Table& table, size_t rank) : table_(table), rank_(rank) {}

    size_t rank() const override { return rank_; }
    size_t ranks() const override { return 2; }

    void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) override {
        table_.laid.at(rank_) = own;
        table_.barrier.arrive_and_wait();
        std::ranges::copy(table_.laid[1], std::ranges::copy(table_.laid[0], all.begin()).out);
        table_.barrier.arrive_and_wait();
    }

    void broadcast_bytes(std::span<std::byte> bytes) override {
        std::vector<std::byte> all(2 * bytes.size());
        gather_bytes(bytes, all);
        std::ranges::copy(std::span(all).first(bytes.size()), bytes.begin());
    }

    void start_sum(const StridedFloats& values, bool /*may_round*/) override {
        const std::vector<float> all = gather(*values.first);
        *values.first = all[0] + all[1];
    }

    void finish_sums() override {}

    void use_device(const std::string& /*device*/) override {}
    void broadcast(std::span<const std::span<float>> /*arrays*/) override {}
    void part() override {}
    void abandon(const std::string& /*cause*/) override {}

private:
    Table& table_;
    size_t rank_;
};

struct Quirks {
    bool defers = false;
    float drift = 0;
    uint64_t refused_batch = 0;
    const char* tensor = "weight";
};

// The loss, the gradient and the figure of batch N are each N times the stream's fingerprint.
class CountingLearner final : public Learner {
public:
    CountingLearner(Quirks quirks, float& weight) : quirks_(quirks), weight_(weight) {}

    std::string description() const override { return "counting"; }

    double gradient(const stream::Batch& batch, const Step& step) override {
        if (batch.end.batches == quirks_.refused_batch) {
            throw Error("it is impossible");
        }
        const auto value = static_cast<double>(batch.end.batches * batch.end.fingerprint);
        const double share = value / static_cast<double>(step.parts);
        gradient_ = static_cast<float>(share) + (step.part == 0 ? 0 : gradient_);
        figure_.value = value;
        if (quirks_.defers) {
            ++late_.batches;
            late_.loss_sum += share;
            late_figures_.add({&figure_, 1});
        }
        return quirks_.defers ? 0 : value;
    }

    LateReport collect_report() override {
        late_.figures = std::exchange(late_figures_, {}).results();
        return std::exchange(late_, {});
    }

    void apply(const Step& /*step*/) override { weight_ += gradient_ + quirks_.drift; }
    double validate(const stream::Batch& /*batch*/) override { return 0; }
    std::span<const Figure> figures() const override { return {&figure_, quirks_.defers ? 0U : 1U}; }
    bool defer_reports() override { return quirks_.defers; }
    std::optional<SharedMemory> gradient_memory() override {
        return SharedMemory{.gradient = {{.values = {&gradient_, 1}}}};
    }
    std::vector<TensorInfo> tensors() const override { return {{quirks_.tensor, {1}}}; }
    void read_tensor(const std::string& /*name*/, std::span<float> values) const override {
        values[0] = weight_;
    }
    void write_tensor(const std::string& /*name*/, std::span<const float> values) override {
        weight_ = values[0];
    }
    void read_gradient(const std::string& /*name*/, std::span<float> /*values*/) const override {}
    void initialise(uint64_t /*seed*/) override { weight_ = 100; }
    void restart_optimiser() override {}

private:
    Quirks quirks_;
    float& weight_;
    float gradient_ = 0;
    Figure figure_ = {"value"};
    LateReport late_;
    FigureSums late_figures_;
};

class CountingSource final : public stream::BatchSource {
public:
    explicit CountingSource(uint64_t fingerprint) : end_{fingerprint} {}

    std::optional<stream::Batch> next(std::chrono::milliseconds /*patience*/) override {
        ++end_.batches;
        return stream::Batch{1, end_};
    }

    bool has_ended() const override { return false; }

private:
    stream::Cursor end_;
};

// The streams' fingerprints are 1 and 3, so the mean of the two ranks' batches N is 2 N.
class TwoRanks : public testing::Test {
protected:
    void train(Quirks of_rank_zero, Quirks of_rank_one) {
        Table table;
        const auto parts_of = [&](size_t rank, Quirks quirks) {
            return TrainerParts{
                .make_learner =
                    [=, this](const auto&) {
                        return std::make_unique<CountingLearner>(quirks, weights.at(rank));
                    },
                .open_source = [=](const auto&) { return std::make_unique<CountingSource>(1 + 2 * rank); }};
        };
        ThreadGroup leading(table, 0);
        ThreadGroup following(table, 1);
        auto follower = std::async(std::launch::async,
                                   [&] { follow_rank_zero(settings, parts_of(1, of_rank_one), following); });
        try {
            train_run(settings, parts_of(0, of_rank_zero), messages.log(), &leading);
        } catch (const UsageError& error) {
            failure = error.what();
        } catch (const Error& error) {
            failure = error.what();
            Leader(leading, messages.log()).dismiss();
        }
        follower.get();
    }

    ScratchFolder folder;
    CapturedLog messages;
    TrainSettings settings = {.run = folder.path("run"),
                              .learner = {.net = "counting"},
                              .ranks = 2,
                              .length = {.steps = 5},
                              .save_every = {.steps = 3},
                              .log_every = {.steps = 2},
                              .record = {{"net", "counting"}}};
    std::array<float, 2> weights = {};
    std::string failure;
};

TEST_F(TwoRanks, LossesAndFiguresAreMeansOverTheRanksWhetherTheyComeLateOrNot) {
    for (const bool defers : {false, true}) {
        settings.run = folder.path(defers ? "late" : "prompt");
        train({.defers = defers}, {.defers = defers});
        std::vector<double> reported;
        const std::string text = file_contents(settings.run + "/metrics.jsonl");
        for (const std::string_view line : split_words(text)) {
            const nlohmann::json metrics = nlohmann::json::parse(line);
            EXPECT_EQ(metrics.at("value"), metrics.at("loss"));
            reported.push_back(metrics.at("loss"));
        }
        EXPECT_EQ(reported, (std::vector<double>{3, 6, 8, 10}));
        EXPECT_EQ(weights, (std::array<float, 2>{130, 130}));
    }
}

TEST_F(TwoRanks, WeightsThatDriftTakeRankZerosAtEachSave) {
    train({}, {.drift = 0.5});
    EXPECT_EQ(weights, (std::array<float, 2>{130, 130}));
    EXPECT_TRUE(messages.says("have drifted apart"));
    EXPECT_FALSE(messages.says("identical"));
}

TEST_F(TwoRanks, ABatchThatOneRankRefusesIsAppliedByNone) {
    train({}, {.refused_batch = 3});
    EXPECT_EQ(failure, "rank 1: batch 3 of the stream: it is impossible; the run is saved at step 2");
    EXPECT_EQ(weights, (std::array<float, 2>{106, 106}));
    EXPECT_EQ(open_checkpoint(settings.run, {}, messages.log()).text("cursors"),
              "0000000000000001:2:0:0 0000000000000003:2:0:0");
}

TEST_F(TwoRanks, LearnersWithOtherTensorsAreRefusedOnBoth) {
    EXPECT_THROW(train({}, {.tensor = "scaled"}), UsageError);
    EXPECT_EQ(failure, "rank 1's learner (counting) keeps other state than rank 0's (counting)");
}

}  // namespace
}  // namespace plyline::train
