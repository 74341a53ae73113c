// A lane is a ring with the channel that watches over it. A pipe and a listener set one up in the same way:
// the consumer makes the memory and grants it, with the cursor that it wants to go on from.
#pragma once

#include <optional>
#include <string>

#include "stream/batch.h"
#include "stream/channel.h"
#include "stream/ring.h"

namespace plyline::stream {

// `name` is the producer's, for messages. Throws Error if the system has no memory or descriptor to spare.
RingReader grant_lane(const Channel& channel, const Doorbell& doorbell, size_t slot_bytes, const Cursor& from,
                      const std::string& name);

// What a producer hears from its consumer, called `name`: the next message that does not end the stream.
// Throws BrokenPipe at a goodbye, and Error at a refusal or if the consumer went without a word.
std::optional<Message> hear_consumer(const Channel& channel, const std::string& name);

[[noreturn]] void throw_consumer_killed(const std::string& name);

// The producer's end. Its waits throw as hear_consumer() does, and Interrupted after a stop signal.
class LaneWriter {
public:
    // The channel must outlive it. Throws Error if the grant cannot be used.
    LaneWriter(const Channel& channel, Message grant, size_t slot_bytes, std::string consumer_name);

    const Cursor& granted_cursor() const { return granted_cursor_; }

    // The next payload's place in the ring, when one is free.
    std::span<std::byte> reserve();
    void publish(const Cursor& end);

    // Waits until the consumer has had every batch.
    void drain();

    // Marks the end, and drains.
    void finish();

private:
    void check_consumer() const;

    const Channel& channel_;
    std::string consumer_name_;
    RingWriter ring_;
    Cursor granted_cursor_;
};

}  // namespace plyline::stream
