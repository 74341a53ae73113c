// Short messages, with descriptors, between two processes of one user. A channel sets up a ring, and then
// shows each side whether the other lives: the kernel closes it however a process ends.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.h"

namespace plyline::stream {

enum class MessageKind : uint32_t {
    welcome = 1,  // From a listener: its batch size in 8 bytes, its net, and after a zero byte any greeting.
    opening = 2,  // From its producer: the encoded Opening.
    grant = 3,    // From a consumer: a label with the cursor to go on from; a ring and a doorbell.
    refusal = 4,  // From a listener: the reason.
    goodbye = 5,  // From a consumer that ends of its own accord.
    request = 6,  // To a trainer's control socket, which answers with a reply or a refusal.
    reply = 7,
};

struct Message {
    MessageKind kind = MessageKind::goodbye;
    std::vector<std::byte> body;
    std::vector<Descriptor> descriptors;
};

// Nothing here waits.
class Channel {
public:
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    int descriptor() const { return socket_.get(); }
    bool is_same_user() const;

    // For messages only: it is 0 across PID namespaces.
    int peer_process() const;

    // False if the message could not be sent, as when the peer has gone.
    bool send(MessageKind kind, std::span<const std::byte> body = {},
              std::initializer_list<int> descriptors = {}) const noexcept;

    // Throws Error, starting with `name`, for a message of another version or over the limits.
    std::optional<Message> receive(std::string_view name) const;

    // Whether the peer has closed its end. What it sent before can still be received.
    bool is_closed() const;

private:
    Descriptor socket_;
};

// In these, an address is a path, or an abstract name after a zero byte. A failure leaves errno set.

std::optional<Channel> connect_channel(const std::string& address);

// A path gets mode 0600.
Descriptor listen_for_channels(const std::string& address);

// The next waiting connection, unless it is another user's, which is closed.
std::optional<Channel> accept_channel(const Descriptor& listener);

// The abstract address at which the writer of a pipe listens for its reader; nothing for any other file.
// A relay puts them on different pipes, so they never meet, and the relay gets every byte.
std::optional<std::string> pipe_address(int descriptor);

// A socket in a run's folder, by an address that is short whatever the folder's path.
class RunAddress {
public:
    // Check it with operator bool, which leaves errno as the failure set it.
    explicit RunAddress(const std::string& run_folder, std::string_view socket_name = "streams.sock");

    explicit operator bool() const { return static_cast<bool>(folder_); }
    const std::string& path() const { return path_; }  // For messages.
    std::string address() const;

    // The caller holds the run's lock, so a socket that is there is a killed trainer's, and is replaced.
    Descriptor listen() const;

private:
    std::string socket_name_;
    std::string path_;
    Descriptor folder_;
};

}  // namespace plyline::stream
