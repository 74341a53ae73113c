#include "core/signals.h"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

#include "core/error.h"

namespace plyline {
namespace {

std::atomic<int> first_stop_signal = 0;
std::atomic<int> stop_event = -1;

void record_stop_signal(int signal) {
    const int saved_errno = errno;
    int none = 0;
    first_stop_signal.compare_exchange_strong(none, signal);
    eventfd_write(stop_event, 1);
    errno = saved_errno;
}

}  // namespace

void watch_stop_signals() {
    if (stop_event >= 0) {
        return;
    }
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_event < 0) {
        throw_system_error("signals", "cannot watch");
    }
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action = {};
        sigaction(signal, nullptr, &action);
        if (signal == SIGHUP && action.sa_handler == SIG_IGN) {
            continue;
        }
        action = {};
        action.sa_handler = record_stop_signal;
        sigaction(signal, &action, nullptr);
    }
}

int stop_signal() {
    return first_stop_signal;
}

void throw_if_stopped() {
    if (const int signal = stop_signal()) {
        throw Interrupted(signal);
    }
}

int stop_descriptor() {
    return stop_event;
}

}  // namespace plyline
