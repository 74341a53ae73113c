#include "tune/tune_state.h"

#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"

namespace plyline::tune {
namespace {

// Keeps these draws apart from those of the openings, which have the same seed.
constexpr uint64_t kPerturbationDraw = 0x5350'5341;

void check_is_same_tune(const TuneSettings& old, const TuneSettings& next) {
    const auto starts_alike = [](const Parameter& one, const Parameter& other) {
        return one.name == other.name && one.is_integer == other.is_integer && one.start == other.start;
    };
    if (!std::ranges::equal(old.parameters, next.parameters, starts_alike)) {
        throw UsageError("its tune began with other parameters or values; name another --run");
    }
    if (old.schedule.pairs_per != next.schedule.pairs_per || old.seed != next.seed) {
        throw UsageError(
            "its tune began with --pairs-per {} and -srand {}; keep those, or name another --run",
            old.schedule.pairs_per, old.seed);
    }
}

std::vector<std::string> changed_names(const TuneSettings& old, const TuneSettings& next) {
    std::vector<std::string> names;
    const auto note = [&names](bool differs, std::string_view name) {
        if (differs) {
            names.emplace_back(name);
        }
    };
    note(old.parameters != next.parameters, "a parameter's min, max, c_end or r_end");
    note(old.schedule.iterations != next.schedule.iterations, "--iterations");
    note(old.schedule.alpha != next.schedule.alpha, "--alpha");
    note(old.schedule.gamma != next.schedule.gamma, "--gamma");
    note(old.schedule.a_ratio != next.schedule.a_ratio, "--a-ratio");
    for (const auto& [name, fingerprint] : next.conditions) {
        note(!old.conditions.contains(name) || old.conditions.at(name) != fingerprint, name);
    }
    return names;
}

}  // namespace

GameCounts& GameCounts::operator+=(const GameCounts& other) {
    wins += other.wins;
    draws += other.draws;
    losses += other.losses;
    time_forfeits += other.time_forfeits;
    breakdowns += other.breakdowns;
    return *this;
}

TuneState TuneState::at_start(TuneSettings settings) {
    TuneState state = {.settings = std::move(settings)};
    state.values = map_to_vector(state.settings.parameters, &Parameter::start);
    return state;
}

double TuneState::share_done() const {
    return static_cast<double>(iterations_done()) / static_cast<double>(settings.schedule.iterations);
}

std::optional<double> TuneState::seconds_left() const {
    return iterations_done() == 0 ? std::nullopt : std::optional(seconds / share_done() - seconds);
}

uint64_t TuneState::begin_iteration() {
    open[begun] = {.centre = values};
    return begun++;
}

std::vector<uint64_t> TuneState::missing_pairs(uint64_t iteration) const {
    std::vector<uint64_t> pairs;
    const uint64_t first = iteration * settings.schedule.pairs_per;
    for (uint64_t pair = first; pair < first + settings.schedule.pairs_per; ++pair) {
        if (!open.at(iteration).finished.contains(pair)) {
            pairs.push_back(pair);
        }
    }
    return pairs;
}

std::vector<Perturbation> TuneState::perturbations(uint64_t iteration) const {
    const std::vector<double>& centre = open.at(iteration).centre;
    Random random(random_key(settings.seed, kPerturbationDraw, iteration));
    std::vector<Perturbation> all;
    for (size_t index = 0; index < centre.size(); ++index) {
        const int sign = random.below(2) == 0 ? 1 : -1;
        all.push_back(perturb(settings.parameters[index], centre[index], settings.schedule, iteration + 1,
                              sign, random.uniform()));
    }
    return all;
}

bool TuneState::add_pair(uint64_t pair, const GameCounts& games) {
    const uint64_t number = pair / settings.schedule.pairs_per;
    OpenIteration& iteration = open.at(number);
    counts += games;
    iteration.finished.insert(pair);
    iteration.lead += static_cast<int64_t>(games.wins) - static_cast<int64_t>(games.losses);
    if (iteration.finished.size() < settings.schedule.pairs_per) {
        return false;
    }
    const std::vector<Perturbation> played = perturbations(number);
    for (size_t index = 0; index < values.size(); ++index) {
        const Parameter& parameter = settings.parameters[index];
        const double moved = values[index] + played[index].step * static_cast<double>(iteration.lead);
        values[index] = std::clamp(moved, parameter.min, parameter.max);
    }
    open.erase(number);
    return true;
}

std::vector<std::string> TuneState::change_to(TuneSettings next) {
    check_is_same_tune(settings, next);
    std::vector<std::string> changes = changed_names(settings, next);
    if (changes.empty()) {
        return changes;
    }
    if (next.schedule.iterations < begun || next.schedule.iterations == iterations_done()) {
        throw UsageError(
            "its tune has reached iteration {}, too late to change {}; give more --iterations, or "
            "name another --run",
            format_count(begun), fmt::join(changes, "; "));
    }
    settings = std::move(next);
    for (size_t index = 0; index < values.size(); ++index) {
        const Parameter& parameter = settings.parameters[index];
        values[index] = std::clamp(values[index], parameter.min, parameter.max);
    }
    // All the pairs of an iteration are played alike, so the open ones start again.
    for (auto& [number, iteration] : open) {
        iteration = {.centre = values};
    }
    return changes;
}

bool Paths::offer(uint64_t iterations_done, const std::vector<double>& values) {
    const uint64_t stride = std::bit_ceil(iterations_done / kMostPoints + 1);
    if (iterations_done % stride != 0) {
        return false;
    }
    points[iterations_done] = values;
    std::erase_if(points, [stride](const auto& point) { return point.first % stride != 0; });
    return true;
}

}  // namespace plyline::tune
