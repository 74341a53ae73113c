// One running UCI engine.
#pragma once

#include <atomic>
#include <deque>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "match/dialogue.h"
#include "match/engine_files.h"
#include "match/match_log.h"
#include "match/uci_text.h"

namespace plyline::match {

// A contestant: what all the processes of one engine share.
struct Player {
    explicit Player(const EngineSettings& engine)
        : settings(engine), program(find_program(engine)), name(engine.name) {}

    EngineSettings settings;
    Program program;
    std::string name;
    // What the engine calls itself, and its options Threads and Hash if it has them. Empty until it has
    // started.
    std::string own_name;
    std::string author;
    std::string threads;
    std::string hash;
    // Differs if the program, the net or the settings do. 0 until it is known.
    uint64_t signature = 0;
    // If one of these changes, a new process would be another player.
    std::vector<FileWatch> fixed_files;
    // Until then, an engine that dies and says why is taken to be set up wrongly.
    std::atomic<bool> has_moved = false;
    std::atomic<bool> has_started = false;
};

enum class Fault { time_forfeit, illegal_move, crash, hang };
inline constexpr size_t kFaultKinds = 4;

// Costs the engine its game. What stops the whole match is an Error instead.
class EngineFault : public std::runtime_error {
public:
    EngineFault(Fault fault, const std::string& detail, std::string evidence = "")
        : std::runtime_error(detail), fault_(fault), evidence_(std::move(evidence)) {}
    Fault fault() const { return fault_; }
    // The illegal move, or the milliseconds past the end of its time.
    const std::string& evidence() const { return evidence_; }

private:
    Fault fault_;
    std::string evidence_;
};

struct SearchResult {
    std::string move;
    std::string expected_reply;
    SearchSummary summary;
    double seconds = 0;
    std::vector<std::string> lines;  // All of its standard output, if that was asked for.
};

class Engine {
public:
    // Starts it and sets its options, or throws Error with what it said. `log` may be null. `own_options` are
    // for this process alone, and follow the player's.
    Engine(Player& player, const CallOffSwitch& call_off, MatchLog* log,
           const std::vector<OptionValue>& own_options = {});

    const Player& player() const { return player_; }
    const SearchLimits& limits() const { return player_.settings.limits; }

    const OfferedOption* offered(std::string_view name) const;

    // What it said to people before its first move, as " (it said: ...)", or nothing.
    const std::string& first_words() const { return first_words_; }

    // Between games.
    void send_option(const OptionValue& option);

    void use_one_thread();
    void start_game(bool is_chess960);

    // Sends the position and go commands and waits for the move. Throws EngineFault once the time, which may
    // be infinite, is up, or if the engine stops answering.
    SearchResult search(std::string_view commands, double seconds_allowed, bool keeps_lines = false);

    bool can_ponder() const { return can_ponder_; }
    // Sends the position and "go ponder". Either search("ponderhit") or stop_pondering() must follow.
    void ponder(std::string_view commands);
    bool is_pondering() const { return is_pondering_; }
    void stop_pondering();
    // Null for none.
    void listen_also_to(Engine* other) { dialogue_.drain_too(other ? &other->dialogue_ : nullptr); }

    // Lets it leave by itself. Destruction alone kills it.
    void quit();

private:
    struct Reply {
        std::string_view keyword;
        std::string_view fields;
    };

    void read_introduction();
    void introduce_player();
    void set_options(const std::vector<OptionValue>& own_options);
    std::optional<std::string> complaint_about(const OptionValue& option) const;
    void check_options() const;
    void wait_until_ready(std::optional<double> timeout);
    bool await_move(Deadline deadline, SearchResult& result, bool& has_answered);

    void send(std::string_view lines);
    std::optional<Reply> receive_in_time(Deadline deadline);
    Reply receive(Deadline deadline, std::string_view awaited);
    void pass_on(const Dialogue::Line& line);
    void note_remark(std::string_view text);
    void refuse_if_it_reported_an_error() const;
    const std::string& name() const;
    std::string label() const { return "engine " + name(); }
    std::string its_words() const;

    Player& player_;
    MatchLog* log_;
    std::optional<LineFile> stderr_file_;
    Dialogue dialogue_;
    std::string own_name_;
    std::string author_;
    std::optional<std::vector<std::string>> search_lines_;
    bool can_ponder_ = false;
    bool is_pondering_ = false;
    std::vector<OfferedOption> offered_;
    // By name in lower case. A tune looks up hundreds before every game.
    std::unordered_map<std::string, size_t> offered_places_;
    bool is_chess960_ = false;
    bool has_moved_ = false;
    // Its latest lines that were meant for people, and whether one from before its first move told of an
    // error.
    std::deque<std::string> remarks_;
    bool reported_error_ = false;
    std::string first_words_;
};

}  // namespace plyline::match
