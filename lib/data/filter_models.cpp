#include "data/filter_models.h"

#include <algorithm>
#include <limits>

namespace plyline::data {
namespace {

// Good to 1e-7. The C library's exp() differs from machine to machine in its last bit, and a stream may not.
double repeatable_sigmoid(double x) {
    constexpr int kSquarings = 8;
    constexpr double kSaturated = 64;
    const double small = -std::clamp(x, -kSaturated, kSaturated) / (1 << kSquarings);
    double power = 1 + small * (1 + small * (1.0 / 2 + small * (1.0 / 6 + small * (1.0 / 24))));
    for (int squaring = 0; squaring < kSquarings; ++squaring) {
        power *= power;
    }
    return 1 / (1 + power);
}

double cubic_at(const std::array<double, 4>& coefficients, double x) {
    return ((coefficients[0] * x + coefficients[1]) * x + coefficients[2]) * x + coefficients[3];
}

double logistic_result_probability(double score, double midpoint, double spread, int result) {
    const double win = repeatable_sigmoid((score - midpoint) / spread);
    const double loss = repeatable_sigmoid((-score - midpoint) / spread);
    const std::array<double, 3> by_result = {loss, std::max(0.0, 1 - win - loss), win};
    return by_result[result + 1];
}

// Cubic Hermite pieces, whose slope at a point is that of the line through its neighbours.
double piece_curve_at(const PieceCurve& curve, size_t pieces) {
    constexpr size_t kPiecesApart = 8;
    const auto slope_at = [&](size_t point) {
        const size_t before = std::max<size_t>(point, 1) - 1;
        const size_t after = std::min(point + 1, curve.size() - 1);
        return (curve[after] - curve[before]) / static_cast<double>(after - before);
    };
    const size_t left = std::min(pieces / kPiecesApart, curve.size() - 2);
    const double along = static_cast<double>(pieces - left * kPiecesApart) / kPiecesApart;
    const double rise = curve[left + 1] - curve[left];
    const double first = slope_at(left);
    const double second = slope_at(left + 1);
    return std::max(
        0.0, cubic_at({first + second - 2 * rise, 3 * rise - 2 * first - second, first, curve[left]}, along));
}

double wanted_frequency(const std::optional<PieceCurve>& curve, size_t pieces) {
    const double from_middle = static_cast<double>(pieces) - 16;
    return curve ? piece_curve_at(*curve, pieces) : 2 - from_middle * from_middle / 256;
}

}  // namespace

double result_probability(int score, int ply, int result) {
    constexpr double kCentipawnsPerUnit = 100.0 / 208;
    const double stage = std::min(ply, 240) / 64.0;
    return logistic_result_probability(
        std::clamp(score * kCentipawnsPerUnit, -2000.0, 2000.0),
        cubic_at({-3.68389304, 30.07065921, -60.52878723, 149.53378557}, stage),
        1.5 * cubic_at({-2.0181857, 15.85685038, -29.83452023, 47.59078827}, stage), result);
}

double result_probability(const MaterialModel& model, int score, int material, int result) {
    constexpr double kLeastSpread = 1e-9;
    const double stage =
        std::clamp<double>(material, model.least_material, model.most_material) / model.material_unit;
    return logistic_result_probability(
        score, cubic_at(model.midpoint, stage),
        std::max(kLeastSpread, model.spread_factor * cubic_at(model.spread, stage)), result);
}

double ply_chance(const PlyCurve& curve, int ply) {
    const auto next = static_cast<size_t>(std::ranges::lower_bound(curve.plies, ply) - curve.plies.begin());
    if (next == 0) {
        return curve.chances.front();
    }
    const bool is_last = next == curve.plies.size();
    const double width = (is_last ? curve.end : curve.plies[next]) - curve.plies[next - 1];
    const double rise = (is_last ? 1 : curve.chances[next]) - curve.chances[next - 1];
    return curve.chances[next - 1] + rise * (ply - curve.plies[next - 1]) / width;
}

ByPieceCount piece_count_rates(const ByPieceCount& frequencies, const std::optional<PieceCurve>& curve) {
    constexpr double kEndless = std::numeric_limits<double>::max();
    const double least_rate = curve ? 0.025 : 0.1;  // Of the count that most exceeds its target.
    ByPieceCount shortfalls = {};
    double least = kEndless;
    for (size_t pieces = 0; pieces < shortfalls.size(); ++pieces) {
        if (const double target = wanted_frequency(curve, pieces); target > 0) {
            shortfalls[pieces] = frequencies[pieces] > 0 ? target / frequencies[pieces] : kEndless;
            least = std::min(least, shortfalls[pieces]);
        }
    }
    ByPieceCount rates;
    std::ranges::transform(shortfalls, rates.begin(),
                           [&](double shortfall) { return std::min(1.0, shortfall / least * least_rate); });
    return rates;
}

}  // namespace plyline::data
