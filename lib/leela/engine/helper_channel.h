// What a tool without libtorch and its helper program, leela-infer, say to each other over a socket.
//
// The tool sends a Request, four texts (net, device, policy head, value head) and then each tensor in the
// order of parameters_of(). From then on it sends a count and so many InputPlanes, and gets as many
// Evaluations. The helper begins each answer with a Status and a text: the device that it chose, or else its
// error.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/descriptor.h"
#include "leela/engine/inference.h"

namespace plyline::leela {

inline constexpr std::string_view kHelperName = "leela-infer";

class HelperChannel {
public:
    struct Request {
        // Structs travel as they lie in memory, so both sides must be of one build.
        uint64_t layout = sizeof(InputPlanes) << 32 | sizeof(Evaluation);
        uint64_t threads = 1;
    };
    enum class Status : uint8_t { done, failed, misused };
    // Thrown when the other side has gone.
    struct Closed : std::exception {};

    explicit HelperChannel(Descriptor socket) : socket_(std::move(socket)) {}

    template <typename Item>
    void send(std::span<Item> items) const {
        send_bytes(std::as_bytes(items));
    }
    template <typename Item>
    void receive(std::span<Item> items) const {
        receive_bytes(std::as_writable_bytes(items));
    }

    template <typename Item>
    void send_one(const Item& item) const {
        send(std::span(&item, 1));
    }
    template <typename Item>
    Item receive_one() const {
        Item item = {};
        receive(std::span(&item, 1));
        return item;
    }

    void send_text(std::string_view text) const;
    std::string receive_text() const;

private:
    void send_bytes(std::span<const std::byte> bytes) const;
    void receive_bytes(std::span<std::byte> bytes) const;

    Descriptor socket_;
};

}  // namespace plyline::leela
