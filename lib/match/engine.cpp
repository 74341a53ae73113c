#include "match/engine.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/stopwatch.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr size_t kRemarksKept = 6;
constexpr size_t kLongestRemark = 300;
constexpr size_t kMostOptionBytes = size_t{1} << 20;
constexpr double kExitGraceSeconds = 0.5;
// A clock with more than this is no real limit. Testers add one to a node limit for engines that need it.
constexpr double kLongestRealClock = 1800;
// After so many timeouts in which a search shows no progress, it is told to stop.
constexpr int kMostIdleTimeouts = 10;
constexpr int64_t kMostOvershoot = 100;

// From an engine that has played before, only an error about its net counts.
bool tells_of_error(std::string_view remark, bool has_played) {
    const std::string text = to_lower(remark);
    const auto has = [&text](std::string_view part) { return text.find(part) != std::string::npos; };
    const bool names_net = has("nnue") || has("network") || has("evalfile") || has("weights") || has(" net ");
    const bool names_failure =
        has("fail") || has("cannot") || has("could not") || has("unable") || has("not found");
    const bool is_error = text.starts_with("error") || has("error:");
    return names_net ? is_error || names_failure : is_error && !has_played;
}

std::string printable(std::string_view text) {
    std::string result(trim(text).substr(0, kLongestRemark));
    std::ranges::replace_if(result, [](unsigned char letter) { return letter < ' '; }, ' ');
    return result;
}

// By so much that it cannot be the end of an iteration.
bool is_past_limit(const SearchSummary& summary, const SearchLimits& limits) {
    const auto is_past = [](int64_t reached, std::optional<uint64_t> limit) {
        return limit && std::cmp_greater(reached / kMostOvershoot, *limit);
    };
    return is_past(summary.nodes(), limits.nodes) || is_past(summary.depth(), limits.depth);
}

}  // namespace

Engine::Engine(Player& player, const CallOffSwitch& call_off, MatchLog* log,
               const std::vector<OptionValue>& own_options)
    : player_(player), log_(log), dialogue_(player.program, call_off) {
    if (!player.settings.stderr_file.empty()) {
        stderr_file_.emplace(player.settings.stderr_file, LineFile::Mode::append);
    }
    for (const FileWatch& file : player.fixed_files) {
        if (file.has_changed()) {
            throw Error("{} has changed during the match, so {} would be another player",
                        file.path().lexically_normal().string(), label());
        }
    }
    try {
        read_introduction();
        set_options(own_options);
    } catch (const EngineFault& fault) {
        throw Error("{} does not start: {}", label(), fault.what());
    }
    if (!player.has_started.exchange(true)) {
        introduce_player();
    }
}

void Engine::introduce_player() {
    const auto value_of = [&](const std::string& name) {
        const OfferedOption* option = offered(name);
        std::string value = option ? option->default_value : "";
        for (const OptionValue& given : player_.settings.options) {
            value = to_lower(given.name) == name && !complaint_about(given) ? given.value : value;
        }
        return value;
    };
    player_.own_name = own_name_;
    player_.author = author_;
    player_.threads = value_of("threads");
    player_.hash = value_of("hash");
    if (!log_) {
        return;
    }
    for (const OptionValue& option : player_.settings.options) {
        if (const std::optional<std::string> complaint = complaint_about(option)) {
            log_->complain(*complaint);
        }
    }
    if (player_.settings.ponders && !can_ponder_) {
        log_->warn(fmt::format("{} has no option Ponder, so it will not ponder", label()));
    }
}

void Engine::read_introduction() {
    send(player_.settings.first_lines + "uci\n");
    const Deadline deadline = Deadline::in_seconds(limits().startup_timeout.value_or(limits().timeout));
    size_t option_bytes = 0;
    for (Reply reply; reply.keyword != "uciok";) {
        reply = receive(deadline, "uciok");
        if (reply.keyword == "option") {
            option_bytes += reply.keyword.size() + reply.fields.size();
            if (option_bytes > kMostOptionBytes) {
                throw Error("{} does not start: its list of options goes on past {}", label(),
                            format_bytes(kMostOptionBytes));
            }
            offered_.push_back(parse_offered_option(reply.fields));
            offered_places_.emplace(to_lower(offered_.back().name), offered_.size() - 1);
        } else if (const std::string_view field = reply.keyword == "id" ? take_word(reply.fields) : "";
                   field == "name" || field == "author") {
            (field == "name" ? own_name_ : author_) = printable(reply.fields);
        }
    }
    // So far it could speak only of its defaults, which the options may replace.
    remarks_.clear();
    reported_error_ = false;
}

