#include "nnue/data_fit.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace plyline::nnue {
namespace {

// The values that suit so many usable positions, chosen by matches. The decay matters most: on 1.9 million
// positions 4 plays about 70 Elo better than 1, while on 6.5 million of self-play 2.5 loses 160 against 0.1.
struct FitPoint {
    double positions = 0;
    double samples = 0;
    double weight_decay = 0;
    double result_weight = 0;  // 1 - lambda.
};

// The last is bullet's recipe, on as many positions as it takes samples. Twice the strongest decay can wipe
// out a net whose labels are noisy.
constexpr std::array<FitPoint, 7> kBulletPoints = {{{1e4, 2e6, 4.5, 0.02},
                                                    {4e5, 1.6e7, 4.5, 0.02},
                                                    {2e6, 4e7, 3.5, 0.02},
                                                    {8e6, 1.6e8, 0.22, 0.05},
                                                    {5e7, 3e8, 0.05, 0.1},
                                                    {5e8, 1.2e9, 0.02, 0.3},
                                                    {4e9, 4e9, 0.01, 0.75}}};

// Stockfish's recipes take no result, and gained nothing from a decay. The last is their length.
constexpr std::array<FitPoint, 3> kStockfishPoints = {{{1e5, 6e6}, {1e7, 1.5e8}, {8e9, 8e10}}};

// Straight lines between the logarithms, and level beyond both ends.
double value_at(std::span<const FitPoint> points, double positions, double FitPoint::* value) {
    const auto above = std::ranges::upper_bound(points, positions, {}, &FitPoint::positions);
    if (above == points.begin()) {
        return points.front().*value;
    }
    const FitPoint& below = *(above - 1);
    if (above == points.end()) {
        return below.*value;
    }
    const double share = std::log(positions / below.positions) / std::log(above->positions / below.positions);
    return below.*value * std::pow((*above).*value / below.*value, share);
}

}  // namespace

train::DataFit fit_to_data(const Shape& shape, double positions) {
    constexpr double kCooldownShare = 0.25;
    // Further layers learn more slowly.
    constexpr double kDeepNetFactor = 3;
    if (shape.training.recipe != Recipe::bullet) {
        return {.samples = value_at(kStockfishPoints, positions, &FitPoint::samples),
                .cooldown_share = kCooldownShare};
    }
    const auto at = [&](double FitPoint::* value) { return value_at(kBulletPoints, positions, value); };
    return {.samples = at(&FitPoint::samples) * (shape.head.layers.size() > 1 ? kDeepNetFactor : 1),
            .cooldown_share = kCooldownShare,
            .weight_decay = at(&FitPoint::weight_decay),
            .flags = {{"lambda", fmt::format("{:.2f}", 1 - at(&FitPoint::result_weight))}}};
}

}  // namespace plyline::nnue
