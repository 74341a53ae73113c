// The formulas of SPSA (simultaneous perturbation stochastic approximation), as OpenBench has them.
#pragma once

#include <cstdint>

#include "tune/parameter.h"

namespace plyline::tune {

// The defaults are OpenBench's.
struct Schedule {
    static constexpr uint64_t kMostIterations = 1'000'000'000;
    static constexpr uint64_t kMostPairsPer = 100'000;

    uint64_t iterations = 25'000;  // N
    uint64_t pairs_per = 8;        // Pairs of games in an iteration.
    double alpha = 0.602;
    double gamma = 0.101;
    double a_ratio = 0.1;  // A / N
};

// What one iteration does with one parameter.
struct Perturbation {
    double plus = 0;  // The values of the two sides.
    double minus = 0;
    double step = 0;  // Added to the value for each win of plus, and taken off for each loss.
};

// At iteration k, which counts from 1:
//   c = c_end (N / k)^gamma, and at least 0.5 for an integer
//   a = r_end c_end^2 ((A + N) / (A + k))^alpha
// The sides get value + sign c and value - sign c, within the range, and the step is sign a / c. An integer's
// two values are rounded down after adding `rounding`, a random number from 0 up to 1.
Perturbation perturb(const Parameter& parameter, double value, const Schedule& schedule, uint64_t k, int sign,
                     double rounding);

}  // namespace plyline::tune
