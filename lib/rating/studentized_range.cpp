#include "rating/studentized_range.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rating/model.h"

namespace plyline::rating {
namespace {

// Both integrands are smooth bells, so a coarse grid of equal weights is right to five digits.

// Sums, over where the highest value lies, the chance that all others lie within `range` below it.
double chance_of_range_within(double range, size_t values) {
    constexpr double kStep = 0.25;
    constexpr int kStepsEachWay = 28;
    double sum = 0;
    for (int step = -kStepsEachWay; step <= kStepsEachWay; ++step) {
        const double highest = step * kStep;
        const double within = normal_share_below(highest) - normal_share_below(highest - range);
        sum += std::exp(-highest * highest / 2) * std::pow(within, static_cast<double>(values - 1));
    }
    return static_cast<double>(values) * sum * kStep * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

}  // namespace

// Averages over the logarithm of the estimated deviation, whose square is chi-squared over its degrees.
double StudentizedRange::chance_above(double range) const {
    constexpr double kLeastWeight = 1e-9;
    if (!degrees_of_freedom) {
        return std::max(0.0, 1 - chance_of_range_within(range, values));
    }
    const auto degrees = static_cast<double>(*degrees_of_freedom);
    const double step = std::min(0.1, 0.4 / std::sqrt(degrees));
    double within = chance_of_range_within(range, values);
    double weights = 1;
    for (const double stride : {step, -step}) {
        double weight = 1;
        for (int count = 1; weight > kLeastWeight; ++count) {
            const double deviation = std::exp(count * stride);
            weight = std::exp(degrees * (count * stride + (1 - deviation * deviation) / 2));
            within += weight * chance_of_range_within(range * deviation, values);
            weights += weight;
        }
    }
    return std::max(0.0, 1 - within / weights);
}

double StudentizedRange::quantile(double share) const {
    constexpr double kWidestRange = 1e7;  // Beyond 99.999% at one degree of freedom.
    return find_crossing(0, kWidestRange, [&](double range) { return 1 - share - chance_above(range); });
}

}  // namespace plyline::rating
