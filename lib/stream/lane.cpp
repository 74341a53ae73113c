#include "stream/lane.h"

#include <array>

#include "core/bytes.h"
#include "core/error.h"
#include "core/signals.h"
#include "stream/cursor.h"

namespace plyline::stream {
namespace {

RingWriter map_grant(Message& grant, size_t slot_bytes, const std::string& name) {
    if (grant.kind != MessageKind::grant || grant.body.size() != kLabelBytes ||
        grant.descriptors.size() != 2) {
        throw Error("{}: sent something other than a ring", name);
    }
    return {Ring(grant.descriptors[0], slot_bytes), Doorbell(std::move(grant.descriptors[1]))};
}

}  // namespace

RingReader grant_lane(const Channel& channel, const Doorbell& doorbell, size_t slot_bytes, const Cursor& from,
                      const std::string& name) {
    const Descriptor memory = create_shared_memory(Ring::total_bytes(slot_bytes));
    RingReader reader(Ring(memory, slot_bytes), name);
    std::array<std::byte, kLabelBytes> label = {};
    store_label(label, from);
    // A producer that has gone is noticed where it would be a moment later.
    if (!channel.send(MessageKind::grant, label, {memory.get(), doorbell.memory().get()}) && errno != EPIPE &&
        errno != ECONNRESET) {
        throw_system_error(name, "cannot send it a ring");
    }
    return reader;
}

std::optional<Message> hear_consumer(const Channel& channel, const std::string& name) {
    // In this order, so that a goodbye just before the close is not missed.
    const bool was_closed = channel.is_closed();
    std::optional<Message> message = channel.receive(name);
    if (!message && was_closed) {
        throw_consumer_killed(name);
    }
    if (message && message->kind == MessageKind::goodbye) {
        throw BrokenPipe();
    }
    if (message && message->kind == MessageKind::refusal) {
        throw Error("{} refuses {}", name, as_text(message->body));
    }
    return message;
}

void throw_consumer_killed(const std::string& name) {
    throw Error("{} was killed or crashed", name);
}

LaneWriter::LaneWriter(const Channel& channel, Message grant, size_t slot_bytes, std::string consumer_name)
    : channel_(channel),
      consumer_name_(std::move(consumer_name)),
      ring_(map_grant(grant, slot_bytes, consumer_name_)),
      granted_cursor_(load_label(grant.body)) {}

std::span<std::byte> LaneWriter::reserve() {
    do {
        check_consumer();
    } while (!ring_.wait_for_room());
    return ring_.slot().subspan(kLabelBytes);
}

void LaneWriter::publish(const Cursor& end) {
    store_label(ring_.slot(), end);
    ring_.publish();
}

void LaneWriter::finish() {
    ring_.mark_end();
    drain();
}

void LaneWriter::drain() {
    while (!ring_.wait_until_read()) {
        check_consumer();
    }
}

void LaneWriter::check_consumer() const {
    throw_if_stopped();
    hear_consumer(channel_, consumer_name_);
}

}  // namespace plyline::stream
