// The exceptions that the library throws. The tools' entry point turns each into one line and a status.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace plyline {

// Bad data or a failed operation: status 1. The message names the file, the record and the cause.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : Error(fmt::make_format_args(args...), format) {}

private:
    // Out of line and cold, which keeps the code of a throw small and away from the loop around it.
    [[gnu::cold]] Error(fmt::format_args values, fmt::string_view format);
};

// A wrong command line or a missing dependency: status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

// A signal asked us to stop: status 128 + its number. Not an Error, so that no handler of those hides it.
class Interrupted : public std::runtime_error {
public:
    explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal_(signal) {}
    int signal() const { return signal_; }

private:
    int signal_;
};

// Whoever read our output has gone. Unless a tool catches it, it ends quietly, as if by SIGPIPE.
class BrokenPipe : public std::runtime_error {
public:
    BrokenPipe() : std::runtime_error("broken pipe") {}
};

// Throws Error("SUBJECT: ACTION: the system's text for the code").
[[noreturn]] void throw_system_error(std::string_view subject, std::string_view action, int code = errno);

}  // namespace plyline
