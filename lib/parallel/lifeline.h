// A connection between rank 0 and another rank. It carries a few lines of text, and none of the training.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/descriptor.h"

namespace plyline::parallel {

// A line is one of these words, and then its text.
inline constexpr std::string_view kAlive = "alive";
inline constexpr std::string_view kFailed = "failed";  // Why the ranks must end.
inline constexpr std::string_view kDone = "done";

struct Line {
    std::string word;
    std::string text;
};

// Nothing here waits.
class Lifeline {
public:
    explicit Lifeline(Descriptor socket) : socket_(std::move(socket)) {}

    const Descriptor& socket() const { return socket_; }

    // A peer that has gone, or has long stopped reading, is no error.
    void send(std::string_view word, std::string_view text = "") const;
    std::optional<Line> receive();

    // Whether receive() has met the end, or a line that is too long to be ours.
    bool is_cut() const { return is_cut_; }

private:
    Descriptor socket_;
    std::string received_;
    bool is_cut_ = false;
};

}  // namespace plyline::parallel
