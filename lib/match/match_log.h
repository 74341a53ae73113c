// Where a match's messages go: the console, and the file of -log.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "match/line_file.h"
#include "match/settings.h"

namespace plyline::match {

// With ? for any other byte, on which OpenBench's worker would fail.
std::string plain_ascii(std::string text);

// Safe from several threads at once.
class MatchLog {
public:
    using Printer = std::function<void(std::string_view lines)>;

    // Complaints go to `print` if there is one, and else to the console.
    MatchLog(LogSettings settings, Log& console, Printer print = {});

    Log& console() const { return console_; }
    const LogSettings& settings() const { return settings_; }

    void info(std::string_view message);
    void warn(std::string_view message);

    // To the file alone.
    void record(LogLevel level, std::string_view message);

    // Of an engine, in the form "Warning; ..." that fishtest looks for. Throws Error if the log is strict.
    void complain(std::string_view complaint, const std::vector<std::string>& evidence = {});

    enum class Direction { to_engine, from_engine, from_stderr };
    bool wants_engine_lines() const {
        return settings_.shows_engine_lines || (file_ && settings_.has_engine_lines);
    }
    void engine_line(std::string_view engine, Direction direction, std::string_view line);

private:
    void write(std::string_view label, std::string_view text);

    LogSettings settings_;
    Log& console_;
    Printer print_;
    std::mutex mutex_;
    std::optional<LineFile> file_;
};

}  // namespace plyline::match
