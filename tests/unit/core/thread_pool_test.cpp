#include "core/thread_pool.h"

#include <latch>
#include <set>

#include "core/error.h"
#include "support/test_files.h"

namespace plyline {

TEST(ThreadPool, RunsEachTaskOnceJobAfterJob) {
    for (const size_t threads : {1, 2, 5}) {
        ThreadPool pool(threads);
        EXPECT_EQ(pool.size(), threads);
        for (size_t tasks = 0; tasks < 200; ++tasks) {
            std::vector<int> runs(tasks);
            pool.run(tasks, [&](size_t task, size_t) { ++runs[task]; });
            ASSERT_EQ(runs, std::vector<int>(tasks, 1));
        }
    }
}

TEST(ThreadPool, AllItsThreadsWorkAtOnceUnderNumbersOfTheirOwn) {
    ThreadPool pool(4);
    std::latch all_started(4);
    std::vector<size_t> numbers(4);
    pool.run(4, [&](size_t task, size_t thread) {
        numbers[task] = thread;
        all_started.arrive_and_wait();
    });
    EXPECT_EQ(std::set(numbers.begin(), numbers.end()), (std::set<size_t>{0, 1, 2, 3}));
}

TEST(ThreadPool, ThrowsTheLowestFailureAndStillWorksAfterwards) {
    ThreadPool pool(3);
    const auto fail_from_seven = [](size_t task, size_t) {
        if (task >= 7) {
            throw Error("task {}.", task);
        }
    };
    for (int round = 0; round < 100; ++round) {
        EXPECT_TRUE(fails_with([&] { pool.run(50, fail_from_seven); }, "task 7."));
        EXPECT_NO_THROW(pool.run(7, fail_from_seven));
    }
}

}  // namespace plyline
