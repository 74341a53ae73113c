// A ring of slots in shared memory, from one producer to one consumer. Each side writes only its own counter,
// and a slot is published by one atomic step after it is full, so either may die at any instruction.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "stream/shared_memory.h"

namespace plyline::stream {

// What a consumer sleeps on, however many rings it reads. Each of its producers rings it.
class Doorbell {
public:
    Doorbell();
    explicit Doorbell(Descriptor memory);

    const Descriptor& memory() const { return memory_; }
    SharedWord word() const { return {mapping_, 0}; }

private:
    Descriptor memory_;
    Mapping mapping_;
};

// The layout, which follows from the size of a slot alone: nothing in shared memory says where anything is.
class Ring {
public:
    static size_t total_bytes(size_t slot_bytes);

    Ring(const Descriptor& memory, size_t slot_bytes);

    size_t slots() const { return slots_; }
    std::span<std::byte> slot(uint64_t number) const;

    // Counts of slots, modulo 2^32.
    SharedWord published() const;
    SharedWord released() const;
    // Not zero once the producer has published its last slot.
    SharedWord end_mark() const;

private:
    Mapping mapping_;
    size_t slot_bytes_;
    size_t slots_;
};

class RingWriter {
public:
    RingWriter(Ring ring, Doorbell doorbell) : ring_(std::move(ring)), doorbell_(std::move(doorbell)) {}

    // Each of these sleeps for a probe interval at most, and says whether its condition holds.
    bool wait_for_room() const { return wait_for_backlog(ring_.slots() - 1); }
    bool wait_until_read() const { return wait_for_backlog(0); }

    // The slot to fill, once there is room.
    std::span<std::byte> slot() const { return ring_.slot(published_); }
    void publish();
    void mark_end();

private:
    bool wait_for_backlog(size_t most) const;

    Ring ring_;
    Doorbell doorbell_;
    uint64_t published_ = 0;
};

class RingReader {
public:
    // `name` is for messages.
    RingReader(Ring ring, std::string name) : ring_(std::move(ring)), name_(std::move(name)) {}

    // The oldest published slot, if any, which is ours until release(). Throws Error if the ring is damaged.
    std::optional<std::span<const std::byte>> take();

    // Hands back every slot that was taken.
    void release();

    // Whether the end is marked and every slot was taken.
    bool has_ended() const;

private:
    Ring ring_;
    std::string name_;
    uint64_t taken_ = 0;
    uint64_t released_ = 0;
};

}  // namespace plyline::stream
