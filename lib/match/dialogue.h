// Lines to and from a child process. No wait outlasts its deadline, a stop signal or the match.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "core/deadline.h"
#include "match/child_process.h"

namespace plyline::match {

// Thrown out of every wait once the match has been called off.
class CalledOff : public std::exception {};

class CallOffSwitch {
public:
    CallOffSwitch();
    void call_off() const;
    int descriptor() const { return event_.get(); }

    // Throws CalledOff or Interrupted as soon as either is due.
    void sleep(double seconds) const;

private:
    Descriptor event_;
};

class Dialogue {
public:
    struct Line {
        std::string_view text;  // Valid until the next call.
        bool is_from_stderr;
    };

    Dialogue(const Program& program, const CallOffSwitch& call_off)
        : process_(program), call_off_(call_off) {}

    // Never waits: what does not fit in the pipe follows during receive().
    void send(std::string_view text);

    // Nothing at the deadline, or once the child has closed its output and all that it said has been read.
    std::optional<Line> receive(Deadline deadline);
    bool is_closed() const { return output_.is_closed(); }

    // While this one waits, it also takes in what that one says, which may be null. A full pipe would halt a
    // pondering engine.
    void drain_too(Dialogue* other) { other_ = other; }

    std::string end(double grace_seconds) { return process_.end(grace_seconds); }

private:
    class Inbox {
    public:
        // Takes in what is there. Returns whether there was anything.
        bool fill_from(int descriptor);
        std::optional<std::string_view> take_line();
        bool is_closed() const { return is_closed_; }
        bool has_room() const;
        void close();

    private:
        std::string text_;
        size_t taken_ = 0;
        bool is_closed_ = false;
    };

    void flush();
    void wait_until(Deadline deadline);

    ChildProcess process_;
    const CallOffSwitch& call_off_;
    Dialogue* other_ = nullptr;
    std::string unsent_;
    Inbox output_;
    Inbox errors_;
    Deadline::Clock::time_point last_look_;
};

}  // namespace plyline::match
