#include "tune/tuner.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/signals.h"
#include "core/text.h"
#include "tune/result_text.h"

namespace plyline::tune {
namespace {

// Very short games would otherwise wait for the disk.
constexpr double kSecondsBetweenSaves = 1;
constexpr uint64_t kFewestBreakdowns = 10;
constexpr uint64_t kGamesBeforeDoubt = 400;

Schedule schedule_over(const Schedule& base, const TuneOptions& options) {
    return {.iterations = options.iterations.value_or(base.iterations),
            .pairs_per = options.pairs_per.value_or(base.pairs_per),
            .alpha = options.alpha.value_or(base.alpha),
            .gamma = options.gamma.value_or(base.gamma),
            .a_ratio = options.a_ratio.value_or(base.a_ratio)};
}

// So the same command finds its tune again, and no other touches it.
std::string folder_for(const TuneOptions& options, const std::vector<Parameter>& parameters,
                       const GameConditions& conditions) {
    if (!options.folder.empty()) {
        return options.folder;
    }
    const auto [iterations, pairs_per, alpha, gamma, a_ratio] = schedule_over({}, options);
    std::string text = fmt::format("{}{} {} {} {} {} {}", parameter_lines(parameters), iterations, pairs_per,
                                   alpha, gamma, a_ratio, options.seed ? std::to_string(*options.seed) : "");
    for (const auto& [name, fingerprint] : conditions) {
        text += " " + fingerprint;
    }
    return fmt::format("tune-{:08x}", checksum(text) >> 32);
}

}  // namespace

Tuner::Tuner(TuneOptions options, const std::vector<Parameter>& parameters, PairPlayer& player, Log& log)
    : options_(std::move(options)),
      player_(player),
      log_(log),
      folder_(folder_for(options_, parameters, player.conditions())) {
    TuneSettings settings = {.parameters = parameters, .conditions = player.conditions()};
    // One that failed before its first pair binds nobody to its settings.
    if (std::optional<TuneState> earlier = read_state(folder_.path());
        earlier && earlier->counts.games() > 0) {
        take_up(std::move(*earlier), std::move(settings));
    } else {
        settings.schedule = schedule_over({}, options_);
        // Short enough to survive a JSON reader that holds numbers as doubles.
        settings.seed = options_.seed.value_or(unpredictable_number() >> 16);
        state_ = TuneState::at_start(std::move(settings));
        log_.info("{}: a new tune of {} in {}; the same command continues it", folder_.path(),
                  format_count(parameters.size(), "parameter"),
                  format_count(2 * state_.settings.schedule.pairs_per * state_.settings.schedule.iterations,
                               "game"));
    }
    for (const Parameter& parameter : parameters) {
        if (parameter.c_end == 0) {
            log_.warn("parameter {} has a c_end of 0, so it will not move", quote(parameter.name));
        }
    }
    for (const auto& [number, iteration] : state_.open) {
        std::ranges::copy(state_.missing_pairs(number), std::back_inserter(waiting_pairs_));
    }
    // The state comes first here, since it is what marks the folder as a tune's.
    folder_.save(state_);
    folder_.save(paths_);
}

void Tuner::take_up(TuneState earlier, TuneSettings settings) {
    state_ = std::move(earlier);
    earlier_seconds_ = state_.seconds;
    settings.schedule = schedule_over(state_.settings.schedule, options_);
    settings.seed = options_.seed.value_or(state_.settings.seed);
    try {
        if (const std::vector<std::string> changes = state_.change_to(std::move(settings));
            !changes.empty()) {
            log_.warn("{}: changed from here on: {}", folder_.path(), fmt::join(changes, "; "));
        }
    } catch (const UsageError& error) {
        throw UsageError("{}: {}", folder_.path(), error.what());
    }
    try {
        paths_ = read_paths(folder_.path(), state_);
    } catch (const Error& error) {
        log_.warn("{}; the charts will lack the iterations so far", error.what());
    }
    if (!state_.is_finished()) {
        log_.info("{}: continuing after {}", folder_.path(), progress_text(state_));
    }
}

void Tuner::run() {
    try {
        player_.play(state_.settings.seed, state_.counts.games() > 0,
                     {.take = [this] { return take_pair(); },
                      .hand_in = [this](uint64_t pair, const PairResult& result) { hand_in(pair, result); }});
    } catch (...) {
        save_at_end();
        throw;
    }
    save_at_end();
}

std::optional<PairOrder> Tuner::take_pair() {
    throw_if_stopped();
    const std::scoped_lock lock(mutex_);
    const Schedule& schedule = state_.settings.schedule;
    const bool is_time_up = options_.max_seconds && running_.seconds() >= *options_.max_seconds;
    if (is_time_up || (waiting_pairs_.empty() && state_.begun == schedule.iterations)) {
        return std::nullopt;
    }
    if (waiting_pairs_.empty()) {
        std::ranges::copy(state_.missing_pairs(state_.begin_iteration()), std::back_inserter(waiting_pairs_));
    }
    const uint64_t pair = waiting_pairs_.front();
    waiting_pairs_.pop_front();
    return PairOrder{pair, state_.perturbations(pair / schedule.pairs_per)};
}

void Tuner::hand_in(uint64_t pair, const PairResult& result) {
    const std::scoped_lock lock(mutex_);
    state_.seconds = earlier_seconds_ + running_.seconds();
    if (state_.add_pair(pair, result.counts)) {
        has_new_points_ = paths_.offer(state_.iterations_done(), state_.values) || has_new_points_;
    }
    if (since_save_.seconds() >= kSecondsBetweenSaves) {
        save();
    }
    log_.progress(progress_text(state_, true), state_.share_done());
    check_engine(result);
}

// A forfeit is a loss, which steers away from the values that caused it. But if over a tenth of the games
// break down, they no longer measure strength.
void Tuner::check_engine(const PairResult& result) {
    own_counts_ += result.counts;
    if (own_counts_.breakdowns >= kFewestBreakdowns && 10 * own_counts_.breakdowns > own_counts_.games()) {
        throw Error(
            "{} of {} games ended in a crash, a hang or an illegal move; mend the engine or narrow the "
            "ranges, and continue with --run {}",
            own_counts_.breakdowns, own_counts_.games(), folder_.path());
    }
    have_sides_differed_ = have_sides_differed_ || !result.is_one_game_twice;
    if (!have_sides_differed_ && own_counts_.games() == kGamesBeforeDoubt) {
        log_.warn(
            "both sides made the same moves in all {} games, so the parameters seem to have no effect; if "
            "the engine reads them only at its start, add restart=on",
            kGamesBeforeDoubt);
    }
}

void Tuner::save() {
    if (std::exchange(has_new_points_, false)) {
        folder_.save(paths_);
    }
    folder_.save(state_);
    since_save_.restart();
}

void Tuner::save_at_end() {
    save();
    folder_.save_tuned_lines(state_);
    log_.info("{}: {} after {}", folder_.path(), state_.is_finished() ? "finished" : "stopped",
              progress_text(state_));
}

}  // namespace plyline::tune
