#include "match/engine.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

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

Engine::Engine(Player& player, const CallOffSwitch& call_off, Log* trace)
    : player_(player), trace_(trace), dialogue_(player.program, call_off) {
    for (const FileWatch& file : player.fixed_files) {
        if (file.has_changed()) {
            throw Error("{} has changed during the match, so {} would be another player",
                        file.path().lexically_normal().string(), label());
        }
    }
    try {
        read_introduction();
        set_options();
    } catch (const EngineFault& fault) {
        throw Error("{} does not start: {}", label(), fault.what());
    }
}

void Engine::read_introduction() {
    send("uci\n");
    const Deadline deadline = Deadline::in_seconds(limits().timeout);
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
        } else if (reply.keyword == "id" && take_word(reply.fields) == "name") {
            own_name_ = printable(reply.fields);
        }
    }
    // So far it could speak only of its defaults, which the options may replace.
    remarks_.clear();
    reported_error_ = false;
}

// They are sent before they are checked, so that a refusal can quote the engine.
void Engine::set_options() {
    // As in fastchess, Threads goes first, since engines clear their hash table with all of them.
    std::vector<OptionValue> options = player_.settings.options;
    std::ranges::stable_partition(options,
                                  [](const auto& option) { return to_lower(option.name) == "threads"; });
    for (const auto& [name, value] : options) {
        const OfferedOption* option = offered(name);
        if (!option || option->type != "button") {
            send(fmt::format("setoption name {} value {}\n", option ? option->name : name, value));
        } else if (value == "true") {
            send(fmt::format("setoption name {}\n", option->name));
        }
    }
    wait_until_ready();
    check_options();
    refuse_if_it_reported_an_error();
}

void Engine::check_options() const {
    for (const auto& [name, value] : player_.settings.options) {
        const OfferedOption* option = offered(name);
        if (!option) {
            std::vector<std::string> names(offered_.size());
            std::ranges::transform(offered_, names.begin(), &OfferedOption::name);
            throw UsageError("{} has no option {}{}{}", label(), quote(name), its_words(),
                             suggest_nearest(name, names));
        }
        if (const auto objection = option->objection_to(value)) {
            throw UsageError("{}: option {} takes {}, not {}{}", label(), name, *objection, quote(value),
                             its_words());
        }
    }
}

const OfferedOption* Engine::offered(std::string_view name) const {
    const auto found =
        std::ranges::find(offered_, to_lower(name), [](const auto& option) { return to_lower(option.name); });
    return found == offered_.end() ? nullptr : &*found;
}

void Engine::wait_until_ready() {
    send("isready\n");
    const Deadline deadline = Deadline::in_seconds(limits().timeout);
    while (receive(deadline, "readyok").keyword != "readyok") {
    }
}

void Engine::set_option(std::string_view name, std::string_view value) {
    send(fmt::format("setoption name {} value {}\n", offered(name)->name, value));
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
    send("ucinewgame\n");
    wait_until_ready();
}

bool Engine::await_move(Deadline deadline, SearchResult& result, bool& has_answered) {
    while (std::optional<Reply> reply = receive_in_time(deadline)) {
        if (reply->keyword == "bestmove") {
            result.move = take_word(reply->fields);
            return true;
        }
        if (reply->keyword == "info") {
            const auto is_past_soft_limit = [&] {
                return std::cmp_greater_equal(result.summary.nodes(),
                                              limits().soft_nodes.value_or(UINT64_MAX));
            };
            const bool is_stopping = is_past_soft_limit();
            result.summary.add_info(reply->fields);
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
SearchResult Engine::search(std::string_view commands, double seconds_allowed) {
    SearchResult result;
    send(commands);
    // Only now, so that the engine is never charged for a delay of ours in sending.
    const Stopwatch thinking;
    const bool has_real_clock = seconds_allowed <= kLongestRealClock || (!limits().nodes && !limits().depth);
    const double patience = has_real_clock ? seconds_allowed : limits().timeout;
    const auto next_look = [&] {
        return Deadline::in_seconds(std::min(patience, seconds_allowed - thinking.seconds()));
    };
    const auto flag_fall = [&] {
        return EngineFault(Fault::time_forfeit, fmt::format("no move within {:.3f}s", seconds_allowed));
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
    dialogue_.end(kExitGraceSeconds);
}

void Engine::send(std::string_view lines) {
    if (trace_) {
        for (const std::string_view line : split(trim(lines), '\n')) {
            trace_->info("{} < {}", label(), line);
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
        if (trace_) {
            trace_->info("{} > {}", label(), line->text);
        }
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

std::string Engine::label() const {
    return "engine " + (player_.name.empty() ? player_.settings.command : player_.name);
}

std::string Engine::its_words() const {
    return remarks_.empty() ? "" : fmt::format(" (it said: {})", fmt::join(remarks_, " | "));
}

}  // namespace plyline::match
