#include "match/arena.h"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "core/descriptor.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/thread_pool.h"
#include "match/affinity.h"

namespace plyline::match {
namespace {

// How often this process was suspended, as by Ctrl-Z. The clocks run on meanwhile.
std::atomic<uint64_t> pauses_so_far = 0;

bool has_time_limit(const EngineSettings& engine) {
    return engine.limits.time_control || engine.limits.move_time;
}

std::map<std::string, chess::PolyglotBook> read_polyglot_books(const std::vector<EngineSettings>& engines) {
    std::map<std::string, chess::PolyglotBook> books;
    for (const EngineSettings& engine : engines) {
        if (!engine.polyglot_book.empty()) {
            books.try_emplace(engine.polyglot_book, engine.polyglot_book);
        }
    }
    return books;
}

// Only straight after a capture or a pawn move, where the WDL tables alone are right.
std::optional<int> tablebase_verdict(const syzygy::Tablebases& tables, const TablebaseSettings& settings,
                                     const chess::Position& position) {
    if (position.halfmove_clock() > 0 ||
        (settings.most_pieces > 0 && chess::count(position.occupied()) > settings.most_pieces)) {
        return std::nullopt;
    }
    const std::optional<int> result =
        settings.ignores_fifty_moves ? tables.result_without_fifty_moves(position) : tables.result(position);
    const bool is_wanted = result == 0 ? settings.judges_draws : settings.judges_wins;
    return is_wanted ? result : std::nullopt;
}

// The game has its result by now, so an engine that will not stop only needs a new process.
bool ends_pondering(Engine& engine) {
    try {
        if (engine.is_pondering()) {
            engine.stop_pondering();
        }
    } catch (const EngineFault&) {
        throw_if_stopped();
    }
    return !engine.is_pondering();
}

}  // namespace

Arena::Arena(const MatchSettings& settings, MatchLog& log)
    : settings_(settings),
      log_(log),
      inspector_(settings, log),
      cpus_(settings.cpus ? usable_cpus(*settings.cpus) : std::vector<int>()),
      book_(settings.openings.file.empty() ? Book() : Book(settings.openings, log.console())),
      polyglot_books_(read_polyglot_books(settings.engines)),
      tablebases_(settings.tablebases.folders.empty()
                      ? nullptr
                      : std::make_unique<syzygy::Tablebases>(settings.tablebases.folders)),
      rules_(settings.adjudication),
      players_(settings.engines.begin(), settings.engines.end()),
      first_engines_(players_, call_off_, &log),
      lineup_(players_, first_engines_, Prober(call_off_, &log)) {
    if (tablebases_) {
        rules_.probes_start = !rules_.follows_cutechess;
        rules_.tablebase_result = [this](const chess::Position& position) {
            return tablebase_verdict(*tablebases_, settings_.tablebases, position);
        };
    }
}

PolyglotSides Arena::polyglot_sides(size_t white, size_t black) const {
    const auto side_of = [&](const EngineSettings& engine) {
        const auto found = polyglot_books_.find(engine.polyglot_book);
        return PolyglotSide{found == polyglot_books_.end() ? nullptr : &found->second, engine.polyglot_plies};
    };
    return {side_of(settings_.engines[white]), side_of(settings_.engines[black])};
}

size_t Arena::cpus_per_game() const {
    uint64_t threads = 1;
    for (const Player& player : players_) {
        threads = std::max(threads, parse_count(player.threads).value_or(1));
    }
    return threads * (std::ranges::any_of(settings_.engines, &EngineSettings::ponders) ? 2 : 1);
}

// With too few processors, games share them.
void Arena::bind_thread(size_t thread) const {
    std::vector<int> own(std::min(cpus_per_game(), cpus_.size()));
    for (size_t place = 0; place < own.size(); ++place) {
        own[place] = cpus_[(thread * own.size() + place) % cpus_.size()];
    }
    bind_this_thread(own);
}

void Arena::on_threads(const std::function<void(EnginePool&)>& work) {
    // Each engine takes four, so the usual soft limit of 1024 is too low for a large machine.
    constexpr size_t kAmpleDescriptors = size_t{1} << 15;
    raise_descriptor_limit(kAmpleDescriptors);
    const size_t needed = settings_.concurrency * cpus_per_game();
    const size_t cores = cpus_.empty() ? available_cores() : cpus_.size();
    const bool has_clocks = std::ranges::any_of(settings_.engines, has_time_limit);
    if (needed > cores && has_clocks) {
        log_.warn(fmt::format("{} at once on {} will take time from each other's clocks",
                              format_count(needed, "search thread"), format_count(cores, "core")));
    }
    // An engine's threads keep the processors that it started with.
    if (!cpus_.empty()) {
        first_engines_.quit_all();
    }
    // Short searches lose a fifth of their speed to wake-ups across processors. Binding avoids those, and
    // does no harm if every processor has a game and no clock runs. The first engines stay, and find the one
    // that is left.
    if (!settings_.cpus && !has_clocks && needed == settings_.concurrency) {
        cpus_ = usable_cpus({});
    }
    const bool binds_for_speed = !settings_.cpus && cpus_.size() == needed;
    ThreadPool threads(settings_.concurrency);
    threads.run(settings_.concurrency, [&](size_t /*task*/, size_t thread) {
        EnginePool own_engines(players_, call_off_, &log_);
        // A process dies with the thread that started it, and the first ones were started on this pool's
        // first.
        EnginePool& engines = thread == 0 ? first_engines_ : own_engines;
        try {
            if (settings_.cpus || (binds_for_speed && thread > 0)) {
                bind_thread(thread);
            }
            work(engines);
            engines.quit_all();
        } catch (const CalledOff&) {
            return;
        } catch (...) {
            call_off();
            throw;
        }
    });
}

void Arena::rest_between_games() const {
    if (settings_.seconds_between_games > 0) {
        call_off_.sleep(settings_.seconds_between_games);
    }
}

PlayedGame Arena::play(const Encounter& encounter, EnginePool& engines) {
    Engine& white = engines.get(encounter.white);
    Engine& black = engines.get(encounter.black);
    if (encounter.prepare) {
        encounter.prepare(white, black);
    }
    white.listen_also_to(black.can_ponder() ? &black : nullptr);
    black.listen_also_to(white.can_ponder() ? &white : nullptr);
    std::signal(SIGCONT, [](int /*signal*/) { ++pauses_so_far; });
    const uint64_t pauses_before = pauses_so_far;
    PlayedGame played =
        play_game(encounter.opening, white, black, rules_, inspector_.is_needed() ? &inspector_ : nullptr);
    const size_t culprit = played.side_at_fault == chess::Color::white ? encounter.white : encounter.black;
    white.listen_also_to(nullptr);
    black.listen_also_to(nullptr);
    for (const auto& [player, engine] :
         {std::pair(encounter.white, &white), std::pair(encounter.black, &black)}) {
        if ((played.fault && player == culprit) || !ends_pondering(*engine)) {
            engines.kill(player);
        } else if (players_[player].settings.restarts_every_game) {
            engines.quit(player);
        }
    }
    if (!played.fault) {
        return played;
    }
    // At a shutdown the engines are signalled too, and that is no fault of theirs.
    throw_if_stopped();
    if (pauses_so_far != pauses_before) {
        log_.info(fmt::format("game {} is played again, since the match was suspended during it",
                              encounter.game + 1));
        return play(encounter, engines);
    }
    report_forfeit(encounter.game, players_[culprit], played);
    return played;
}

// fishtest counts every line that has a reason's words, on stderr too, so in its layout they come only once.
void Arena::report_forfeit(uint64_t game, const Player& culprit, PlayedGame& played) const {
    const std::string message = fmt::format("game {}: {} forfeits and is restarted: {}: {}", game + 1,
                                            culprit.name, played.reason, played.fault_detail);
    if (settings_.layout == Layout::own || settings_.layout == Layout::cutechess) {
        log_.warn(message);
        return;
    }
    log_.record(LogLevel::warn, message);
    if (played.fault == Fault::illegal_move) {
        log_.complain(fmt::format("Illegal move {} played by {}", played.fault_evidence, culprit.name));
    } else if (played.fault != Fault::time_forfeit) {
        log_.complain(fmt::format("Engine {} is not responsive", culprit.name));
    } else if (played.result != chess::PgnResult::drawn) {
        played.reason += fmt::format(" ({}ms overrun)", played.fault_evidence);
    }
}

}  // namespace plyline::match
