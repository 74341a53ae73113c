// Where a tool's messages and progress go. The library is handed one and never prints for itself.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace plyline {

// Safe from several threads at once.
class Log {
public:
    // Says nothing.
    Log() = default;

    // Starts each line with the tool's name, since the tools of a pipeline share one stderr.
    Log(std::string tool, int descriptor);
    Log(const Log&) = delete;
    Log& operator=(const Log&) = delete;
    ~Log();

    // Leaves only errors.
    void set_quiet(bool is_quiet) { is_quiet_ = is_quiet; }

    // Leaves all but progress.
    void hide_progress() { shows_progress_ = false; }

    template <typename... Args>
    void info(fmt::format_string<Args...> format, Args&&... args) {
        note(fmt::format(format, std::forward<Args>(args)...));
    }

    template <typename... Args>
    void warn(fmt::format_string<Args...> format, Args&&... args) {
        note("warning: " + fmt::format(format, std::forward<Args>(args)...));
    }

    void error(std::string_view message);

    // Call as often as convenient. A terminal shows one line that changes, with a bar if the share done is
    // known; anything else gets a plain line now and then.
    void progress(std::string_view status, std::optional<double> share_done = std::nullopt);

private:
    using Clock = std::chrono::steady_clock;

    void note(std::string_view message);
    void write_line(std::string_view message);
    void write(std::string_view text) const;

    std::string tool_;
    int descriptor_ = -1;
    bool is_terminal_ = false;
    bool is_quiet_ = false;
    bool shows_progress_ = true;
    bool shows_bar_ = false;
    Clock::time_point started_ = Clock::now();
    Clock::time_point last_progress_ = started_;
    std::mutex mutex_;
};

}  // namespace plyline
