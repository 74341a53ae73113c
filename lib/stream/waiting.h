// Waits that end at a deadline or a stop signal, so that no peer can hold us up.
#pragma once

#include <chrono>

namespace plyline::stream {

// How long a side sleeps before it looks whether the other is still there.
inline constexpr std::chrono::milliseconds kProbeInterval{25};

class Deadline {
public:
    explicit Deadline(std::chrono::milliseconds patience);

    // Rounded up, and 0 once it has passed.
    std::chrono::milliseconds left() const;
    bool has_passed() const { return left().count() == 0; }

private:
    std::chrono::steady_clock::time_point moment_;
};

// Whether a read would return at once, with bytes or with the end.
bool wait_for_input(int descriptor, const Deadline& deadline);

// Returns early if a stop signal arrives.
void pause_for(std::chrono::milliseconds time);

}  // namespace plyline::stream