// They are sent before they are checked, so that a refusal can quote the engine.
void Engine::set_options(const std::vector<OptionValue>& own_options) {
    // As in fastchess, Threads goes first, since engines clear their hash table with all of them.
    std::vector<OptionValue> options = player_.settings.options;
    options.insert(options.end(), own_options.begin(), own_options.end());
    std::ranges::stable_partition(options,
                                  [](const auto& option) { return to_lower(option.name) == "threads"; });
    if (player_.settings.is_in_debug_mode) {
        send("debug on\n");
    }
    for (const OptionValue& option : options) {
        send_option(option);
    }
    can_ponder_ = player_.settings.ponders && offered("Ponder") != nullptr;
    if (can_ponder_) {
        send_option({"Ponder", "true"});
    }
    wait_until_ready(limits().new_game_timeout);
    if (!player_.settings.skips_unknown_options) {
        check_options();
    }
    refuse_if_it_reported_an_error();
}

void Engine::send_option(const OptionValue& option) {
    const OfferedOption* offer = offered(option.name);
    if (player_.settings.skips_unknown_options && complaint_about(option)) {
        return;
    }
    if (!offer || offer->type != "button") {
        send(fmt::format("setoption name {} value {}\n", offer ? offer->name : option.name, option.value));
    } else if (option.value == "true") {
        send(fmt::format("setoption name {}\n", offer->name));
    }
}

std::optional<std::string> Engine::complaint_about(const OptionValue& option) const {
    const OfferedOption* offer = offered(option.name);
    if (!offer) {
        return fmt::format("{} doesn't have option {}", name(), option.name);
    }
    if (offer->objection_to(option.value)) {
        return fmt::format("Invalid value for option {}; {}", option.name, option.value);
    }
    return std::nullopt;
}

void Engine::check_options() const {
    for (const auto& [name, value] : player_.settings.options) {
        const OfferedOption* option = offered(name);
        if (!option) {
            throw UsageError("{} has no option {}{}{}", label(), quote(name), its_words(),
                             suggest_nearest(name, map_to_vector(offered_, &OfferedOption::name)));
        }
        if (const auto objection = option->objection_to(value)) {
            throw UsageError("{}: option {} takes {}, not {}{}", label(), name, *objection, quote(value),
                             its_words());
        }
    }
}

const OfferedOption* Engine::offered(std::string_view name) const {
    const auto found = offered_places_.find(to_lower(name));
    return found == offered_places_.end() ? nullptr : &offered_[found->second];
}

void Engine::wait_until_ready(std::optional<double> timeout) {
    send("isready\n");
    const Deadline deadline = Deadline::in_seconds(timeout.value_or(limits().timeout));
    while (receive(deadline, "readyok").keyword != "readyok") {
    }
}

void Engine::use_one_thread() {
    if (const OfferedOption* threads = offered("Threads")) {
        send(fmt::format("setoption name {} value 1\n", threads->name));
    }
}

void Engine::start_game(bool is_chess960) {
    if (is_chess960 != is_chess960_) {
        if (!offered("UCI_Chess960")) {
            throw UsageError("{} cannot play a Chess960 opening: it has no option UCI_Chess960", label());
        }
        send(fmt::format("setoption name UCI_Chess960 value {}\n", is_chess960));
        is_chess960_ = is_chess960;
    }
    // A button such as Clear Hash is meant for every game.
    for (const OptionValue& option : player_.settings.options) {
        if (const OfferedOption* offer = offered(option.name);
            has_moved_ && offer != nullptr && offer->type == "button") {
            send_option(option);
        }
    }
    send("ucinewgame\n");
    wait_until_ready(limits().new_game_timeout);
}

