#include "match/dialogue.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>

#include "core/error.h"
#include "core/signals.h"

namespace plyline::match {
namespace {

// All that a pipe holds, so one read leaves nothing behind.
constexpr size_t kPipeBytes = size_t{1} << 16;
constexpr size_t kLongestEngineLine = size_t{1} << 20;

}  // namespace

CallOffSwitch::CallOffSwitch() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!event_) {
        throw_system_error("the match", "cannot make an event");
    }
}

void CallOffSwitch::call_off() const {
    eventfd_write(event_.get(), 1);
}

void CallOffSwitch::sleep(double seconds) const {
    std::array<pollfd, 2> watched = {{{descriptor(), POLLIN, 0}, {stop_descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(Deadline::in_seconds(seconds).left().count()));
    throw_if_stopped();
    if (watched[0].revents != 0) {
        throw CalledOff();
    }
}

bool Dialogue::Inbox::has_room() const {
    return !is_closed_ && text_.size() - taken_ + kPipeBytes < kLongestEngineLine;
}

bool Dialogue::Inbox::fill_from(int descriptor) {
    std::array<char, kPipeBytes> buffer;
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count <= 0) {
        if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            close();
        }
        return false;
    }
    text_.erase(0, std::exchange(taken_, 0));
    text_.append(buffer.data(), static_cast<size_t>(count));
    if (text_.size() > kLongestEngineLine) {
        text_ += '\n';
    }
    return true;
}

void Dialogue::Inbox::close() {
    if (!std::exchange(is_closed_, true) && taken_ < text_.size()) {
        text_ += '\n';
    }
}

std::optional<std::string_view> Dialogue::Inbox::take_line() {
    const size_t end = text_.find('\n', taken_);
    if (end == std::string::npos) {
        return std::nullopt;
    }
    const size_t begin = std::exchange(taken_, end + 1);
    return std::string_view(text_).substr(begin, end - begin);
}

void Dialogue::send(std::string_view text) {
    unsent_ += text;
    flush();
}

void Dialogue::flush() {
    const ssize_t count = write(process_.input(), unsent_.data(), unsent_.size());
    if (count >= 0) {
        unsent_.erase(0, static_cast<size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
        // It has gone or stopped listening, which receive() finds out.
        unsent_.clear();
    }
}

std::optional<Dialogue::Line> Dialogue::receive(Deadline deadline) {
    while (true) {
        if (const auto line = errors_.take_line()) {
            return Line{*line, true};
        }
        if (const auto line = output_.take_line()) {
            return Line{*line, false};
        }
        // There is one last look after the deadline, in case it was we who were held up.
        if (output_.is_closed() || deadline.has_passed(last_look_)) {
            return std::nullopt;
        }
        wait_until(deadline);
    }
}

void Dialogue::wait_until(Deadline deadline) {
    last_look_ = Deadline::Clock::now();
    const bool drains_output = other_ != nullptr && other_->output_.has_room();
    const bool drains_errors = other_ != nullptr && other_->errors_.has_room();
    std::array<pollfd, 7> watched = {{{process_.output(), POLLIN, 0},
                                      {errors_.is_closed() ? -1 : process_.errors(), POLLIN, 0},
                                      {unsent_.empty() ? -1 : process_.input(), POLLOUT, 0},
                                      {call_off_.descriptor(), POLLIN, 0},
                                      {stop_descriptor(), POLLIN, 0},
                                      {drains_output ? other_->process_.output() : -1, POLLIN, 0},
                                      {drains_errors ? other_->process_.errors() : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(deadline.left().count()));
    const auto& [output, errors, input, call_off, stop, others_output, others_errors] = watched;
    throw_if_stopped();
    if (call_off.revents != 0) {
        throw CalledOff();
    }
    if (input.revents != 0) {
        flush();
    }
    if (others_output.revents != 0) {
        other_->output_.fill_from(others_output.fd);
    }
    if (others_errors.revents != 0) {
        other_->errors_.fill_from(others_errors.fd);
    }
    if (errors.revents != 0) {
        errors_.fill_from(errors.fd);
    }
    if (output.revents != 0 && !output_.fill_from(output.fd) && output_.is_closed()) {
        // Its last words may be on stderr.
        errors_.fill_from(process_.errors());
        errors_.close();
    }
}

}  // namespace plyline::match
