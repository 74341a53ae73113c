#include "data/position_filter.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

#include "chess/material.h"
#include "core/random.h"

namespace plyline::data {
namespace {

struct Material {
    int pawns = 0;      // Of both sides together.
    int imbalance = 0;  // White's less Black's, in Stockfish's units.
};

Material material_of(const PackedBoard& board) {
    constexpr std::array<int, 12> kForWhite = {208,  -208,  781,  -781,  825, -825,
                                               1276, -1276, 2538, -2538, 0,   0};
    Material material;
    for (int place = 0; place < board.size(); ++place) {
        const unsigned piece = board.piece_bytes()[place / 2] >> (place % 2 * 4) & 15;
        material.pawns += chess::kWorthInPawns[piece / 2];
        material.imbalance += kForWhite[piece];
    }
    return material;
}

// How far the score lies from any that would suit the result.
int score_error(const Sample& sample) {
    return sample.result == 0 ? std::abs(sample.score) : -sample.result * sample.score;
}

}  // namespace

PositionFilter::PositionFilter(const FilterSettings& settings, int early_ply_with_one_label)
    : settings_(settings),
      unwanted_flags_(static_cast<uint8_t>((settings.skips_captures ? Sample::kLandsOnEnemy : 0) |
                                           (settings.skips_promotions ? Sample::kPromotionOrEnPassant : 0) |
                                           (settings.skips_castling ? Sample::kCastling : 0))),
      early_plies_{settings.early_ply, early_ply_with_one_label, early_ply_with_one_label},
      max_score_(settings.max_score.value_or(std::numeric_limits<int>::max())),
      has_rare_models_(settings.least_imbalance > 0 || settings.max_score_error || settings.material_model),
      has_models_(has_rare_models_ || settings.skips_by_wld || settings.ply_curve.end > 0) {
    rates_.fill(1);
    set_thresholds();
}

void PositionFilter::fit_piece_counts(const ByPieceCount& frequencies) {
    if (settings_.evens_piece_counts) {
        rates_ = piece_count_rates(frequencies, settings_.piece_curve);
        set_thresholds();
    }
}

void PositionFilter::set_thresholds() {
    for (size_t pieces = 0; pieces < rates_.size(); ++pieces) {
        thresholds_[pieces] = static_cast<uint64_t>(
            0x1p32 * rates_[pieces] * fixed_piece_count_chance(pieces) / (settings_.random_skipping + 1));
    }
    is_random_ = std::ranges::min(thresholds_) < uint64_t{1} << 32;
}

double PositionFilter::fixed_piece_count_chance(size_t pieces) const {
    return std::cmp_less(pieces, settings_.min_pieces) ? 0 : 1 - settings_.piece_count_drops[pieces];
}

double PositionFilter::modelled_chance(const Sample& sample) const {
    double chance = settings_.skips_by_wld && sample.labels() == LabelSet::both
                        ? result_probability(sample.score, sample.ply, sample.result)
                        : 1;
    if (std::cmp_less(sample.ply, settings_.ply_curve.end)) {
        chance *= ply_chance(settings_.ply_curve, sample.ply);
    }
    return has_rare_models_ ? chance * rarely_modelled_chance(sample) : chance;
}

double PositionFilter::rarely_modelled_chance(const Sample& sample) const {
    const Material material = material_of(sample.board);
    if (std::abs(material.imbalance) < settings_.least_imbalance) {
        return 0;
    }
    if (sample.labels() != LabelSet::both) {
        return 1;
    }
    if (settings_.max_score_error && score_error(sample) > *settings_.max_score_error) {
        return 0;
    }
    return settings_.material_model
               ? result_probability(*settings_.material_model, sample.score, material.pawns, sample.result)
               : 1;
}

// One sum rather than several branches, which the processor could not predict.
bool PositionFilter::passes_fixed_tests(const Sample& sample) const {
    const int failures = static_cast<int>(sample.score == kNoScore) +
                         static_cast<int>(std::cmp_less_equal(
                             sample.ply, early_plies_[static_cast<size_t>(sample.labels())])) +
                         static_cast<int>(std::abs(sample.score) > max_score_) +
                         (sample.flags & unwanted_flags_);
    return failures == 0;
}

double PositionFilter::chance(const Sample& sample) const {
    if (!passes_fixed_tests(sample) || (settings_.skips_checks && sample.in_check())) {
        return 0;
    }
    return modelled_chance(sample) * fixed_piece_count_chance(sample.board.size()) /
           (settings_.random_skipping + 1);
}

// One random number serves all the filters of chance. The cheap tests come first and see every sample; the
// costly ones see only the few that are left. Each has a loop of its own without a branch, in which the
// processor works on several samples at once.
std::span<Sample> PositionFilter::apply(std::span<Sample> run, uint64_t key, uint64_t first) const {
    const auto luck_of = [&](size_t index) { return scramble(key + (first + index) * kGoldenStep) >> 32; };
    std::array<uint16_t, kRunSamples> room;
    std::span<uint16_t> candidates = std::span(room).first(run.size());
    std::iota(candidates.begin(), candidates.end(), uint16_t{0});
    const auto keep_if = [&](const auto& passes) {
        size_t count = 0;
        for (size_t place = 0; place < candidates.size(); ++place) {
            const uint16_t index = candidates[count] = candidates[place];
            count += static_cast<size_t>(passes(index, place));
        }
        candidates = candidates.first(count);
    };

    if (is_random_) {
        keep_if([&](size_t index, size_t /*place*/) {
            return luck_of(index) < thresholds_[run[index].board.size()];
        });
    }
    keep_if([&](size_t index, size_t /*place*/) { return passes_fixed_tests(run[index]); });
    if (has_models_) {
        // Apart from the test, whose stores would wait for them.
        std::array<double, kRunSamples> chances;
        std::ranges::transform(candidates, chances.begin(),
                               [&](size_t index) { return modelled_chance(run[index]); });
        keep_if([&](size_t index, size_t place) {
            return !(static_cast<double>(luck_of(index)) >=
                     static_cast<double>(thresholds_[run[index].board.size()]) * chances[place]);
        });
    }
    if (settings_.skips_checks) {
        keep_if([&](size_t index, size_t /*place*/) { return !run[index].in_check(); });
    }
    if (candidates.size() < run.size()) {
        std::ranges::transform(candidates, run.begin(), [&](size_t index) { return run[index]; });
    }
    return run.first(candidates.size());
}

FiltersByDetail::FiltersByDetail(const FilterRecipe& recipe)
    : filters_{PositionFilter(recipe.possible_for(Detail::boards)),
               PositionFilter(recipe.possible_for(Detail::plies)),
               PositionFilter(recipe.possible_for(Detail::moves), recipe.without_games.early_ply)} {}

void FiltersByDetail::fit_piece_counts(const ByPieceCount& frequencies) {
    for (PositionFilter& filter : filters_) {
        filter.fit_piece_counts(frequencies);
    }
}

void PlaceholderZeros::mark(std::span<Sample> run) {
    constexpr int kLargeScore = 100;
    if (!is_on_) {
        return;
    }
    for (Sample& sample : run) {
        const int doubts = static_cast<int>(sample.score != 0) + static_cast<int>(sample.result == 0) +
                           static_cast<int>(sample.labels() != LabelSet::both) +
                           static_cast<int>(std::cmp_less_equal(sample.ply, last_ply_)) +
                           static_cast<int>(std::abs(last_score_) <= kLargeScore);
        sample.score = doubts == 0 ? kNoScore : sample.score;
        last_score_ = sample.score == kNoScore ? last_score_ : sample.score;
        last_ply_ = sample.ply;
    }
}

}  // namespace plyline::data
