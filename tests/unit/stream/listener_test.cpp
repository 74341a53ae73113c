#include <csignal>
#include <filesystem>
#include <map>
#include <thread>

#include "core/error.h"
#include "core/random.h"
#include "stream/lane.h"
#include "stream/waiting.h"
#include "stream_rig.h"

namespace plyline::stream {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// Logs each batch that it fills, and so that the one before is in the ring.
class LoggingGenerator final : public BatchGenerator {
public:
    LoggingGenerator(uint64_t fingerprint, size_t batch_size, Log& log)
        : counting_(fingerprint, batch_size), log_(log) {}

    const StreamHeader& header() const override { return counting_.header(); }
    void seek(const Cursor& cursor) override { counting_.seek(cursor); }
    Cursor fill(std::span<std::byte> payload) override {
        const Cursor end = counting_.fill(payload);
        log_.info("filled batch {}.", end.batches);
        return end;
    }

private:
    CountingGenerator counting_;
    Log& log_;
};

void wait_until_it_says(const Child& child, std::string_view part) {
    const Deadline deadline(60s);
    while (!child.says(part) && !deadline.has_passed()) {
        std::this_thread::sleep_for(5ms);
    }
    EXPECT_TRUE(child.says(part));
}

class Listening : public testing::Test {
protected:
    void SetUp() override { fs::create_directories(run); }

    // A batch size of 0 is the trainer's.
    std::function<void(Log&)> producing(uint64_t fingerprint, const StreamRange& range = {},
                                        size_t batch_size = 0) {
        return [this, fingerprint, range, batch_size](Log& log) {
            const TrainerLink trainer = connect_to_trainer(run, log);
            EXPECT_EQ(trainer.net, "counter");
            CountingGenerator generator(fingerprint, batch_size == 0 ? trainer.batch_size : batch_size);
            send_stream(generator, range, *trainer.sink, log);
        };
    }

    void listen(std::vector<Cursor> resume = {}) {
        source = listen_for_streams(run, counting_request(std::move(resume), 4096), captured.log());
    }

    // Takes a batch, checks that it is its stream's next, and returns the fingerprint.
    uint64_t take() {
        const Cursor end = take_checked(*source);
        EXPECT_EQ(end.batches, ++had[end.fingerprint]);
        return end.fingerprint;
    }

    void take_until_one_from(uint64_t fingerprint) {
        const Deadline deadline(30s);
        while (take() != fingerprint) {
            ASSERT_FALSE(deadline.has_passed());
        }
    }

    void serve_until_logged(std::string_view part) {
        const Deadline deadline(30s);
        while (!captured.says(part) && !deadline.has_passed()) {
            if (const std::optional<Batch> batch = source->next(5ms)) {
                EXPECT_EQ(batch->end.batches, ++had[batch->end.fingerprint]);
            }
        }
        EXPECT_TRUE(captured.says(part));
    }