void Engine::ponder(std::string_view commands) {
    send(commands);
    is_pondering_ = true;
}

void Engine::stop_pondering() {
    send("stop\n");
    const Deadline deadline = Deadline::in_seconds(limits().ping_timeout.value_or(limits().timeout));
    while (receive(deadline, "bestmove after stop").keyword != "bestmove") {
    }
    is_pondering_ = false;
}

bool Engine::await_move(Deadline deadline, SearchResult& result, bool& has_answered) {
    while (std::optional<Reply> reply = receive_in_time(deadline)) {
        if (reply->keyword == "bestmove") {
            result.move = take_word(reply->fields);
            result.expected_reply = take_word(reply->fields) == "ponder" ? take_word(reply->fields) : "";
            return true;
        }
        if (reply->keyword == "info") {
            const auto is_past_soft_limit = [&] {
                return std::cmp_greater_equal(result.summary.nodes(),
                                              limits().soft_nodes.value_or(UINT64_MAX));
            };
            const bool is_stopping = is_past_soft_limit();
            result.summary.add_info(parse_info(reply->fields));
            if (!is_stopping && is_past_soft_limit()) {
                send("stop\n");
            }
        }
        has_answered = has_answered || reply->keyword == "readyok";
    }
    return false;
}

// Not every engine reads its input while it searches, so a real clock alone decides. Without one, a search
// may take as long as it shows progress or answers "isready".
SearchResult Engine::search(std::string_view commands, double seconds_allowed, bool keeps_lines) {
    SearchResult result;
    search_lines_ = keeps_lines ? std::optional(std::vector<std::string>()) : std::nullopt;
    send(commands);
    // Only now, so that the engine is never charged for a delay of ours in sending.
    const Stopwatch thinking;
    const bool has_real_clock = seconds_allowed <= kLongestRealClock || (!limits().nodes && !limits().depth);
    const double patience = has_real_clock ? seconds_allowed : limits().timeout;
    const auto next_look = [&] {
        return Deadline::in_seconds(std::min(patience, seconds_allowed - thinking.seconds()));
    };
    const auto flag_fall = [&] {
        const double overrun = thinking.seconds() - seconds_allowed + limits().margin;
        return EngineFault(Fault::time_forfeit, fmt::format("no move within {:.3f}s", seconds_allowed),
                           fmt::format("{:.0f}", 1000 * overrun));
    };
    std::pair<int64_t, int64_t> progress;
    int idle_timeouts = 0;
    bool has_answered = true;
    while (!await_move(next_look(), result, has_answered)) {
        if (has_real_clock || thinking.seconds() >= seconds_allowed) {
            throw flag_fall();
        }
        if (is_past_limit(result.summary, limits())) {
            throw EngineFault(Fault::hang, "it searches on, far past its limit");
        }
        if (const std::pair now(result.summary.nodes(), result.summary.depth()); now > progress) {
            progress = now;
            idle_timeouts = 0;
            has_answered = true;
        } else if (std::exchange(has_answered, false) && idle_timeouts < kMostIdleTimeouts) {
            send(++idle_timeouts < kMostIdleTimeouts ? "isready\n" : "stop\n");
        } else {
            throw EngineFault(Fault::hang, fmt::format("no bestmove, and it does not answer{}", its_words()));
        }
    }
    result.seconds = thinking.seconds();
    result.lines = std::exchange(search_lines_, std::nullopt).value_or(std::vector<std::string>());
    is_pondering_ = false;
    if (!has_moved_) {
        refuse_if_it_reported_an_error();
        first_words_ = its_words();
        has_moved_ = true;
        player_.has_moved = true;
    }
    remarks_.clear();
    if (result.seconds > seconds_allowed) {
        throw flag_fall();
    }
    return result;
}

void Engine::quit() {
    send("quit\n");
    const Deadline deadline = Deadline::in_seconds(kExitGraceSeconds);
    while (const auto line = stderr_file_ ? dialogue_.receive(deadline) : std::nullopt) {
        pass_on(*line);
    }
    dialogue_.end(kExitGraceSeconds);
}

