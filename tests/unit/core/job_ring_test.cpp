#include "core/job_ring.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "support/test_files.h"

namespace plyline {
namespace {

struct SquaringJob {
    void run() {
        if (number < 0) {
            throw Error("a negative number");
        }
        square = number * number;
    }

    int number = 0;
    int square = 0;
};

TEST(JobRing, JobsComeBackInTheirOrderOnAnyNumberOfCores) {
    for (const size_t cores : {0, 1, 2, 100}) {
        std::vector<int> squares;
        JobRing<SquaringJob> jobs(cores, [&](const SquaringJob& job) { squares.push_back(job.square); });
        for (int number = 1; number <= 7; ++number) {
            jobs.next().number = number;
            jobs.start();
            if (number == 2 || number == 7) {
                jobs.finish();
                EXPECT_EQ(squares.size(), number);
            }
        }
        EXPECT_EQ(squares, (std::vector{1, 4, 9, 16, 25, 36, 49}));
    }
}

TEST(JobRing, AFailureComesAfterTheEarlierJobsAndBeforeTheLater) {
    std::vector<int> squares;
    JobRing<SquaringJob> jobs(4, [&](const SquaringJob& job) { squares.push_back(job.square); });
    for (const int number : {2, 3, -1, 4}) {
        jobs.next().number = number;
        jobs.start();
    }
    EXPECT_TRUE(fails_with([&] { jobs.finish(); }, "a negative number"));
    EXPECT_EQ(squares, (std::vector{4, 9}));
}

}  // namespace
}  // namespace plyline
