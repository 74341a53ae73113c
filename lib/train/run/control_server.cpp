#include "train/run/control_server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "core/error.h"

namespace plyline::train {
namespace {

// Clients may not use up the descriptors that a save needs.
constexpr size_t kMostSilentClients = 32;
constexpr size_t kMostWaitingClients = 128;

// After a failure such as a lack of descriptors or memory, which would otherwise make the thread spin.
constexpr std::chrono::milliseconds kControlBackOff(20);

}  // namespace

ControlServer::ControlServer(const std::string& run, RunStatus status, Log& log)
    : place_(run, kControlSocketName),
      socket_(place_.listen()),
      quit_event_(socket_ ? eventfd(0, EFD_CLOEXEC) : -1),
      status_(std::move(status)) {
    if (!quit_event_) {
        log.warn("{}: cannot listen: {}; train-ctl cannot reach this trainer", place_.path(),
                 std::generic_category().message(errno));
        return;
    }
    thread_ = std::thread([this] { serve(); });
}

ControlServer::~ControlServer() {
    if (socket_) {
        unlink(place_.address().c_str());
    }
    if (!thread_.joinable()) {
        return;
    }
    is_quitting_ = true;
    eventfd_write(quit_event_.get(), 1);
    thread_.join();
    try {
        for (const PendingRequest& errand : errands_) {
            send_reply(errand.client,
                       {.is_refusal = true, .remark = "the trainer has ended", .status = status_});
        }
        for (const stream::Channel& client : awaiting_end_) {
            send_reply(client, {.status = status_});
        }
    } catch (const std::exception&) {
        return;  // They see the socket close, and read the run's files.
    }
}

RunStatus ControlServer::status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
}

std::optional<PendingRequest> ControlServer::next_errand() {
    if (!has_errands_) {
        return std::nullopt;
    }
    const std::scoped_lock lock(mutex_);
    PendingRequest errand = std::move(errands_.front());
    errands_.pop_front();
    has_errands_ = !errands_.empty();
    return errand;
}

void ControlServer::serve() {
    while (!is_quitting_) {
        try {
            wait_for_clients();
            hear_clients();
        } catch (const std::exception&) {
            std::this_thread::sleep_for(kControlBackOff);
        }
    }
}

void ControlServer::wait_for_clients() {
    std::array<pollfd, 2 + kMostSilentClients> watched = {
        {{socket_.get(), POLLIN, 0}, {quit_event_.get(), POLLIN, 0}}};
    size_t count = 2;
    for (const stream::Channel& client : silent_clients_) {
        watched.at(count++) = {client.descriptor(), POLLIN, 0};
    }
    poll(watched.data(), count, -1);
    if (watched.front().revents != 0) {
        admit_clients();
    }
}

// One at a time, so that each is heard before a flood can push it out.
void ControlServer::admit_clients() {
    std::optional<stream::Channel> client = stream::accept_channel(socket_);
    if (!client) {
        std::this_thread::sleep_for(kControlBackOff);
        return;
    }
    if (silent_clients_.size() == kMostSilentClients) {
        silent_clients_.erase(silent_clients_.begin());
    }
    silent_clients_.push_back(std::move(*client));
}

void ControlServer::hear_clients() {
    std::erase_if(awaiting_end_, [](const stream::Channel& client) { return client.is_closed(); });
    for (auto client = silent_clients_.begin(); client != silent_clients_.end();) {
        try {
            client = hear(*client) ? silent_clients_.erase(client) : client + 1;
        } catch (const Error& error) {
            send_reply(*client, {.is_refusal = true, .remark = error.what(), .status = status()});
            client = silent_clients_.erase(client);
        }
    }
}

// Whether the client is dealt with, or has been moved elsewhere.
bool ControlServer::hear(stream::Channel& client) {
    const bool was_closed = client.is_closed();
    const std::optional<ControlRequest> request = receive_request(client);
    if (!request) {
        return was_closed;
    }
    if (request->order == Order::status) {
        send_reply(client, {.status = status()});
        return true;
    }
    const std::scoped_lock lock(mutex_);
    if (request->order != Order::stop && errands_.size() + awaiting_end_.size() >= kMostWaitingClients) {
        throw Error("{} clients are waiting for the trainer already", kMostWaitingClients);
    }
    if (request->order == Order::stop || request->order == Order::wait) {
        is_asked_to_stop_ = is_asked_to_stop_ || request->order == Order::stop;
        awaiting_end_.push_back(std::move(client));
    } else {
        errands_.push_back({*request, std::move(client)});
        has_errands_ = true;
    }
    return true;
}

}  // namespace plyline::train
