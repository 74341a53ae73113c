#include "rating/simulation.h"

#include <algorithm>
#include <atomic>

#include "core/thread_pool.h"
#include "rating/groups.h"
#include "rating/solver.h"

namespace plyline::rating {
namespace {

void redraw_priors(Assumptions& assumptions, Random& random) {
    const auto redraw = [&](Prior& belief) { belief.mean += belief.deviation * random.normal(); };
    for (LooseAnchor& anchor : assumptions.loose) {
        redraw(anchor.strength);
    }
    for (Relation& relation : assumptions.relations) {
        redraw(relation.lead);
    }
    for (SharedTerm* term : {&assumptions.advantage, &assumptions.draw_rate}) {
        if (term->prior) {
            redraw(*term->prior);
        }
    }
}

// Returns false if the results had no finite fit and were given one. Drawing again instead would throw away
// just the extreme results, and make a rating from a few lucky games look sure.
bool make_finite(Problem& problem, size_t islands) {
    const Groups groups = find_groups(problem);
    if (groups.count != islands) {
        constexpr double kDraws = 0.25;  // Leaves a perfect record clearly above one with a real draw.
        soften_one_way_links(problem, groups, kDraws);
    }
    SharedTerm& advantage = problem.assumptions.advantage;
    if (advantage.is_fitted && !can_fit_advantage(problem)) {
        advantage.is_fitted = false;
        return false;
    }
    return groups.count == islands;
}

}  // namespace

std::vector<Estimate> simulate(const Problem& problem, const Estimate& estimate, const GameSampler& sampler,
                               const SimulationSettings& settings, Log& log) {
    constexpr double kTolerance = 2e-2;  // Newton's next step would be about the square of this.
    const size_t islands = find_islands(problem).count;
    ThreadPool pool(std::min(settings.threads, settings.count));
    std::vector<Problem> problems(pool.size(), problem);
    std::vector<Solver> solvers(pool.size(), Solver(problem));
    std::vector<Estimate> refits(settings.count, estimate);
    std::atomic<size_t> softened = 0;
    pool.run(settings.count, [&](size_t task, size_t thread) {
        Random random(random_key(settings.seed, task));
        Problem& replay = problems[thread];
        replay.assumptions = problem.assumptions;
        redraw_priors(replay.assumptions, random);
        sampler.sample(random, replay.pairings);
        softened += make_finite(replay, islands) ? 0 : 1;
        solvers[thread].fit(replay, refits[task], kTolerance);
        log.progress(fmt::format("simulation {} of {}", task + 1, settings.count),
                     static_cast<double>(task + 1) / static_cast<double>(settings.count));
    });
    constexpr size_t kRareOneIn = 10;
    if (softened * kRareOneIn > settings.count) {
        log.warn("some errors are rough: in {} of {} simulations, too few games left some rating unbounded",
                 softened.load(), settings.count);
    }
    return refits;
}

}  // namespace plyline::rating
