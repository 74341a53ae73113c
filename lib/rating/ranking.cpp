#include "rating/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/collect.h"
#include "core/error.h"
#include "core/text.h"
#include "rating/group_report.h"
#include "rating/model.h"
#include "rating/solver.h"

namespace plyline::rating {
namespace {

// The games between players without a bound. The others stay in it, each an island with no games.
struct Core {
    Problem problem;
    std::vector<OpeningPairs> opening_pairs;
};

Core without_bounded(const Results& results, const Assumptions& assumptions, const PoolShape& shape) {
    Core core{{results.names.size(), {}, assumptions}};
    std::vector<std::optional<uint32_t>> new_index;
    for (const Pairing& pairing : results.pairings) {
        new_index.emplace_back();
        if (shape.bounds[pairing.white] == Bound::none && shape.bounds[pairing.black] == Bound::none) {
            new_index.back() = static_cast<uint32_t>(core.problem.pairings.size());
            core.problem.pairings.push_back(pairing);
        }
    }
    for (const OpeningPairs& pairs : results.opening_pairs) {
        if (new_index[pairs.first]) {
            core.opening_pairs.push_back({*new_index[pairs.first], *new_index[pairs.second], pairs.counts});
        }
    }
    return core;
}

double mean_strength(const Estimate& estimate, const std::vector<Player>& players) {
    const double sum = sum_of(players, [&](Player player) { return estimate.strengths[player]; });
    return sum / static_cast<double>(players.size());
}

template <typename Value>
double deviation_of(const std::vector<Estimate>& refits, const Value& value) {
    const auto count = static_cast<double>(refits.size());
    const double mean = sum_of(refits, [&](const Estimate& refit) { return value(refit) / count; });
    return std::sqrt(sum_of(refits, [&](const Estimate& refit) {
        return (value(refit) - mean) * (value(refit) - mean) / count;
    }));
}

class Ranker {
public:
    Ranker(const Results& results, const RankingSettings& settings, PoolShape shape, Log& log)
        : settings_(settings),
          shape_(std::move(shape)),
          core_(without_bounded(results, settings.assumptions, shape_)),
          log_(log) {
        const Groups islands = find_islands(core_.problem);
        free_islands_ = islands.members();
        if (const std::vector<Player> anchored = settings.assumptions.anchored_players(); !anchored.empty()) {
            free_islands_.erase(free_islands_.begin() + islands.of_player[anchored.front()]);
        }
        for (Player player = 0; player < results.names.size(); ++player) {
            if (shape_.bounds[player] == Bound::none) {
                fitted_.push_back(player);
            }
        }
    }

    Ranking rank() {
        fit();
        if (settings_.simulations.count > 0) {
            check_draw_rate();
        }
        Ranking ranking{.bounds = shape_.bounds,
                        .advantage = estimate_.advantage * settings_.points_per_logit,
                        .draw_rate = estimate_.draw_rate};
        const double shift = settings_.anchor ? settings_.average - points(*settings_.anchor) : 0;
        for (Player player = 0; player < core_.problem.players; ++player) {
            ranking.ratings.push_back(player == settings_.anchor ? settings_.average
                                                                 : points(player) + shift);
        }
        if (settings_.simulations.count > 0) {
            add_errors(ranking);
        }
        return ranking;
    }

private:
    double points(Player player) const { return estimate_.strengths[player] * settings_.points_per_logit; }

    void centre_free_islands(Estimate& estimate) const {
        for (const std::vector<Player>& island : free_islands_) {
            const double shift =
                settings_.average / settings_.points_per_logit - mean_strength(estimate, island);
            for (const Player player : island) {
                estimate.strengths[player] += shift;
            }
        }
    }