void Engine::send(std::string_view lines) {
    if (log_ && log_->wants_engine_lines()) {
        for (const std::string_view line : split(trim(lines), '\n')) {
            log_->engine_line(name(), MatchLog::Direction::to_engine, line);
        }
    }
    dialogue_.send(lines);
}

Engine::Reply Engine::receive(Deadline deadline, std::string_view awaited) {
    const std::optional<Reply> reply = receive_in_time(deadline);
    if (!reply) {
        throw EngineFault(Fault::hang, fmt::format("no {} in time{}", awaited, its_words()));
    }
    return *reply;
}

std::optional<Engine::Reply> Engine::receive_in_time(Deadline deadline) {
    constexpr std::array<std::string_view, 6> kKeywords = {"info",   "bestmove", "readyok",
                                                           "option", "id",       "uciok"};
    while (const std::optional<Dialogue::Line> line = dialogue_.receive(deadline)) {
        pass_on(*line);
        std::string_view fields = line->text;
        const std::string_view keyword = line->is_from_stderr ? "" : take_word(fields);
        std::string_view info_text = fields;
        if (keyword == "info" && take_word(info_text) == "string") {
            note_remark(info_text);
        } else if (std::ranges::find(kKeywords, keyword) != kKeywords.end()) {
            return Reply{keyword, fields};
        } else {
            note_remark(line->text);
        }
        // Its fate is settled, and it may have died behind a wrapper script that lives on.
        if (reported_error_ && deadline.left() > Deadline::Seconds(kExitGraceSeconds)) {
            deadline = Deadline::in_seconds(kExitGraceSeconds);
        }
    }
    refuse_if_it_reported_an_error();
    if (!dialogue_.is_closed()) {
        return std::nullopt;
    }
    const std::string ending = dialogue_.end(kExitGraceSeconds);
    if (!player_.has_moved && !remarks_.empty()) {
        throw Error("{} ended with {} before its first move{}", label(), ending, its_words());
    }
    throw EngineFault(Fault::crash, fmt::format("it ended with {}{}", ending, its_words()));
}

void Engine::pass_on(const Dialogue::Line& line) {
    // An engine that floods its output must not fill the memory.
    constexpr size_t kMostSearchLines = 10'000;
    constexpr size_t kLongestSearchLine = 4096;
    using enum MatchLog::Direction;
    if (log_ && log_->wants_engine_lines()) {
        log_->engine_line(name(), line.is_from_stderr ? from_stderr : from_engine, line.text);
    }
    if (line.is_from_stderr && stderr_file_) {
        stderr_file_->write(line.text);
    } else if (!line.is_from_stderr && search_lines_) {
        if (search_lines_->size() == kMostSearchLines) {
            search_lines_->erase(search_lines_->begin(), search_lines_->begin() + kMostSearchLines / 2);
        }
        search_lines_->emplace_back(trim(line.text).substr(0, kLongestSearchLine));
    }
}

void Engine::note_remark(std::string_view text) {
    std::string remark = printable(text);
    // After an error the first lines are the ones that explain.
    if (remark.empty() || (reported_error_ && remarks_.size() >= kRemarksKept)) {
        return;
    }
    if (!has_moved_ && !reported_error_ && tells_of_error(remark, player_.has_moved)) {
        reported_error_ = true;
        remarks_.clear();
    }
    remarks_.push_back(std::move(remark));
    if (remarks_.size() > kRemarksKept) {
        remarks_.pop_front();
    }
}

void Engine::refuse_if_it_reported_an_error() const {
    if (reported_error_) {
        throw Error("{} is not fit to play{}", label(), its_words());
    }
}

const std::string& Engine::name() const {
    return player_.name.empty() ? player_.settings.command : player_.name;
}

std::string Engine::its_words() const {
    return remarks_.empty() ? "" : fmt::format(" (it said: {})", fmt::join(remarks_, " | "));
}

}  // namespace plyline::match
