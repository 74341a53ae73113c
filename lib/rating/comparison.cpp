#include "rating/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/error.h"
#include "rating/normal_name.h"

namespace plyline::rating {
namespace {

std::vector<ComparedSetting> gather_settings(std::span<const ListedRun> runs, const Standings& standings) {
    const Ranking& ranking = standings.ranking;
    std::map<std::string, const Standing*> rows;
    for (const Standing* row : standings.shown()) {
        rows[normal_name(standings.name(*row))] = row;
    }
    std::vector<ComparedSetting> settings;
    std::map<std::string, size_t> places;
    for (const ListedRun& listed : runs) {
        const auto [place, is_new] = places.emplace(listed.setting, settings.size());
        if (is_new) {
            settings.push_back({listed.setting});
        }
        ComparedRun run = {listed};
        if (const auto row = rows.find(listed.player); row != rows.end()) {
            const Player player = row->second->player;
            run.result = {ranking.ratings[player], ranking.errors[player] / ranking.deviations_per_error,
                          ranking.bounds[player]};
            run.games = row->second->record.games();
        }
        settings[place->second].runs.push_back(run);
    }
    return settings;
}

void sum_up_runs(ComparedSetting& setting) {
    std::vector<RunRating> results;
    for (const ComparedRun& run : setting.runs) {
        if (run.result) {
            results.push_back(*run.result);
            setting.games += run.games;
        }
    }
    setting.rated_runs = results.size();
    if (!results.empty()) {
        setting.sample.emplace(results);
    }
}

// The samples may depend on the seed, so each run needs only one of the best setting's to be like it.
std::optional<double> loss_measured_as(const ComparedSetting& best, const ComparedSetting& setting) {
    double sum = 0;
    for (const ComparedRun& run : setting.runs) {
        const std::optional<ValidationLoss>& own = run.listed.validation;
        const auto is_alike = [&](const ComparedRun& other) {
            return other.listed.validation && other.listed.validation->set == own->set;
        };
        if (!run.result) {
            continue;
        }
        if (!own || std::ranges::none_of(best.runs, is_alike)) {
            return std::nullopt;
        }
        sum += own->loss;
    }
    return sum / static_cast<double>(setting.rated_runs);
}

void judge_against(const RunSample& best, const std::optional<RunLuck>& luck, ComparedSetting& setting) {
    const RunSample& own = *setting.sample;
    setting.behind = best.mean() - own.mean();
    setting.verdict = Verdict::cannot_tell;
    if (!luck) {
        return;
    }
    setting.margin = luck->margin(best, own);
    setting.p_value = luck->p_value(best, own);
    if (luck->is_beyond_luck(best, own)) {
        setting.verdict = Verdict::worse;
    } else if (!best.has_bounds() && !own.has_bounds()) {
        setting.verdict = Verdict::within_luck;
    }
}

}  // namespace

Comparison compare_settings(std::span<const ListedRun> runs, const Standings& standings, double confidence) {
    Comparison comparison = {gather_settings(runs, standings), confidence};
    std::vector<ComparedSetting>& settings = comparison.settings;
    std::vector<RunSample> samples;
    for (ComparedSetting& setting : settings) {
        sum_up_runs(setting);
        if (setting.sample) {
            samples.push_back(*setting.sample);
        }
    }
    if (samples.empty()) {
        throw Error("--runs: none of its players has enough rated games");
    }
    std::ranges::stable_sort(settings, std::greater(), [](const ComparedSetting& setting) {
        return setting.sample ? setting.sample->mean() : -HUGE_VAL;
    });
    if (const RunLuck luck(samples, confidence); luck.is_known()) {
        comparison.luck = luck;
    }
    ComparedSetting& best = settings.front();
    best.verdict = Verdict::best;
    for (ComparedSetting& setting : std::span(settings).first(samples.size())) {
        setting.validation_loss = loss_measured_as(best, setting);
        if (comparison.luck) {
            setting.error = comparison.luck->error(*setting.sample);
        }
        if (&setting != &best) {
            judge_against(*best.sample, comparison.luck, setting);
        }
    }
    return comparison;
}

}  // namespace plyline::rating
