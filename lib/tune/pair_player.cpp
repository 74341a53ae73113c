#include "tune/pair_player.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "match/lineup.h"
#include "match/pause_watch.h"
#include "match/scoreboard.h"
#include "tune/result_text.h"

namespace plyline::tune {
namespace {

constexpr size_t kPlus = 0;
constexpr size_t kMinus = 1;

const match::OptionValue* given_option(const match::EngineSettings& engine, std::string_view name) {
    const auto found =
        std::ranges::find(engine.options, to_lower(name),
                          [](const match::OptionValue& option) { return to_lower(option.name); });
    return found == engine.options.end() ? nullptr : &*found;
}

std::vector<double> values_of(size_t side, const PairOrder& order) {
    std::vector<double> values(order.values.size());
    std::ranges::transform(order.values, values.begin(),
                           side == kPlus ? &Perturbation::plus : &Perturbation::minus);
    return values;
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

// One whose processes start with these options too, for engines that read theirs only at the first "isready".
void add_player_with(const std::vector<match::OptionValue>& options, const match::Player& model,
                     std::deque<match::Player>& players) {
    match::Player& player = players.emplace_back(model.settings);
    std::ranges::copy(options, std::back_inserter(player.settings.options));
    player.name = model.name;
    player.fixed_files = model.fixed_files;
    player.has_moved = true;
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

PairPlayer::PairPlayer(match::MatchSettings settings, std::vector<Parameter> parameters, Log& log)
    : settings_(std::move(settings)),
      parameters_(std::move(parameters)),
      log_(log),
      trace_(settings_.traces_engines ? &log : nullptr),
      first_pool_(players_, call_off_, trace_) {
    if (!settings_.openings.file.empty()) {
        book_ = match::Book(settings_.openings, log_);
    }
    players_.emplace_back(settings_.engines.front());
    players_.emplace_back(settings_.engines.front());
    match::Lineup lineup(players_, first_pool_, match::Prober(call_off_, trace_));
    for (const Parameter& parameter : parameters_) {
        check_offered(parameter, first_pool_.get(kPlus));
    }
    lineup.sign();
    lineup.check_nets();
    players_[kMinus].name = players_[kPlus].name + "-minus";
    players_[kPlus].name += "-plus";
    if (settings_.engines.front().restarts_every_game) {
        first_pool_.quit_all();
    }
}

void PairPlayer::check_offered(const Parameter& parameter, const match::Engine& engine) const {
    const std::string subject = fmt::format("parameter {}", quote(parameter.name));
    const std::string& engine_name = players_[kPlus].name;
    const match::OfferedOption* option = engine.offered(parameter.name);
    if (!option) {
        throw UsageError(
            "{}: engine {} has no such option; some engines have theirs only in a build for tuning", subject,
            engine_name);
    }
    if (given_option(settings_.engines.front(), parameter.name)) {
        throw UsageError("{} is also set by option.{}=; leave out one of the two", subject, parameter.name);
    }
    if (!parameter.is_integer && option->type == "spin" && option->least && option->most) {
        throw UsageError("{} is a float, but engine {} takes an integer for it; write int", subject,
                         engine_name);
    }
    for (const double end : {parameter.min, parameter.max}) {
        if (const auto objection = option->objection_to(parameter.text_of(end))) {
            throw UsageError("{} may reach {}, but engine {} takes {}", subject, end, engine_name,
                             *objection);
        }
    }
}

GameConditions PairPlayer::conditions() const {
    return {{"the engine, its options or its limits", match::signature_text(players_[kPlus])},
            {"the openings or the adjudication",
             fmt::format("{:016x}", match::match_fingerprint(settings_, book_, {}))}};
}

void PairPlayer::play(uint64_t seed, const Source& source) {
    // Each engine takes four, so the usual soft limit of 1024 is too low for a large machine.
    constexpr size_t kAmpleDescriptors = size_t{1} << 15;
    raise_descriptor_limit(kAmpleDescriptors);
    identity_ = {match::match_fingerprint(settings_, book_, players_), seed};
    openings_.emplace(settings_.openings, book_, seed);
    if (!settings_.pgn.file.empty()) {
        file_.emplace(settings_.pgn, log_);
    }
    ThreadPool threads(settings_.concurrency);
    threads.run(settings_.concurrency, [&](size_t task, size_t /*thread*/) {
        match::EnginePool own_pool(players_, call_off_, trace_);
        match::EnginePool& engines = task == 0 ? first_pool_ : own_pool;
        try {
            while (const std::optional<PairOrder> order = source.take()) {
                source.hand_in(order->pair, play_pair(*order, engines));
            }
            engines.quit_all();
        } catch (const match::CalledOff&) {
            return;
        } catch (...) {
            call_off_.call_off();
            throw;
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
            pgn += game_pgn(played, record, fixture, players_[white], players_[fixture.black], settings_.pgn);
        }
    }
    if (file_) {
        const std::scoped_lock lock(file_mutex_);
        file_->append(pgn);
    }
    result.is_one_game_twice = checksums[kPlus] == checksums[kMinus];
    return result;
}

match::PlayedGame PairPlayer::play_game(const PairOrder& order, const match::Fixture& fixture,
                                        match::EnginePool& running) {
    std::deque<match::Player> own_players;
    match::EnginePool own_pool(own_players, call_off_, trace_);
    const bool restarts = settings_.engines.front().restarts_every_game;
    match::EnginePool& engines = restarts ? own_pool : running;
    for (const size_t side : {kPlus, kMinus}) {
        const std::vector<match::OptionValue> options = options_of(side, order, parameters_);
        if (restarts) {
            add_player_with(options, players_[side], own_players);
            continue;
        }
        // Before every game, since a forfeit brings a new process.
        match::Engine& engine = engines.get(side);
        for (const auto& [name, value] : options) {
            engine.set_option(name, value);
        }
    }
    const match::PauseWatch pauses;
    match::PlayedGame played =
        match::play_game(openings_->opening(fixture.opening), engines.get(fixture.white),
                         engines.get(fixture.black), settings_.adjudication);
    if (!played.fault) {
        own_pool.quit_all();
        return played;
    }
    // At a shutdown the engines are signalled too, and that is no fault of theirs.
    throw_if_stopped();
    const size_t culprit = played.side_at_fault == chess::Color::white ? fixture.white : fixture.black;
    engines.kill(culprit);
    if (pauses.has_paused()) {
        return play_game(order, fixture, running);
    }
    log_.warn("game {}: {} forfeits and is restarted: {}: {}; it had {}", fixture.game + 1,
              players_[culprit].name, played.reason, played.fault_detail,
              option_words(parameters_, values_of(culprit, order)));
    return played;
}

size_t busiest_concurrency(const match::EngineSettings& engine, size_t cores) {
    const match::OptionValue* option = given_option(engine, "Threads");
    const uint64_t threads = option ? parse_count(option->value).value_or(1) : 1;
    return std::max<size_t>(1, cores / std::max<uint64_t>(1, threads));
}

}  // namespace plyline::tune
