#include "rating/simulation.h"

#include <algorithm>
#include <atomic>

#include "core/thread_pool.h"
#include "rating/groups.h"
#include "rating/solver.h"

namespace plyline::rating {
namespace {

void redraw_priors(Assumptions& assumptions, Random& random) {
    const auto redraw = [&](Belief& belief) { belief.mean += belief.deviation * random.normal(); };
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

// Draws results until they have a finite fit. In a sparse pool that may never happen: then the last ones are
// made to have one, and it returns false.
bool draw_results(Problem& problem, size_t islands, const GameSampler& sampler, Random& random) {
    constexpr int kMostTries = 50;
    SharedTerm& advantage = problem.assumptions.advantage;
    for (int tries = 1;; ++tries) {
        sampler.sample(random, problem.pairings);
        const Groups groups = find_groups(problem);
        if (groups.count == islands && (!advantage.is_fitted || can_fit_advantage(problem))) {
            return true;
        }
        if (tries == kMostTries) {
            soften_one_way_links(problem, groups);
            advantage.is_fitted = advantage.is_fitted && can_fit_advantage(problem);
            return false;
        }
    }
}

}  // namespace

std::vector<Estimate> simulate(const Problem& problem, const Estimate& estimate, const GameSampler& sampler,
                               const SimulationSettings& settings, Log& log) {
    constexpr double kTolerance = 2e-3;  // Newton's next step would be far shorter still.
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
        softened += draw_results(replay, islands, sampler, random) ? 0 : 1;
        solvers[thread].fit(replay, refits[task], kTolerance);
        log.progress(fmt::format("simulation {} of {}", task + 1, settings.count),
                     static_cast<double>(task + 1) / static_cast<double>(settings.count));
    });
    if (softened > 0) {
        log.warn("the errors are rough: in {} of {} simulations, too few games left some rating unbounded",
                 softened.load(), settings.count);
    }
    return refits;
}

}  // namespace plyline::rating
