#include "tune/pair_player.h"

#include <algorithm>
#include <array>

#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "match/scoreboard.h"
#include "tune/result_text.h"

namespace plyline::tune {
namespace {

constexpr size_t kPlus = 0;
constexpr size_t kMinus = 1;

match::MatchSettings with_two_sides(match::MatchSettings settings) {
    const match::EngineSettings engine = settings.engines.front();
    const std::string stem = engine.name.empty() ? "" : engine.name + "-";
    settings.engines = {engine, engine};
    settings.engines[kPlus].name = stem + "plus";
    settings.engines[kMinus].name = stem + "minus";
    return settings;
}

std::vector<double> values_of(size_t side, const PairOrder& order) {
    return map_to_vector(order.values, side == kPlus ? &Perturbation::plus : &Perturbation::minus);
}

std::vector<match::OptionValue> options_of(size_t side, const PairOrder& order,
                                           std::span<const Parameter> parameters) {
    std::vector<match::OptionValue> options;
    for (const double value : values_of(side, order)) {
        const Parameter& parameter = parameters[options.size()];
        options.push_back({parameter.name, parameter.text_of(value)});
    }
    return options;
}

void count_game(const match::GameRecord& record, const match::Fixture& fixture, GameCounts& counts) {
    const size_t half_points = match::white_half_points(record.result);
    const std::array outcomes = {&counts.losses, &counts.draws, &counts.wins};
    ++*outcomes.at(fixture.white == kPlus ? half_points : 2 - half_points);
    if (record.fault) {
        ++(record.is_breakdown() ? counts.breakdowns : counts.time_forfeits);
    }
}

}  // namespace

PairPlayer::PairPlayer(match::MatchSettings settings, std::vector<Parameter> parameters, match::MatchLog& log)
    : settings_(with_two_sides(std::move(settings))),
      parameters_(std::move(parameters)),
      log_(log),
      arena_(settings_, log) {
    for (const Parameter& parameter : parameters_) {
        check_offered(parameter, arena_.first_engines().get(kPlus));
    }
    arena_.lineup().sign();
    arena_.lineup().check_nets();
    if (settings_.concurrency == 0) {
        const size_t cores =
            settings_.cpus && !settings_.cpus->empty() ? settings_.cpus->size() : available_cores();
        settings_.concurrency = std::max<size_t>(1, cores / arena_.cpus_per_game());
    }
    // Those that are running began without the values.
    if (settings_.engines[kPlus].restarts_every_game) {
        arena_.first_engines().quit_all();
    }
}

void PairPlayer::check_offered(const Parameter& parameter, const match::Engine& engine) const {
    const std::string subject = fmt::format("parameter {}", quote(parameter.name));
    const match::OfferedOption* option = engine.offered(parameter.name);
    if (!option) {
        throw UsageError(
            "{}: the engine has no such option; some engines have theirs only in a build for tuning",
            subject);
    }
    for (const match::OptionValue& given : settings_.engines[kPlus].options) {
        if (to_lower(given.name) == to_lower(parameter.name)) {
            throw UsageError("{} is also set by option.{}=; leave out one of the two", subject,
                             parameter.name);
        }
    }
    if (!parameter.is_integer && option->type == "spin" && option->least && option->most) {
        throw UsageError("{} is a float, but the engine takes an integer for it; write int", subject);
    }
    for (const double end : {parameter.min, parameter.max}) {
        if (const auto objection = option->objection_to(parameter.text_of(end))) {
            throw UsageError("{} may reach {}, but the engine takes {}", subject, end, *objection);
        }
    }
}

GameConditions PairPlayer::conditions() const {
    return {{"the engine, its options or its limits", match::signature_text(arena_.players()[kPlus])},
            {"the openings or the adjudication",
             fmt::format("{:016x}", match::match_fingerprint(settings_, arena_.book(), {}))}};
}

void PairPlayer::play(uint64_t seed, bool is_continued, const Source& source) {
    identity_ = {.fingerprint = match::match_fingerprint(settings_, arena_.book(), arena_.players()),
                 .seed = seed};
    openings_.emplace(settings_.openings, arena_.book(), seed);
    if (!settings_.pgn.file.empty()) {
        settings_.pgn.appends = settings_.pgn.appends || is_continued;
        file_.emplace(settings_.pgn, log_.console());
    }
    log_.info(fmt::format("playing {} at once", format_count(settings_.concurrency, "game")));
    arena_.on_threads([&](match::EnginePool& engines) {
        while (const std::optional<PairOrder> order = source.take()) {
            source.hand_in(order->pair, play_pair(*order, engines));
        }
    });
    if (file_) {
        file_->sync();
    }
}

PairResult PairPlayer::play_pair(const PairOrder& order, match::EnginePool& engines) {
    PairResult result;
    std::array<uint64_t, 2> checksums{};
    std::string pgn;
    for (const size_t white : {kPlus, kMinus}) {
        const match::Fixture fixture = {.game = 2 * order.pair + white,
                                        .pair = order.pair,
                                        .opening = order.pair,
                                        .white = white,
                                        .black = 1 - white};
        const match::PlayedGame played = play_game(order, fixture, engines);
        const match::GameRecord record = record_of(played, identity_, fixture.game);
        count_game(record, fixture, result.counts);
        checksums[white] = record.moves_checksum;
        if (file_) {
            pgn += game_pgn(played, record, fixture, arena_.players()[white], arena_.players()[fixture.black],
                            settings_.pgn);
        }
        arena_.rest_between_games();
    }
    if (file_) {
        const std::scoped_lock lock(file_mutex_);
        file_->append(pgn);
    }
    result.is_one_game_twice = checksums[kPlus] == checksums[kMinus];
    return result;
}

match::PlayedGame PairPlayer::play_game(const PairOrder& order, const match::Fixture& fixture,
                                        match::EnginePool& engines) {
    const std::array options = {options_of(kPlus, order, parameters_),
                                options_of(kMinus, order, parameters_)};
    // Some engines read their options only at the first "isready".
    if (settings_.engines[kPlus].restarts_every_game) {
        engines.get(kPlus, options[kPlus]);
        engines.get(kMinus, options[kMinus]);
    }
    // Before every game, since a forfeit brings a new process.
    const auto send_values = [&](match::Engine& white, match::Engine& black) {
        for (size_t index = 0; index < parameters_.size(); ++index) {
            white.send_option(options[fixture.white][index]);
            black.send_option(options[fixture.black][index]);
        }
    };
    match::PlayedGame played =
        arena_.play({fixture.game, openings_->opening(fixture.opening, arena_.polyglot_sides(kPlus, kMinus)),
                     fixture.white, fixture.black, send_values},
                    engines);
    if (played.fault) {
        const size_t culprit = played.side_at_fault == chess::Color::white ? fixture.white : fixture.black;
        log_.warn(fmt::format("game {}: it had {}", fixture.game + 1,
                              option_words(parameters_, values_of(culprit, order))));
    }
    return played;
}

}  // namespace plyline::tune
