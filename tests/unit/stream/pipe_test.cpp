#include <csignal>
#include <thread>

#include "core/input_file.h"
#include "core/output_file.h"
#include "core/random.h"
#include "core/signals.h"
#include "stream_rig.h"

namespace plyline::stream {
namespace {

using namespace std::chrono_literals;

// The parameter is whether the producer allows a ring.
class Pipe : public testing::TestWithParam<bool> {
protected:
    std::function<void(Log&)> producing(const StreamRange& range = {}) const {
        return [this, range](Log& log) {
            write_counting_stream({.path = pipe, .allows_ring = GetParam()}, 7, range, log);
        };
    }

    std::unique_ptr<BatchSource> open(std::vector<Cursor> resume = {}) {
        return open_stream(pipe, counting_request(std::move(resume)), captured.log());
    }

    ScratchFolder folder;
    std::string pipe = make_named_pipe(folder, "pipe");
    CapturedLog captured;
};

INSTANTIATE_TEST_SUITE_P(By, Pipe, testing::Bool(),
                         [](const auto& test) { return test.param ? "Ring" : "Frames"; });

TEST_P(Pipe, EveryBatchComesInOrderAndTheLogNamesTheTransport) {
    Child producer(producing({.batches = 100}));
    const auto source = open();
    expect_batches(*source, 1, 100);
    EXPECT_TRUE(comes_to_its_end(*source));
    EXPECT_EQ(producer.status(), 0);
    EXPECT_EQ(static_cast<bool>(captured.says("shared-memory ring")), GetParam());
    EXPECT_EQ(static_cast<bool>(captured.says("checksummed frames")), !GetParam());
}

TEST_P(Pipe, AResumeGoesOnAfterItsCursorWhetherOrNotThatIsAlreadyInThePipe) {
    for (const uint64_t had : {1, 2, 3, 4, 5, 6, 50}) {
        Child producer(producing({.batches = 60}));
        const auto source = open({counting_cursor(7, had)});
        expect_batches(*source, had + 1, 60);
        EXPECT_TRUE(comes_to_its_end(*source));
        EXPECT_EQ(producer.status(), 0);
    }
    EXPECT_TRUE(captured.says(GetParam() ? "seeks past the 50 batches" : "discarding 50 batches"));
}

TEST_P(Pipe, AStreamThatEndsBeforeTheCursorJustEnds) {
    Child producer(producing({.batches = 20}));
    EXPECT_TRUE(comes_to_its_end(*open({counting_cursor(7, 30)})));
    EXPECT_EQ(producer.status(), 0);
}

TEST_P(Pipe, AConsumerThatFinishesEndsItsProducerWithStatusZero) {
    for (const uint64_t wanted : {0, 1, 2, 40}) {
        Child producer(producing());
        expect_batches(*open(), 1, wanted);
        EXPECT_EQ(producer.status(), 0) << wanted;
    }
}

TEST_P(Pipe, AProducerSaysThatItsConsumerWasKilledIfItCanTell) {
    for (const uint64_t wanted : {1, 40}) {
        Child producer(producing());
        Child consumer([&](Log&) {
            const auto source = open();
            expect_batches(*source, 1, wanted);
            raise(SIGKILL);
        });
        EXPECT_EQ(consumer.status(), 128 + SIGKILL);
        EXPECT_EQ(producer.status(), GetParam() ? 1 : 0);
        EXPECT_EQ(static_cast<bool>(producer.says("was killed")), GetParam());
    }
}

TEST_P(Pipe, AProducerKilledAtAnyMomentGivesWholeBatchesAndThenAnError) {
    Random random(1);
    for (int round = 0; round < 25; ++round) {
        const std::chrono::microseconds delay(random.below(4000));
        Child producer([&](Log& log) {
            const auto sink = open_output({.path = pipe, .allows_ring = GetParam()});
            std::thread([delay] {
                std::this_thread::sleep_for(delay);
                raise(SIGKILL);
            }).detach();
            CountingGenerator generator(7);
            send_stream(generator, {}, *sink, log);
        });
        EXPECT_TRUE(fails_with([&] { expect_batches(*open(), 1, UINT64_MAX); }, "producer"));
    }
}

TEST_P(Pipe, AStoppedProducerCostsOnlyThePatienceAndLosesNothing) {
    Child producer(producing());
    const auto source = open();
    expect_batches(*source, 1, 20);
    producer.signal(SIGSTOP);
    uint64_t had = 20;
    while (source->next(50ms)) {
        ++had;
    }
    EXPECT_FALSE(source->has_ended());
    producer.signal(SIGCONT);
    expect_batches(*source, had + 1, had + 20);
}

TEST_P(Pipe, AStopSignalEndsTheWait) {
    Child producer(producing());
    Child consumer([&](Log&) {
        watch_stop_signals();
        const auto source = open();
        expect_batches(*source, 1, 20);
        producer.signal(SIGSTOP);
        std::jthread signaller([] {
            std::this_thread::sleep_for(100ms);
            raise(SIGTERM);
        });
        while (source->next(24h)) {
        }
        EXPECT_EQ(stop_signal(), SIGTERM);
    });
    EXPECT_EQ(consumer.status(), 0);
}

TEST_P(Pipe, ARelayGetsTheVeryBytesOfASavedStream) {
    const std::string relayed = make_named_pipe(folder, "relayed");
    Child producer(producing({.batches = 20}));
    Child tee([&](Log&) {
        InputFile input(pipe);
        OutputFile onward(relayed);
        OutputFile copy(folder.path("copy"));
        std::vector<std::byte> buffer(10'007);
        while (const size_t count = input.read_some(buffer)) {
            onward.write(std::span(buffer).first(count));
            onward.flush();
            copy.write(std::span(buffer).first(count));
        }
        copy.commit();
    });
    const auto source = open_stream(relayed, counting_request(), captured.log());
    expect_batches(*source, 1, 20);
    EXPECT_TRUE(comes_to_its_end(*source));
    EXPECT_TRUE(captured.says("checksummed frames"));
    EXPECT_EQ(tee.status(), 0);
    write_counting_stream({.path = folder.path("saved")}, 7, {.batches = 20}, captured.log());
    EXPECT_TRUE(file_contents(folder.path("copy")) == file_contents(folder.path("saved")));
}

}  // namespace
}  // namespace plyline::stream
