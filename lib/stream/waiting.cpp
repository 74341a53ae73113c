#include "stream/waiting.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/signals.h"

namespace plyline::stream {

using std::chrono::milliseconds;

// The longest patience is what poll() can take: 24 days.
Deadline::Deadline(milliseconds patience)
    : moment_(std::chrono::steady_clock::now() + std::min(patience, milliseconds(INT_MAX))) {}

milliseconds Deadline::left() const {
    return std::max(std::chrono::ceil<milliseconds>(moment_ - std::chrono::steady_clock::now()),
                    milliseconds(0));
}

bool wait_for_input(int descriptor, const Deadline& deadline) {
    do {
        std::array<pollfd, 2> watched = {{{descriptor, POLLIN, 0}, {stop_descriptor(), POLLIN, 0}}};
        poll(watched.data(), watched.size(), static_cast<int>(deadline.left().count()));
        if (watched[0].revents != 0) {
            return true;
        }
    } while (stop_signal() == 0 && !deadline.has_passed());
    return false;
}

void pause_for(milliseconds time) {
    wait_for_input(-1, Deadline(time));
}

}  // namespace plyline::stream
