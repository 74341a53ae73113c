// Addresses of stream sockets, and listening and connecting that a stop signal or a deadline can end.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "stream/waiting.h"

namespace plyline::parallel {

class SocketAddress {
public:
    // Throws UsageError if the host has none.
    static std::vector<SocketAddress> of_host(const std::string& host, uint16_t port);
    static SocketAddress of_path(const std::string& path);
    static SocketAddress of_own_end(const Descriptor& socket);
    static SocketAddress of_other_end(const Descriptor& socket);

    // In digits. That of a Unix socket is the loopback address.
    std::string host() const;
    uint16_t port() const;

    // The sockets never wait. A failure gives an empty one, and leaves errno set.
    Descriptor listen() const;
    Descriptor connect(const Deadline& deadline) const;

private:
    SocketAddress() = default;
    SocketAddress(const sockaddr* address, socklen_t size);
    friend std::optional<std::string> interface_of(const std::string& host);

    sockaddr* raw() const { return reinterpret_cast<sockaddr*>(&storage_); }

    mutable sockaddr_storage storage_ = {};
    socklen_t size_ = sizeof storage_;
};

inline bool is_loopback(std::string_view host) {
    return host == "localhost" || host.starts_with("127.") || host == "::1";
}

// The name of this machine's network interface that has the address, given as host() writes it.
std::optional<std::string> interface_of(const std::string& host);

}  // namespace plyline::parallel
