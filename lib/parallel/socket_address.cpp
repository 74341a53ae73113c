#include "parallel/socket_address.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "core/signals.h"
#include "core/text.h"

namespace plyline::parallel {
namespace {

constexpr int kStreamSocket = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

// Closes it first, since that may change errno.
Descriptor discard(Descriptor&& socket, int cause) {
    socket = Descriptor();
    errno = cause;
    return {};
}

}  // namespace

SocketAddress::SocketAddress(const sockaddr* address, socklen_t size) : size_(size) {
    std::memcpy(&storage_, address, size);
}

std::vector<SocketAddress> SocketAddress::of_host(const std::string& host, uint16_t port) {
    const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (const int failure = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first)) {
        throw UsageError("cannot find the host {}: {}", quote(host), gai_strerror(failure));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    std::vector<SocketAddress> addresses;
    for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
        addresses.push_back({entry->ai_addr, entry->ai_addrlen});
    }
    return addresses;
}

SocketAddress SocketAddress::of_path(const std::string& path) {
    sockaddr_un place = {.sun_family = AF_UNIX};
    path.copy(place.sun_path, sizeof place.sun_path - 1);
    return {reinterpret_cast<sockaddr*>(&place), sizeof place};
}

SocketAddress SocketAddress::of_own_end(const Descriptor& socket) {
    SocketAddress address;
    getsockname(socket.get(), address.raw(), &address.size_);
    return address;
}

SocketAddress SocketAddress::of_other_end(const Descriptor& socket) {
    SocketAddress address;
    getpeername(socket.get(), address.raw(), &address.size_);
    return address;
}

std::string SocketAddress::host() const {
    std::array<char, NI_MAXHOST> digits = {};
    const bool is_on_network =
        storage_.ss_family != AF_UNIX &&
        getnameinfo(raw(), size_, digits.data(), digits.size(), nullptr, 0, NI_NUMERICHOST) == 0;
    return is_on_network ? digits.data() : "127.0.0.1";
}

uint16_t SocketAddress::port() const {
    // IPv6 keeps it in the same place.
    return ntohs(reinterpret_cast<const sockaddr_in*>(&storage_)->sin_port);
}

Descriptor SocketAddress::listen() const {
    Descriptor listener(socket(storage_.ss_family, kStreamSocket, 0));
    // So that a run can resume while the connections of the last invocation linger.
    const int is_on = 1;
    if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &is_on, sizeof is_on) != 0 ||
        bind(listener.get(), raw(), size_) != 0 || ::listen(listener.get(), SOMAXCONN) != 0) {
        return discard(std::move(listener), errno);
    }
    return listener;
}

Descriptor SocketAddress::connect(const Deadline& deadline) const {
    Descriptor line(socket(storage_.ss_family, kStreamSocket, 0));
    if (!line || (::connect(line.get(), raw(), size_) != 0 && errno != EINPROGRESS)) {
        return discard(std::move(line), errno);
    }
    std::array<pollfd, 2> watched = {{{line.get(), POLLOUT, 0}, {stop_descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(deadline.left().count()));
    int failure = ETIMEDOUT;
    socklen_t size = sizeof failure;
    if (watched[0].revents != 0) {
        getsockopt(line.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
    }
    return failure == 0 ? std::move(line) : discard(std::move(line), failure);
}

std::optional<std::string> interface_of(const std::string& host) {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    // All of 127/8 is the loopback interface's, though it lists one address.
    const std::string listed = host.starts_with("127.") ? "127.0.0.1" : host;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        const int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
        const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
        if ((family == AF_INET || family == AF_INET6) &&
            SocketAddress(entry->ifa_addr, size).host() == listed) {
            return entry->ifa_name;
        }
    }
    return std::nullopt;
}

}  // namespace plyline::parallel
