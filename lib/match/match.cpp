#include "match/match.h"

#include <algorithm>

#include "core/collect.h"
#include "core/error.h"
#include "core/random.h"
#include "core/signals.h"
#include "match/report.h"

namespace plyline::match {
namespace {

constexpr uint64_t kMostRepeats = 100;

// Short enough to survive a JSON reader that holds numbers as doubles.
uint64_t fresh_seed() {
    return unpredictable_number() >> 16;
}

// From one starting position, deterministic engines have only a game or two to show. A test that has used up
// its openings would wait for its verdict for ever.
void stop_if_only_repeating(const MatchSettings& settings, const Scoreboard& board) {
    const OpeningSettings& openings = settings.openings;
    const bool has_one_opening =
        openings.file.empty() && openings.random_plies == 0 && !openings.is_chess960 &&
        std::ranges::all_of(settings.engines, &std::string::empty, &EngineSettings::polyglot_book);
    if (has_one_opening && board.repeated_games() >= kMostRepeats &&
        2 * board.repeated_games() > board.games()) {
        throw Error(
            "{} of {} games repeat an earlier one, for all start from one position; add -openings random=8 "
            "or -openings file=BOOK",
            board.repeated_games(), board.games());
    }
    if (!has_one_opening && settings.sprt && board.games_without_news() >= 2 * kMostRepeats) {
        throw Error(
            "the last {} games repeat earlier ones, so the test can have no verdict; use more openings",
            board.games_without_news());
    }
}

void stop_if_test_is_spoiled(const Scoreboard& board) {
    constexpr uint64_t kFewestBreakdowns = 10;
    const PairingScore& score = board.score(0);
    if (score.breakdowns >= kFewestBreakdowns && score.is_spoiled()) {
        throw Error(
            "{} of {} games ended in a crash, a hang or an illegal move, so the test can have no verdict",
            score.breakdowns, score.played());
    }
}

}  // namespace

Match::Match(MatchSettings settings, MatchLog& log, std::optional<SavedMatch> saved, bool will_be_saved)
    : settings_(std::move(settings)),
      log_(log),
      schedule_(settings_.schedule, settings_.engines.size()),
      arena_(settings_, log),
      identity_{.seed = settings_.seed.value_or(fresh_seed())},
      scoreboard_(schedule_, map_to_vector(players(), &Player::name), settings_.counts_pairs) {
    if (!settings_.pgn.file.empty() || will_be_saved) {
        arena_.lineup().sign(settings_.probes_engines);
        choose_identity(saved);
    }
    // Before any file is replaced.
    arena_.lineup().check_nets();
    const bool has_saved_games = saved && saved->standing.games() > 0;
    if (!settings_.pgn.file.empty()) {
        settings_.pgn.appends = settings_.pgn.appends || has_saved_games;
        file_.emplace(settings_.pgn, log_.console());
    }
    take_up_earlier_games(saved);
    if (!settings_.epd_file.empty()) {
        const bool appends = settings_.appends_epd || scoreboard_.games() > 0;
        epd_file_.emplace(settings_.epd_file, appends ? LineFile::Mode::append : LineFile::Mode::replace);
    }
    if (identity_.version == 1) {
        settings_.openings.shuffles_as_fastchess = false;
        settings_.schedule.games_per_opening.reset();
        schedule_ = Schedule(settings_.schedule, settings_.engines.size());
    }
    log_.info(fmt::format("seed {0}; -srand {0} gives the same openings again", identity_.seed));
    openings_.emplace(settings_.openings, arena_.book(), identity_.seed);
}

void Match::choose_identity(std::optional<SavedMatch>& saved) {
    settings_fingerprint_ = match_fingerprint(settings_, arena_.book(), players());
    identity_.fingerprint = settings_.continues_pgn ? settings_fingerprint_ : unpredictable_number();
    if (!saved) {
        return;
    }
    const std::optional<MatchIdentity> identity = saved->identity;
    if (identity && saved->settings_fingerprint == settings_fingerprint_ &&
        settings_.seed.value_or(identity->seed) == identity->seed) {
        identity_ = *identity;
        settings_.seed = identity_.seed;
    } else if (saved->may_be_another) {
        saved.reset();
    } else if (identity) {
        throw Error(
            "the games that -config has counted had other engines, nets, settings or seeds; add stats=false "
            "to start again");
    } else {
        log_.info(
            "continuing a match of fastchess, which will not be able to read the config file that is saved "
            "from now on");
    }
}

bool Match::has_other_players(const GameRecord& record) const {
    const Fixture fixture = schedule_.fixture(record.game);
    return record.signatures[0] != 0 && record.signatures != std::array{players()[fixture.white].signature,
                                                                        players()[fixture.black].signature};
}

// A match that began without signatures keeps its fingerprint, and belongs to the first who continue it.
std::vector<GameRecord> Match::find_earlier_games() const {
    const uint64_t unsigned_fingerprint = unsigned_match_fingerprint(settings_, arena_.book(), players());
    std::vector<GameRecord> records = file_->earlier_games([&](const GameRecord& record) {
        const MatchIdentity& match = record.match;
        return (match.fingerprint == identity_.fingerprint || match.fingerprint == unsigned_fingerprint) &&
               match.seed == settings_.seed.value_or(match.seed);
    });
    if (std::ranges::any_of(records, [&](const GameRecord& record) { return has_other_players(record); })) {
        log_.info(fmt::format("{}: its match had other nets, so a new one starts", settings_.pgn.file));
        records.clear();
    }
    return records;
}

void Match::take_up_earlier_games(const std::optional<SavedMatch>& saved) {
    const std::vector<GameRecord> records =
        file_ && (saved ? saved->identity.has_value() : settings_.continues_pgn) ? find_earlier_games()
                                                                                 : std::vector<GameRecord>();
    // The games tell more than their counts, if they are all there.
    const bool needs_counts = saved && (records.size() < saved->standing.games() ||
                                        std::ranges::count(records, 0U, &GameRecord::game) == 0);
    if (needs_counts) {
        if (saved->standing.scores.size() != schedule_.pairings().size() ||
            saved->standing.faults.size() != players().size()) {
            throw Error(
                "the games that -config has counted had other engines; add stats=false to start again");
        }
        scoreboard_.restore(saved->standing);
        if (file_ && !file_->is_stream() && saved->identity && records.empty() && scoreboard_.games() > 0) {
            log_.warn(fmt::format("{} has none of the games that -config has counted", settings_.pgn.file));
        }
    }
    for (GameRecord record : records) {
        identity_ = record.match;
        if (record.signatures[0] == 0) {
            record.game = schedule_.number_of_unsigned_game(record.game);
        }
        if (!scoreboard_.has(record.game)) {
            scoreboard_.add(record);
        }
    }
    if (scoreboard_.games() == 0) {
        return;
    }
    is_decided_ = has_verdict();
    const bool is_over = is_decided_ || scoreboard_.games() >= schedule_.games().value_or(UINT64_MAX);
    log_.info(fmt::format("{}: {} after the {} games in it", needs_counts ? "-config" : settings_.pgn.file,
                          is_over ? "the match is already over" : "continuing", scoreboard_.games()));
}

bool Match::has_verdict() const {
    return settings_.sprt && settings_.sprt->verdict(scoreboard_.outcomes(0)) != SprtVerdict::undecided;
}

void Match::play(MatchListener& listener) {
    try {
        arena_.on_threads([&](EnginePool& engines) { play_games(engines, listener); });
    } catch (const Interrupted&) {
        keep_finished_games(listener);
        throw;
    } catch (const Error&) {
        keep_finished_games(listener);
        throw;
    }
    keep_finished_games(listener);
}

// A stream's games may be waiting for an earlier one that will now never end.
void Match::keep_finished_games(MatchListener& listener) {
    for (const auto& [number, game] : std::exchange(waiting_, {})) {
        record(game, listener);
    }
    if (file_) {
        file_->sync();
    }
}

std::optional<Fixture> Match::next_fixture(MatchListener& listener) {
    throw_if_stopped();
    const std::scoped_lock lock(mutex_);
    while (scoreboard_.has(next_game_)) {
        ++next_game_;
    }
    const bool completes_pair = schedule_.is_paired() && next_game_ % 2 == 1;
    const bool is_time_up = settings_.max_seconds && running_.seconds() >= *settings_.max_seconds;
    if (is_decided_ || next_game_ >= schedule_.games().value_or(UINT64_MAX) ||
        (is_time_up && !completes_pair)) {
        return std::nullopt;
    }
    stop_if_only_repeating(settings_, scoreboard_);
    const Fixture fixture = schedule_.fixture(next_game_++);
    log_.record(LogLevel::trace, fmt::format("game {} starts", fixture.game + 1));
    listener.game_started(fixture);
    return fixture;
}

void Match::play_games(EnginePool& engines, MatchListener& listener) {
    while (const std::optional<Fixture> fixture = next_fixture(listener)) {
        hand_in(play_fixture(*fixture, engines), listener);
        if (fixture->game + 1 != schedule_.games()) {
            arena_.rest_between_games();
        }
    }
}

Match::FinishedGame Match::play_fixture(const Fixture& fixture, EnginePool& engines) {
    // The two games of a pair have the opening that the books give in the first.
    const Fixture first = schedule_.is_paired() ? schedule_.fixture(2 * fixture.pair) : fixture;
    const PlayedGame played = arena_.play(
        {fixture.game, openings_->opening(fixture.opening, arena_.polyglot_sides(first.white, first.black)),
         fixture.white, fixture.black},
        engines);
    FinishedGame finished{record_of(played, identity_, fixture.game), played.reason};
    if (!settings_.pgn.file.empty()) {
        finished.pgn = game_pgn(played, finished.record, fixture, players()[fixture.white],
                                players()[fixture.black], settings_.pgn);
    }
    if (!settings_.epd_file.empty()) {
        finished.epd = final_epd(played);
    }
    return finished;
}

void Match::hand_in(FinishedGame game, MatchListener& listener) {
    const std::scoped_lock lock(mutex_);
    if (!file_ || !file_->is_stream()) {
        record(game, listener);
        return;
    }
    waiting_.emplace(game.record.game, std::move(game));
    while (const auto next = waiting_.extract(scoreboard_.standing().first_unplayed)) {
        record(next.mapped(), listener);
    }
}

void Match::record(const FinishedGame& game, MatchListener& listener) {
    // The file ends at the verdict, so that a second run finds the same one.
    if (is_decided_) {
        return;
    }
    if (file_) {
        file_->append(game.pgn);
    }
    if (epd_file_) {
        epd_file_->write(game.epd);
    }
    if (scoreboard_.add(game.record) && scoreboard_.repeated_games() == 1) {
        log_.warn(fmt::format(
            "game {} is identical to an earlier one. Use more openings, such as -openings random=8, and "
            "-games 1 if an engine plays itself",
            game.record.game + 1));
    }
    log_.record(LogLevel::info, finished_line(scoreboard_, game.record, game.reason));
    listener.game_finished(game.record, game.reason);
    if (has_verdict()) {
        is_decided_ = true;
        arena_.call_off();
    } else if (game.record.fault) {
        stop_if_forfeit_is_fatal(game);
    }
}

void Match::stop_if_forfeit_is_fatal(const FinishedGame& game) const {
    const GameRecord& record = game.record;
    if (settings_.log.is_strict) {
        throw Error("-strict ends the match at the forfeit in game {}", record.game + 1);
    }
    if (!settings_.recovers && (record.fault == Fault::crash || record.fault == Fault::hang)) {
        throw Error("an engine failed in game {}; add -recover to play on after that", record.game + 1);
    }
    if (settings_.sprt && record.is_breakdown()) {
        stop_if_test_is_spoiled(scoreboard_);
    }
}

std::string list_signatures(const MatchSettings& settings, MatchLog& log) {
    std::deque<Player> players(settings.engines.begin(), settings.engines.end());
    const CallOffSwitch call_off;
    EnginePool engines(players, call_off, &log);
    Lineup(players, engines, Prober(call_off, &log)).sign();
    engines.quit_all();
    std::string text;
    for (const Player& player : players) {
        text += fmt::format("{}\t{}\n", player.name, signature_text(player));
    }
    return text;
}

}  // namespace plyline::match
