// Fits strengths, the white advantage and the draw rate by Newton's method.
#pragma once

#include <cstdint>
#include <vector>

#include "rating/newton_system.h"
#include "rating/problem.h"

namespace plyline::rating {

// Made for one problem, and then good for any that differs from it only in results and priors' means.
class Solver {
public:
    explicit Solver(const Problem& problem);

    // Everyone at the anchors' mean, or at 0 without any.
    static Estimate first_guess(const Problem& problem);

    // Improves the estimate until a step moves nothing by `tolerance` logits; false if that never happens.
    // Each island must be one group. In an island with no anchor, one player stays put.
    bool fit(const Problem& problem, Estimate& estimate, double tolerance);

private:
    struct Step {
        std::vector<double> unknowns;  // The strengths and then the advantage.
        double draw_logit = 0;
    };

    void measure_games(const Problem& problem, const Estimate& estimate);
    void measure_priors(const Problem& problem, const Estimate& estimate);
    Step newton_step(const Problem& problem, const Estimate& estimate, double tolerance);
    double slope_along(const Step& step) const;
    static double move(Estimate& estimate, const Step& step, double share);

    NewtonSystem system_;
    std::vector<uint8_t> is_held_;
    std::vector<double> gradient_;
    std::vector<double> own_curvature_;
    // In the logit of the draw rate. Its expected cross-curvature with everything else is zero.
    double draw_gradient_ = 0;
    double draw_curvature_ = 0;
};

}  // namespace plyline::rating
