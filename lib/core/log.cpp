#include "core/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace plyline {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

size_t terminal_columns(int descriptor) {
    winsize size = {};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

std::string progress_bar(double share_done) {
    constexpr size_t kBarWidth = 12;
    const auto filled = static_cast<size_t>(std::clamp(share_done, 0.0, 1.0) * kBarWidth);
    return fmt::format("[{:<{}}] ", std::string(filled, '#'), kBarWidth);
}

}  // namespace

Log::Log(std::string tool, int descriptor)
    : tool_(std::move(tool)), descriptor_(descriptor), is_terminal_(isatty(descriptor) != 0) {}

Log::~Log() {
    if (shows_bar_) {
        write(kEraseLine);
    }
}

void Log::error(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    write_line(fmt::format("error: {}", message));
}

void Log::note(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    if (!is_quiet_) {
        write_line(message);
    }
}

void Log::progress(std::string_view status, std::optional<double> share_done) {
    using namespace std::chrono_literals;
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    // Plain lines thin out as the job goes on, so that a month's log stays small.
    const Clock::duration pause =
        is_terminal_ ? 100ms : std::clamp<Clock::duration>((now - started_) / 4, 10s, 10min);
    if (is_quiet_ || !shows_progress_ || now - last_progress_ < pause) {
        return;
    }
    last_progress_ = now;
    if (!is_terminal_) {
        write_line(status);
        return;
    }
    const std::string line = (share_done ? progress_bar(*share_done) : "") + std::string(status);
    write(std::string(kEraseLine) + line.substr(0, terminal_columns(descriptor_) - 1));
    shows_bar_ = true;
}

void Log::write_line(std::string_view message) {
    std::string line(message);
    std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    // The bar to erase may be that of another tool in the pipeline.
    write(fmt::format("{}{}: {}\n", is_terminal_ ? kEraseLine : "", tool_, line));
    shows_bar_ = false;
}

// A message that cannot be written is no reason to stop the work.
void Log::write(std::string_view text) const {
    while (descriptor_ >= 0 && !text.empty()) {
        const ssize_t count = ::write(descriptor_, text.data(), text.size());
        if (count > 0) {
            text.remove_prefix(static_cast<size_t>(count));
        } else if (errno != EINTR) {
            return;
        }
    }
}

}  // namespace plyline
