#include "stream/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "stream/opening.h"

namespace plyline::stream {
namespace {

constexpr size_t kMostDescriptors = 2;
constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

struct MessageHead {
    uint32_t version = kStreamVersion;
    MessageKind kind = MessageKind::goodbye;
};

// The arguments of sendmsg() and recvmsg().
struct Envelope {
    explicit Envelope(std::span<std::byte> body) : parts{{{&head, sizeof head}, {body.data(), body.size()}}} {
        message.msg_iov = parts.data();
        message.msg_iovlen = parts.size();
        message.msg_control = control.data();
        message.msg_controllen = control.size();
    }
    Envelope(const Envelope&) = delete;
    Envelope& operator=(const Envelope&) = delete;

    MessageHead head;
    std::array<iovec, 2> parts;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control = {};
    msghdr message = {};
};

std::vector<Descriptor> received_descriptors(const msghdr& message) {
    std::vector<Descriptor> descriptors;
    const cmsghdr* control = CMSG_FIRSTHDR(&message);
    if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS) {
        const auto* numbers = reinterpret_cast<const std::byte*>(CMSG_DATA(control));
        for (size_t offset = 0; CMSG_LEN(offset) < control->cmsg_len; offset += sizeof(int)) {
            descriptors.emplace_back(load_little<int>(numbers + offset));
        }
    }
    return descriptors;
}

ucred peer_credentials(const Descriptor& socket) {
    ucred peer = {0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
    socklen_t size = sizeof peer;
    getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

// `attach` is bind() or connect().
Descriptor attached_socket(const std::string& address, int (*attach)(int, const sockaddr*, socklen_t)) {
    sockaddr_un place = {};
    place.sun_family = AF_UNIX;
    const size_t length = address.copy(place.sun_path, sizeof place.sun_path - 1);
    Descriptor attached(socket(AF_UNIX, SOCK_SEQPACKET | kSocketFlags, 0));
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
    if (!attached || attach(attached.get(), reinterpret_cast<const sockaddr*>(&place), size) != 0) {
        return {};
    }
    return attached;
}

}  // namespace

bool Channel::is_same_user() const {
    return peer_credentials(socket_).uid == geteuid();
}

int Channel::peer_process() const {
    return peer_credentials(socket_).pid;
}

bool Channel::send(MessageKind kind, std::span<const std::byte> body,
                   std::initializer_list<int> descriptors) const noexcept {
    Envelope envelope({const_cast<std::byte*>(body.data()), body.size()});
    envelope.head.kind = kind;
    const size_t bytes = std::min(descriptors.size(), kMostDescriptors) * sizeof(int);
    envelope.message.msg_controllen = bytes == 0 ? 0 : CMSG_SPACE(bytes);
    if (cmsghdr* control = CMSG_FIRSTHDR(&envelope.message)) {
        control->cmsg_level = SOL_SOCKET;
        control->cmsg_type = SCM_RIGHTS;
        control->cmsg_len = CMSG_LEN(bytes);
        std::memcpy(CMSG_DATA(control), descriptors.begin(), bytes);
    }
    return sendmsg(socket_.get(), &envelope.message, MSG_NOSIGNAL) >= 0;
}

std::optional<Message> Channel::receive(std::string_view name) const {
    pollfd watched = {socket_.get(), POLLIN, 0};
    while (poll(&watched, 1, 0) < 0 && errno == EINTR) {
    }
    if (watched.revents == 0) {
        return std::nullopt;
    }
    std::vector<std::byte> body(kLongestOpening);
    Envelope envelope(body);
    ssize_t count = recvmsg(socket_.get(), &envelope.message, MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == ECONNRESET) {
        // The peer closed with a message of ours unread. That is reported once, ahead of what it sent.
        count = recvmsg(socket_.get(), &envelope.message, MSG_CMSG_CLOEXEC);
    }
    if (count <= 0) {
        return std::nullopt;
    }
    std::vector<Descriptor> descriptors = received_descriptors(envelope.message);
    if (static_cast<size_t>(count) < sizeof envelope.head || (envelope.message.msg_flags & MSG_TRUNC) != 0) {
        throw Error("{}: sent something that is no message of the stream protocol", name);
    }
    check_version(envelope.head.version, name);
    body.resize(static_cast<size_t>(count) - sizeof envelope.head);
    return Message{envelope.head.kind, std::move(body), std::move(descriptors)};
}

bool Channel::is_closed() const {
    pollfd watched = {socket_.get(), POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
}

std::optional<Channel> connect_channel(const std::string& address) {
    Descriptor connected = attached_socket(address, connect);
    if (!connected) {
        return std::nullopt;
    }
    Channel channel(std::move(connected));
    if (!channel.is_same_user()) {
        errno = EACCES;
        return std::nullopt;
    }
    return channel;
}

// Nobody can connect before listen(), so the mode is set in time.
Descriptor listen_for_channels(const std::string& address) {
    Descriptor bound = attached_socket(address, bind);
    const bool is_path = !address.starts_with('\0');
    if (!bound || (is_path && chmod(address.c_str(), S_IRUSR | S_IWUSR) != 0) ||
        listen(bound.get(), SOMAXCONN) != 0) {
        return {};
    }
    return bound;
}

std::optional<Channel> accept_channel(const Descriptor& listener) {
    Descriptor accepted(accept4(listener.get(), nullptr, nullptr, kSocketFlags));
    if (!accepted) {
        return std::nullopt;
    }
    Channel channel(std::move(accepted));
    if (!channel.is_same_user()) {
        return std::nullopt;
    }
    return channel;
}

std::optional<std::string> pipe_address(int descriptor) {
    struct stat status = {};
    if (fstat(descriptor, &status) != 0 || !S_ISFIFO(status.st_mode)) {
        return std::nullopt;
    }
    return fmt::format("{}plyline-pipe-{}-{}", '\0', status.st_dev, status.st_ino);
}

RunAddress::RunAddress(const std::string& run_folder, std::string_view socket_name)
    : socket_name_(socket_name),
      path_(fmt::format("{}/{}", run_folder, socket_name)),
      folder_(open(run_folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

// A socket's address holds 107 bytes.
std::string RunAddress::address() const {
    return fmt::format("/proc/self/fd/{}/{}", folder_.get(), socket_name_);
}

Descriptor RunAddress::listen() const {
    if (!folder_) {
        return {};
    }
    struct stat status = {};
    if (stat(address().c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
        unlink(address().c_str());
    }
    return listen_for_channels(address());
}

}  // namespace plyline::stream