    void fit() {
        constexpr double kTolerance = 1e-8;
        Problem softened = core_.problem;
        soften_one_way_links(softened, find_groups(softened), 1);
        if (softened.assumptions.advantage.is_fitted && !can_fit_advantage(softened)) {
            log_.warn("these games cannot tell the white advantage, so it is not fitted");
            softened.assumptions.advantage.is_fitted = false;
            core_.problem.assumptions.advantage.is_fitted = false;
        }
        estimate_ = Solver::first_guess(softened);
        if (!Solver(softened).fit(softened, estimate_, kTolerance)) {
            log_.warn("the fit did not settle; do the anchors contradict the games?");
        }
        centre_free_islands(estimate_);
        // As in Ordo, an opponent who is not placed yet counts as average.
        const double average = mean_strength(estimate_, fitted_);
        for (const BoundedPlayer& bounded : shape_.bounded) {
            estimate_.strengths[bounded.player] = average;
        }
        for (const BoundedPlayer& bounded : shape_.bounded) {
            estimate_.strengths[bounded.player] = strength_for_chance(bounded, estimate_, 0.5);
        }
    }

    // A bound moves with the opponents that it rests on. Its own error is the distance to the strength at
    // which the record would be as unlikely as one tail of the confidence interval.
    void place_bounded(std::vector<Estimate>& refits, double deviations_per_error) const {
        for (const BoundedPlayer& bounded : shape_.bounded) {
            for (Estimate& refit : refits) {
                refit.strengths[bounded.player] = estimate_.strengths[bounded.player];
            }
        }
        for (const BoundedPlayer& bounded : shape_.bounded) {
            const double edge = strength_for_chance(bounded, estimate_, (1 - settings_.confidence) / 2);
            const double deviation = (edge - estimate_.strengths[bounded.player]) / deviations_per_error;
            Random random(random_key(settings_.simulations.seed, bounded.player, 0));
            for (Estimate& refit : refits) {
                double games = 0;
                double drift = 0;
                for (const Pairing& pairing : bounded.record) {
                    const Player opponent = bounded.opponent(pairing);
                    drift += pairing.games() * (refit.strengths[opponent] - estimate_.strengths[opponent]);
                    games += pairing.games();
                }
                refit.strengths[bounded.player] += drift / games + deviation * random.normal();
            }
        }
    }

    double origin_of_errors(const Estimate& refit) const {
        if (settings_.has_pool_relative_errors) {
            return mean_strength(refit, fitted_);
        }
        return settings_.anchor ? refit.strengths[*settings_.anchor] : 0;
    }

    // The simulations believe the draw rate that they are given, and the errors are only as right as that is.
    void check_draw_rate() {
        constexpr double kLeastGames = 100;
        constexpr double kWorstRatio = 1.15;
        const DrawModel model(estimate_.draw_rate);
        double games = 0;
        double real_variance = 0;
        double assumed_variance = 0;
        for (const Pairing& pairing : core_.problem.pairings) {
            const double score = expected_score(estimate_.white_lead(pairing));
            games += pairing.games();
            real_variance += pairing.games() * score * (1 - score) - pairing.draws / 4;
            assumed_variance += pairing.games() * model.chances(score).draw * model.root(score) / 4;
        }
        if (settings_.assumptions.draw_rate.is_fitted || games < kLeastGames || real_variance <= 0) {
            return;
        }
        const double ratio = std::sqrt(assumed_variance / real_variance);
        if (std::max(ratio, 1 / ratio) <= kWorstRatio) {
            return;
        }
        if (settings_.is_draw_rate_given) {
            log_.warn("the errors assume {:.0f}% draws and are about {:.2f} times what these games show",
                      100 * estimate_.draw_rate, ratio);
            return;
        }
        core_.problem.assumptions.draw_rate.is_fitted = true;
        fit();
    }

