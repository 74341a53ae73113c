#include "datagen/ordered_work.h"

#include <atomic>
#include <numeric>

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/random.h"

namespace plyline::datagen {
namespace {

using Work = OrderedWork<int, int>;

Work::Plan plan_of(size_t threads, int jobs, const Work::Worker& worker) {
    return {
        .threads = threads,
        .next_job = [jobs, next = 0]() mutable { return next < jobs ? std::optional(next++) : std::nullopt; },
        .make_worker = [worker] { return worker; }};
}

void take_all(Work& work, std::vector<int>& pieces) {
    while (!work.is_finished()) {
        if (const std::optional<int> piece = work.take()) {
            pieces.push_back(*piece);
        }
    }
}

std::vector<int> numbers_below(int end) {
    std::vector<int> numbers(end);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TEST(OrderedWork, PiecesComeInOrderHoweverLongEachTakes) {
    for (const size_t threads : {1, 2, 7}) {
        Work work(plan_of(threads, 300, [](int job) {
            std::this_thread::sleep_for(std::chrono::microseconds(random_key(job) % 200));
            return job;
        }));
        std::vector<int> pieces;
        take_all(work, pieces);
        EXPECT_EQ(pieces, numbers_below(300));
    }
}

TEST(OrderedWork, AFailureComesAfterAllEarlierPieces) {
    Work work(plan_of(4, 300, [](int job) { return job < 100 ? job : throw Error("job {}", job); }));
    std::vector<int> pieces;
    EXPECT_THROW(take_all(work, pieces), Error);
    EXPECT_EQ(pieces, numbers_below(100));
}

TEST(OrderedWork, DestructionCallsOffWorkThatWouldNeverEnd) {
    std::atomic<bool> is_called_off = false;
    Work::Plan plan = plan_of(3, 300, [&](int job) {
        is_called_off.wait(false);
        return job;
    });
    plan.call_off = [&] {
        is_called_off = true;
        is_called_off.notify_all();
    };
    EXPECT_EQ(Work(plan).take(), std::nullopt);
    EXPECT_TRUE(is_called_off);
}

}  // namespace
}  // namespace plyline::datagen