    ScratchFolder folder;
    // Far longer than a socket's address.
    std::string run = folder.path(std::string(150, 'a') + "/a run " + std::string(150, 'b'));
    CapturedLog captured;
    std::unique_ptr<BatchSource> source;
    std::map<uint64_t, uint64_t> had;
};

TEST_F(Listening, ProducersWaitForTheTrainerAndEndWithItLeavingNothing) {
    fs::remove(run);
    Child first(producing(1));
    Child second(producing(2));
    wait_until_it_says(first, "waiting up to 30");
    fs::create_directory(run);
    listen();
    EXPECT_EQ(fs::status(run + "/streams.sock").permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
    take_until_one_from(1);
    take_until_one_from(2);
    source.reset();
    EXPECT_EQ(first.status(), 0);
    EXPECT_EQ(second.status(), 0);
    EXPECT_TRUE(fs::is_empty(run));
}

TEST_F(Listening, AProducerGivesUpIfNoTrainerComes) {
    EXPECT_TRUE(fails_with([&] { connect_to_trainer(run, captured.log(), 50ms); }, "no trainer listened"));
}

TEST_F(Listening, AProducerThatWasNeverServedGetsAGoodbyeToo) {
    listen();
    const std::optional<Channel> channel = connect_channel(RunAddress(run).address());
    ASSERT_TRUE(channel);
    source.reset();
    EXPECT_EQ(hear_consumer(*channel, "trainer")->kind, MessageKind::welcome);
    EXPECT_THROW(hear_consumer(*channel, "trainer"), BrokenPipe);
}

TEST_F(Listening, ProducersThatKeepUpAreServedInTurn) {
    std::map<uint64_t, Child> producers;
    for (const uint64_t fingerprint : {1, 2, 3}) {
        producers.emplace(fingerprint, [&](Log& log) {
            const TrainerLink trainer = connect_to_trainer(run, log);
            LoggingGenerator generator(fingerprint, trainer.batch_size, log);
            send_stream(generator, {}, *trainer.sink, log);
        });
    }
    listen();
    for (const uint64_t fingerprint : {1, 2, 3}) {
        take_until_one_from(fingerprint);
    }
    for (const auto& [fingerprint, producer] : producers) {
        wait_until_it_says(producer, fmt::format("filled batch {}.", had[fingerprint] + 4));
    }
    std::map<uint64_t, int> served;
    for (int batch = 0; batch < 9; ++batch) {
        ++served[take()];
    }
    EXPECT_EQ(served, (std::map<uint64_t, int>{{1, 3}, {2, 3}, {3, 3}}));
}

TEST_F(Listening, AProducerThatEndsHasAllItsBatchesTakenAndTheNextGoesOn) {
    listen();
    for (const uint64_t last : {5, 30}) {
        Child producer(producing(1, {.batches = last}));
        serve_until_logged(fmt::format("has finished, after batch {}", last));
        EXPECT_EQ(producer.status(), 0);
        EXPECT_EQ(had[1], last);
    }
    EXPECT_FALSE(source->has_ended());
}

TEST_F(Listening, AKnownStreamIsSentToItsCursorWhateverItsStart) {
    Child behind(producing(1));
    Child ahead(producing(2, {.start = counting_cursor(2, 900)}));
    Child unknown(producing(3, {.start = counting_cursor(3, 55)}));
    listen({counting_cursor(1, 1'000'003), counting_cursor(2, 17)});
    had = {{1, 1'000'003}, {2, 17}, {3, 55}};
    for (const uint64_t fingerprint : {1, 2, 3}) {
        take_until_one_from(fingerprint);
    }
}

TEST_F(Listening, OfMoreThan1024StreamsTheOneSilentLongestIsForgotten) {
    std::vector<Cursor> resume;
    for (uint64_t fingerprint = 1; fingerprint <= 1024; ++fingerprint) {
        resume.push_back(counting_cursor(fingerprint, 7));
    }
    listen(resume);
    // Stream 1 speaks again, so the newcomer displaces stream 2, which then starts anew.
    had = {{1, 7}, {4, 7}};
    for (const uint64_t fingerprint : {1, 2000, 2, 4}) {
        const Child producer(producing(fingerprint));
        take_until_one_from(fingerprint);
    }
}

TEST_F(Listening, ASecondProducerOfTheSameStreamIsRefused) {
    listen();
    Child first(producing(1));
    take();
    Child second(producing(1));
    serve_until_logged("refused producer 2");
    EXPECT_EQ(second.status(), 1);
    EXPECT_TRUE(second.says("give each its own --seed"));
    take();
}

TEST_F(Listening, AProducerWithAnotherBatchSizeIsRefused) {
    listen();
    Child producer(producing(1, {}, 100));
    serve_until_logged("refused");
    EXPECT_EQ(producer.status(), 1);
    EXPECT_TRUE(producer.says("batch size is 100, and the trainer's is 4096"));
}

TEST_F(Listening, AStoppedProducerHoldsUpNobody) {
    listen();
    Child silent([&](Log& log) {
        const TrainerLink trainer = connect_to_trainer(run, log);
        raise(SIGSTOP);
    });
    Child stopped(producing(1));
    take();
    stopped.signal(SIGSTOP);
    Child other(producing(2));
    while (had[2] < 50) {
        take();
    }
    stopped.signal(SIGCONT);
    const uint64_t before = had[1];
    while (had[1] < before + 20) {
        take_until_one_from(1);
    }
}

TEST_F(Listening, ProducersKilledAtAnyMomentLoseAndRepeatNothing) {
    listen();
    const auto descriptors = [] { return std::ranges::distance(fs::directory_iterator("/proc/self/fd")); };
    const auto descriptors_before = descriptors();
    Random random(1);
    for (int round = 0; round < 60; ++round) {
        const Child first(producing(1));
        const Child second(producing(2));
        for (uint64_t batches = random.below(40); batches > 0; --batches) {
            take();
        }
    }
    while (source->next(50ms)) {
    }
    EXPECT_GT(had[1] + had[2], 600U);
    EXPECT_FALSE(captured.says("refused"));
    EXPECT_EQ(descriptors(), descriptors_before);
}

TEST_F(Listening, AKilledTrainerIsReportedAndItsSocketReplaced) {
    Child orphan(producing(1));
    Child trainer([&](Log&) {
        listen();
        take();
        raise(SIGKILL);
    });
    EXPECT_EQ(orphan.status(), 1);
    EXPECT_TRUE(orphan.says("was killed"));
    EXPECT_EQ(trainer.status(), 128 + SIGKILL);
    EXPECT_TRUE(fs::is_socket(run + "/streams.sock"));

    Child producer(producing(1));
    listen();
    EXPECT_EQ(take(), 1U);
}

}  // namespace
}  // namespace plyline::stream