    void add_errors(Ranking& ranking) const {
        const GameSampler sampler(core_.problem, core_.opening_pairs, estimate_);
        std::vector<Estimate> refits =
            simulate(core_.problem, estimate_, sampler, settings_.simulations, log_);
        ranking.opening_pairs = sampler.pairs_used();
        ranking.pair_correlation = sampler.correlation();
        ranking.deviations_per_error = deviations_holding(settings_.confidence);
        ranking.advantage_deviation =
            settings_.points_per_logit *
            deviation_of(refits, [](const Estimate& refit) { return refit.advantage; });
        ranking.draw_rate_deviation =
            deviation_of(refits, [](const Estimate& refit) { return refit.draw_rate; });
        for (Estimate& refit : refits) {
            centre_free_islands(refit);
        }
        place_bounded(refits, ranking.deviations_per_error);

        ranking.departures.resize(core_.problem.players);
        const double fitted_origin = origin_of_errors(estimate_);
        for (const Estimate& refit : refits) {
            const double origin = origin_of_errors(refit) - fitted_origin;
            for (Player player = 0; player < core_.problem.players; ++player) {
                const double departure = refit.strengths[player] - estimate_.strengths[player] - origin;
                ranking.departures[player].push_back(
                    static_cast<float>(departure * settings_.points_per_logit));
            }
        }
        const auto count = static_cast<double>(refits.size());
        for (std::vector<float>& departures : ranking.departures) {
            const auto mean =
                static_cast<float>(std::accumulate(departures.begin(), departures.end(), 0.0) / count);
            double squares = 0;
            for (float& departure : departures) {
                departure -= mean;
                squares += departure * departure;
            }
            ranking.errors.push_back(ranking.deviations_per_error * std::sqrt(squares / count));
        }
    }

    const RankingSettings& settings_;
    PoolShape shape_;
    Core core_;
    Log& log_;
    std::vector<std::vector<Player>> free_islands_;  // Those without an anchor.
    std::vector<Player> fitted_;
    Estimate estimate_;
};

void warn_of_bounds(const Results& results, const PoolShape& shape, Log& log) {
    constexpr size_t kMostNamed = 10;
    for (const BoundedPlayer& bounded :
         std::span(shape.bounded).first(std::min(kMostNamed, shape.bounded.size()))) {
        const bool is_floor = bounded.bound == Bound::floor;
        log.warn("{} {} every game against the rated players, so its rating is only a {}",
                 quote(results.names[bounded.player]), is_floor ? "won" : "lost",
                 is_floor ? "floor, marked >" : "ceiling, marked <");
    }
    if (shape.bounded.size() > kMostNamed) {
        log.warn("{} more ratings are only floors or ceilings", shape.bounded.size() - kMostNamed);
    }
}

}  // namespace

std::optional<double> Ranking::error(Player player) const {
    constexpr double kRoundingNoise = 1e-6;
    return has_errors() && errors[player] > kRoundingNoise ? std::optional(errors[player]) : std::nullopt;
}

double Ranking::deviation_between(Player one, Player other) const {
    double squares = 0;
    for (size_t run = 0; run < departures[one].size(); ++run) {
        const double difference = departures[one][run] - departures[other][run];
        squares += difference * difference;
    }
    return std::sqrt(squares / static_cast<double>(departures[one].size()));
}

double Ranking::superiority(Player one, Player other) const {
    constexpr double kLeastDeviation = 1e-6;  // Two fixed anchors have none.
    const double deviation = std::max(deviation_between(one, other), kLeastDeviation);
    return 100 * normal_share_below((ratings[one] - ratings[other]) / deviation);
}

Ranking rank_players(const Results& results, const RankingSettings& settings, Log& log) {
    const Problem whole{results.names.size(), results.pairings, settings.assumptions};
    PoolShape shape = find_pool_shape(whole, settings.anchor);
    if (!shape.is_joined) {
        const std::string groups = summarise_groups(whole, results.names);
        if (!settings.is_forced) {
            throw Error("{}; -g FILE lists the groups, and -G rates them anyway", groups);
        }
        log.warn("{}; ratings from different groups cannot be compared", groups);
    }
    warn_of_bounds(results, shape, log);
    return Ranker(results, settings, std::move(shape), log).rank();
}

}  // namespace plyline::rating
