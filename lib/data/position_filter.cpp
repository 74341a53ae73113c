#include "data/position_filter.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/random.h"

namespace plyline::data {
namespace {

// Good to 1e-7 for any x that the WLD model gives it. The C library's exp() differs from machine to
// machine in its last bit, and a stream may not.
double repeatable_sigmoid(double x) {
    constexpr int kSquarings = 8;
    const double small = -x / (1 << kSquarings);
    double power = 1 + small * (1 + small * (1.0 / 2 + small * (1.0 / 6 + small * (1.0 / 24))));
    for (int squaring = 0; squaring < kSquarings; ++squaring) {
        power *= power;
    }
    return 1 / (1 + power);
}

}  // namespace

double result_probability(int score, int ply, int result) {
    constexpr double kCentipawnsPerUnit = 100.0 / 208;
    const double stage = std::min(ply, 240) / 64.0;
    const double centipawns = std::clamp(score * kCentipawnsPerUnit, -2000.0, 2000.0);
    const double midpoint =
        ((-3.68389304 * stage + 30.07065921) * stage - 60.52878723) * stage + 149.53378557;
    const double spread =
        1.5 * (((-2.0181857 * stage + 15.85685038) * stage - 29.83452023) * stage + 47.59078827);
    const double win = repeatable_sigmoid((centipawns - midpoint) / spread);
    const double loss = repeatable_sigmoid((-centipawns - midpoint) / spread);
    const std::array<double, 3> by_result = {loss, std::max(0.0, 1 - win - loss), win};
    return by_result[result + 1];
}

ByPieceCount piece_count_rates(const ByPieceCount& frequencies) {
    constexpr double kLeastRate = 0.1;  // Of the count that most exceeds its target.
    ByPieceCount shortfalls;
    for (size_t pieces = 0; pieces < shortfalls.size(); ++pieces) {
        const double from_middle = static_cast<double>(pieces) - 16;
        const double target = 2 - from_middle * from_middle / 256;
        shortfalls[pieces] =
            frequencies[pieces] > 0 ? target / frequencies[pieces] : std::numeric_limits<double>::max();
    }
    const double least = std::ranges::min(shortfalls);
    ByPieceCount rates;
    std::ranges::transform(shortfalls, rates.begin(),
                           [&](double shortfall) { return std::min(1.0, shortfall / least * kLeastRate); });
    return rates;
}

PositionFilter::PositionFilter(const FilterSettings& settings)
    : settings_(settings),
      unwanted_flags_(static_cast<uint8_t>((settings.skips_captures ? Sample::kLandsOnEnemy : 0) |
                                           (settings.skips_special_moves ? Sample::kSpecialMove : 0))),
      max_score_(settings.max_score.value_or(std::numeric_limits<int>::max())) {
    rates_.fill(1);
    set_piece_count_rates(rates_);
}

void PositionFilter::set_piece_count_rates(const ByPieceCount& rates) {
    for (size_t pieces = 0; pieces < rates.size(); ++pieces) {
        rates_[pieces] = settings_.evens_piece_counts ? rates[pieces] : 1;
        thresholds_[pieces] =
            static_cast<uint64_t>(0x1p32 * rates_[pieces] / (settings_.random_skipping + 1));
    }
}

// One sum rather than several branches, which the processor could not predict.
bool PositionFilter::passes_fixed_tests(const Sample& sample) const {
    const int failures = static_cast<int>(sample.score == kNoScore) +
                         static_cast<int>(std::cmp_less_equal(sample.ply, settings_.early_ply)) +
                         static_cast<int>(std::abs(sample.score) > max_score_) +
                         (sample.flags & unwanted_flags_);
    return failures == 0;
}

double PositionFilter::chance(const Sample& sample) const {
    if (!passes_fixed_tests(sample) || (settings_.skips_checks && sample.in_check())) {
        return 0;
    }
    const double by_result =
        settings_.skips_by_wld ? result_probability(sample.score, sample.ply, sample.result) : 1;
    return by_result / (settings_.random_skipping + 1);
}

// One random number serves all the filters of chance. The cheap tests come first and see every sample; the
// costly ones see only the few that are left.
std::span<Sample> PositionFilter::apply(std::span<Sample> run, uint64_t key, uint64_t first) const {
    const bool is_random =
        settings_.random_skipping > 0 || settings_.evens_piece_counts || settings_.skips_by_wld;
    const auto luck_of = [&](size_t index) { return scramble(key + (first + index) * kGoldenStep) >> 32; };

    std::array<uint16_t, kRunSamples> candidates;
    size_t count = 0;
    for (size_t index = 0; index < run.size(); ++index) {
        const bool is_lucky = !is_random || luck_of(index) < thresholds_[run[index].board.size()];
        candidates[count] = static_cast<uint16_t>(index);
        count += static_cast<size_t>(is_lucky) & static_cast<size_t>(passes_fixed_tests(run[index]));
    }
    if (count == run.size() && !settings_.skips_by_wld && !settings_.skips_checks) {
        return run;
    }

    size_t kept = 0;
    for (const size_t index : std::span(candidates).first(count)) {
        const Sample sample = run[index];
        if (settings_.skips_by_wld && static_cast<double>(luck_of(index)) >=
                                          static_cast<double>(thresholds_[sample.board.size()]) *
                                              result_probability(sample.score, sample.ply, sample.result)) {
            continue;
        }
        run[kept] = sample;
        kept += settings_.skips_checks && sample.in_check() ? 0 : 1;
    }
    return run.first(kept);
}

}  // namespace plyline::data
