#include "rating/game_sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/collect.h"
#include "rating/model.h"

namespace plyline::rating {
namespace {

// Sums of squares of the sum and the difference of White's two surprises in a pair. The difference is one
// player's surprise over the whole pair.
struct PairSpread {
    double of_sum = 0;
    double of_difference = 0;

    double correlation() const {
        const double total = of_sum + of_difference;
        return total > 0 ? (of_sum - of_difference) / total : 0;
    }
};

PairSpread measure_spread(const OpeningPairs& pairs, double first_score, double second_score) {
    PairSpread spread;
    for (int first = 0; first < 3; ++first) {
        for (int second = 0; second < 3; ++second) {
            const double sum = (first + second) / 2.0 - (first_score + second_score);
            const double difference = (first - second) / 2.0 - (first_score - second_score);
            spread.of_sum += pairs.counts[first][second] * sum * sum;
            spread.of_difference += pairs.counts[first][second] * difference * difference;
        }
    }
    return spread;
}

// Of White's scores in two games decided by one random number. A score is the mean of two indicators.
double coupled_covariance(const Chances& first, const Chances& second) {
    double covariance = 0;
    for (const double one : {first.win, 1 - first.loss}) {
        for (const double other : {second.win, 1 - second.loss}) {
            covariance += (std::min(one, other) - one * other) / 4;
        }
    }
    return covariance;
}

double share_to_couple(const Chances& first, Chances second, double correlation) {
    constexpr double kMostShare = 0.98;  // However alike the pairs were, a rating keeps some error.
    if (correlation < 0) {
        std::swap(second.win, second.loss);
    }
    const double wanted = std::abs(correlation) *
                          std::sqrt(coupled_covariance(first, first) * coupled_covariance(second, second));
    const double most = coupled_covariance(first, second);
    return wanted < kMostShare * most ? wanted / most : kMostShare;
}

uint32_t chance_threshold(double chance) {
    return static_cast<uint32_t>(std::min(chance * 0x1p32, 0x1p32 - 1));
}

}  // namespace

GameSampler::GameSampler(const Problem& problem, std::span<const OpeningPairs> opening_pairs,
                         const Estimate& estimate) {
    const DrawModel model(estimate.draw_rate);
    for (const Pairing& pairing : problem.pairings) {
        const Chances chances = model.chances(expected_score(estimate.white_lead(pairing)));
        thresholds_.push_back({chance_threshold(chances.win), chance_threshold(chances.win + chances.draw),
                               static_cast<uint32_t>(pairing.games())});
    }
    couple(problem, opening_pairs, estimate);
}

void GameSampler::couple(const Problem& problem, std::span<const OpeningPairs> opening_pairs,
                         const Estimate& estimate) {
    constexpr double kLeastFreePairs = 20;
    constexpr double kPairsOfPoolWeight = 100;  // Two players' own correlation counts for half at this many.
    const auto score_in = [&](uint32_t pairing) {
        return expected_score(estimate.white_lead(problem.pairings[pairing]));
    };
    const double games = sum_of(problem.pairings, &Pairing::games);
    double pair_count = 0;
    PairSpread pool;
    std::vector<PairSpread> spreads;
    for (const OpeningPairs& pairs : opening_pairs) {
        spreads.push_back(measure_spread(pairs, score_in(pairs.first), score_in(pairs.second)));
        pool.of_sum += spreads.back().of_sum;
        pool.of_difference += spreads.back().of_difference;
        pair_count += pairs.total();
    }
    // Each fitted strength absorbs one pair's worth of the differences, and the advantage one of the sums.
    const double free_pairs = pair_count * (1 - 2 * static_cast<double>(problem.players - 1) / games);
    if (opening_pairs.empty() || free_pairs < kLeastFreePairs) {
        return;
    }
    pool.of_difference /= free_pairs;
    pool.of_sum /= pair_count - 1;
    pairs_used_ = static_cast<uint64_t>(pair_count);
    correlation_ = pool.correlation();

    const DrawModel model(estimate.draw_rate);
    Random rounding(0);
    for (size_t index = 0; index < opening_pairs.size(); ++index) {
        const OpeningPairs& pairs = opening_pairs[index];
        const double correlation =
            PairSpread{spreads[index].of_sum + kPairsOfPoolWeight * pool.of_sum,
                       spreads[index].of_difference + kPairsOfPoolWeight * pool.of_difference}
                .correlation();
        const double share = share_to_couple(model.chances(score_in(pairs.first)),
                                             model.chances(score_in(pairs.second)), correlation);
        const auto coupled = static_cast<uint32_t>(share * pairs.total() + rounding.uniform());
        if (coupled > 0) {
            couplings_.push_back({pairs.first, pairs.second, coupled, correlation < 0 ? UINT32_MAX : 0});
            thresholds_[pairs.first].free_games -= coupled;
            thresholds_[pairs.second].free_games -= coupled;
        }
    }
    std::ranges::sort(couplings_, {}, &Coupling::first);
}

void GameSampler::sample(Random& random, std::span<Pairing> pairings) const {
    const auto is_below = [](uint64_t bits, uint32_t threshold) {
        return static_cast<uint32_t>(static_cast<uint32_t>(bits) < threshold);
    };
    Random source(random.next());
    for (size_t index = 0; index < pairings.size(); ++index) {
        const auto [win, win_or_draw, games] = thresholds_[index];
        // A random number serves two games. With an odd count, half of the first is made a loss and not
        // counted.
        uint64_t spoiler = uint64_t{games % 2} * UINT32_MAX;
        uint32_t wins = 0;
        uint32_t wins_and_draws = 0;
        for (uint32_t left = (games + 1) / 2; left > 0; --left) {
            const uint64_t bits = source.next() | std::exchange(spoiler, 0);
            wins += is_below(bits, win) + is_below(bits >> 32, win);
            wins_and_draws += is_below(bits, win_or_draw) + is_below(bits >> 32, win_or_draw);
        }
        pairings[index].wins = wins;
        pairings[index].draws = wins_and_draws - wins;
        pairings[index].losses = games - wins_and_draws;
    }
    for (const Coupling& coupling : couplings_) {
        for (uint32_t pair = 0; pair < coupling.pairs; ++pair) {
            const uint64_t bits = source.next();
            for (const auto& [index, flip] :
                 {std::pair(coupling.first, 0U), {coupling.second, coupling.flip}}) {
                Pairing& pairing = pairings[index];
                const uint32_t half_points = is_below(bits ^ flip, thresholds_[index].win) +
                                             is_below(bits ^ flip, thresholds_[index].win_or_draw);
                pairing.add_game(static_cast<int>(half_points));
            }
        }
    }
}

}  // namespace plyline::rating
