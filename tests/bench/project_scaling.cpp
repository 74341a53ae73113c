// Projects how a net's step would scale to cores that this machine lacks:
//
//     batch-stream --net NET --batches 25 FILE | build/tests/project-scaling NET
//
// The step is cut up as for a team of N threads. Its tasks run one after another here, and each one's time
// goes to whichever of N imagined cores is free first. So it counts serial code, uneven tasks and the work
// that cutting adds. It knows nothing of memory bandwidth, or of the time that threads take to meet.
#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "bench/results.h"
#include "core/error.h"
#include "core/stopwatch.h"
#include "core/thread_pool.h"
#include "families/learners/back_ends.h"
#include "step_bench.h"
#include "train/learning.h"

namespace plyline {
namespace {

constexpr std::array<size_t, 5> kTeams = {1, 2, 8, 32, 128};

// Of the step that is being timed, in seconds.
struct Rehearsal {
    size_t cores = 1;
    double in_jobs = 0;
    double in_shared_jobs = 0;
} rehearsal;

void rehearse(size_t tasks, const std::function<void(size_t)>& run_task) {
    const Stopwatch job;
    std::vector<double> ends(rehearsal.cores);
    for (size_t task = 0; task < tasks; ++task) {
        const Stopwatch one;
        run_task(task);
        const double seconds = one.seconds();
        *std::ranges::min_element(ends) += seconds;
    }
    rehearsal.in_shared_jobs += std::ranges::max(ends);
    rehearsal.in_jobs += job.seconds();
}

struct Team {
    size_t cores = 1;
    std::unique_ptr<train::Learner> learner;
    std::vector<double> serial_shares;  // For each step, of the time of one thread.
    std::vector<double> speed_ups;
};

// The teams take turns, so that a drift in the machine's speed falls on all.
void step_each(std::vector<Team>& teams, const stream::Batch& batch, const train::Step& step) {
    double alone = 0;
    for (Team& team : teams) {
        rehearsal = {.cores = team.cores};
        const Stopwatch whole;
        train_on(*team.learner, batch, step);
        const double serial = whole.seconds() - rehearsal.in_jobs;
        const double projected = serial + rehearsal.in_shared_jobs;
        alone = team.cores == 1 ? projected : alone;
        if (step.optimiser_step > 1) {
            team.serial_shares.push_back(serial / alone);
            team.speed_ups.push_back(alone / projected);
        }
    }
}

void project(const BenchedNet& net) {
    ThreadPool::stand_in = rehearse;
    std::vector<Team> teams;
    for (const size_t cores : kTeams) {
        Team& team = teams.emplace_back(cores);
        team.learner = make_learner(net.request(cores), net.options);
        team.learner->initialise(1);
        team.learner->restart_optimiser();
    }
    net.for_each_batch(
        [&](const stream::Batch& batch, const train::Step& step) { step_each(teams, batch, step); });
    if (teams.front().speed_ups.empty()) {
        throw Error("the stream needs two batches or more");
    }
    fmt::print("threads  serial share  projected speed-up\n");
    for (const Team& team : teams) {
        fmt::print("{:7} {:12.2f}% {:18.1f}x\n", team.cores,
                   100 * bench::median_and_spread(team.serial_shares).first,
                   bench::median_and_spread(team.speed_ups).first);
    }
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::step_bench_main("project-scaling", argc, argv, plyline::project);
}
