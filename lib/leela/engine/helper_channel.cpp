#include "leela/engine/helper_channel.h"

#include <sys/socket.h>

#include <cerrno>

namespace plyline::leela {

void HelperChannel::send_text(std::string_view text) const {
    send_one(static_cast<uint16_t>(text.size()));
    send(std::span(text.data(), static_cast<uint16_t>(text.size())));
}

std::string HelperChannel::receive_text() const {
    std::string text(receive_one<uint16_t>(), '\0');
    receive(std::span(text));
    return text;
}

// No stop signal cuts a message short, so a tool can finish the work in hand before it saves.
void HelperChannel::send_bytes(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            throw Closed();
        }
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
}

void HelperChannel::receive_bytes(std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            throw Closed();
        }
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
}

}  // namespace plyline::leela
