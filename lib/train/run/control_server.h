// The trainer's end of the control socket. A thread of its own talks to clients, so that none can hold up
// training, and status is answered even in the middle of a long step, validation or save.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/log.h"
#include "train/run/control_message.h"

namespace plyline::train {

// A request that only the training thread can carry out.
struct PendingRequest {
    ControlRequest request;
    stream::Channel client;
};

// For the training thread. Until a client comes, no call allocates or enters the kernel.
class ControlServer {
public:
    // The caller holds the run's lock. A folder that can hold no socket costs a warning, not the run.
    ControlServer(const std::string& run, RunStatus status, Log& log);
    ControlServer(const ControlServer&) = delete;
    ControlServer& operator=(const ControlServer&) = delete;

    // Gives each client that still waits the last status.
    ~ControlServer();

    template <typename Change>
    void update(const Change& change) {
        const std::scoped_lock lock(mutex_);
        change(status_);
    }

    RunStatus status() const;
    bool is_asked_to_stop() const { return is_asked_to_stop_; }
    std::optional<PendingRequest> next_errand();

private:
    void serve();
    void wait_for_clients();
    void admit_clients();
    void hear_clients();
    bool hear(stream::Channel& client);

    stream::RunAddress place_;
    Descriptor socket_;
    Descriptor quit_event_;

    mutable std::mutex mutex_;  // For the status and the errands.
    RunStatus status_;
    std::deque<PendingRequest> errands_;
    std::atomic<bool> has_errands_ = false;
    std::atomic<bool> is_asked_to_stop_ = false;
    std::atomic<bool> is_quitting_ = false;

    // These belong to the thread.
    std::vector<stream::Channel> silent_clients_;
    std::vector<stream::Channel> awaiting_end_;
    std::thread thread_;
};

}  // namespace plyline::train
