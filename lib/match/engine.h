// One running UCI engine.
#pragma once

#include <atomic>
#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/log.h"
#include "match/dialogue.h"
#include "match/engine_files.h"
#include "match/uci_text.h"

namespace plyline::match {

// A contestant: what all the processes of one engine share.
struct Player {
    explicit Player(const EngineSettings& engine)
        : settings(engine), program(find_program(engine)), name(engine.name) {}

    EngineSettings settings;
    Program program;
    std::string name;
    // Differs if the program, the net or the settings do. 0 until it is known.
    uint64_t signature = 0;
    // If one of these changes, a new process would be another player.
    std::vector<FileWatch> fixed_files;
    // Until then, an engine that dies and says why is taken to be set up wrongly.
    std::atomic<bool> has_moved = false;
};

enum class Fault { time_forfeit, illegal_move, crash, hang };
inline constexpr size_t kFaultKinds = 4;

// Costs the engine its game. What stops the whole match is an Error instead.
class EngineFault : public std::runtime_error {
public:
    EngineFault(Fault fault, const std::string& detail) : std::runtime_error(detail), fault_(fault) {}
    Fault fault() const { return fault_; }

private:
    Fault fault_;
};

struct SearchResult {
    std::string move;
    SearchSummary summary;
    double seconds = 0;
};

class Engine {
public:
    // Starts it and sets its options, or throws Error with what it said. `trace` may be null.
    Engine(Player& player, const CallOffSwitch& call_off, Log* trace);

    const std::string& own_name() const { return own_name_; }
    const SearchLimits& limits() const { return player_.settings.limits; }

    const OfferedOption* offered(std::string_view name) const;

    // What it said to people before its first move, as " (it said: ...)", or nothing.
    const std::string& first_words() const { return first_words_; }

    // Between games. It must offer the option.
    void set_option(std::string_view name, std::string_view value);

    void use_one_thread();
    void start_game(bool is_chess960);

    // Sends the position and go commands and waits for the move. Throws EngineFault once the time, which may
    // be infinite, is up, or if the engine stops answering.
    SearchResult search(std::string_view commands, double seconds_allowed);

    // Lets it leave by itself. Destruction alone kills it.
    void quit();

private:
    struct Reply {
        std::string_view keyword;
        std::string_view fields;
    };

    void read_introduction();
    void set_options();
    void check_options() const;
    void wait_until_ready();
    bool await_move(Deadline deadline, SearchResult& result, bool& has_answered);

    void send(std::string_view lines);
    std::optional<Reply> receive_in_time(Deadline deadline);
    Reply receive(Deadline deadline, std::string_view awaited);
    void note_remark(std::string_view text);
    void refuse_if_it_reported_an_error() const;
    std::string label() const;
    std::string its_words() const;

    Player& player_;
    Log* trace_;
    Dialogue dialogue_;
    std::string own_name_;
    std::vector<OfferedOption> offered_;
    bool is_chess960_ = false;
    bool has_moved_ = false;
    // Its latest lines that were meant for people, and whether one from before its first move told of an
    // error.
    std::deque<std::string> remarks_;
    bool reported_error_ = false;
    std::string first_words_;
};

}  // namespace plyline::match
