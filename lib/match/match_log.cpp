#include "match/match_log.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "match/local_time.h"

namespace plyline::match {

std::string plain_ascii(std::string text) {
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

MatchLog::MatchLog(LogSettings settings, Log& console, Printer print)
    : settings_(std::move(settings)), console_(console), print_(std::move(print)) {
    using enum LineFile::Mode;
    if (settings_.file.empty()) {
        return;
    }
    if (settings_.is_compressed) {
        file_.emplace(settings_.file + local_time("%Y-%m-%dT.%H.%M.%S.gz"), replace_compressed);
    } else {
        file_.emplace(settings_.file, settings_.appends ? append : replace);
    }
}

void MatchLog::info(std::string_view message) {
    console_.info("{}", message);
    record(LogLevel::info, message);
}

void MatchLog::warn(std::string_view message) {
    console_.warn("{}", message);
    record(LogLevel::warn, message);
}

void MatchLog::record(LogLevel level, std::string_view message) {
    constexpr std::array kLabels = {"TRACE", "INFO", "WARN", "ERR", "FATAL"};
    if (file_ && level >= settings_.level) {
        write(kLabels[static_cast<size_t>(level)], fmt::format("match-run --- {}", message));
    }
}

void MatchLog::complain(std::string_view complaint, const std::vector<std::string>& evidence) {
    std::string text = fmt::format("Warning; {}", complaint);
    for (const std::string& line : evidence) {
        text += (settings_.has_one_line_warnings || !print_ ? " :: " : "\n") + plain_ascii(line);
    }
    record(LogLevel::warn, text);
    if (print_) {
        print_(text + '\n');
    } else {
        console_.info("{}", text);
    }
    if (settings_.is_strict) {
        throw Error("-strict ends the match at this warning: {}", complaint);
    }
}

void MatchLog::engine_line(std::string_view engine, Direction direction, std::string_view line) {
    const bool is_sent = direction == Direction::to_engine;
    if (settings_.shows_engine_lines) {
        console_.info("engine {} {} {}", engine, is_sent ? '<' : '>', line);
    }
    if (file_ && settings_.has_engine_lines) {
        write("Engine", fmt::format(" {}{} {} {}", direction == Direction::from_stderr ? "<stderr> " : "",
                                    engine, is_sent ? "<---" : "--->", line));
    }
}

void MatchLog::write(std::string_view label, std::string_view text) {
    std::timespec now = {};
    std::timespec_get(&now, TIME_UTC);
    const std::scoped_lock lock(mutex_);
    file_->write(fmt::format("[{:<6}] [{}.{:06}] <{:>20}> {}", label, local_time("%H:%M:%S", now.tv_sec),
                             now.tv_nsec / 1000, syscall(SYS_gettid), text));
}

}  // namespace plyline::match
