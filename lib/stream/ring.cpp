#include "stream/ring.h"

#include <algorithm>

#include "core/error.h"
#include "stream/waiting.h"

namespace plyline::stream {
namespace {

// The counters have a page before the slots, with each side's on a pair of cache lines of its own.
constexpr size_t kCounterPageBytes = 4096;
constexpr size_t kPublishedAt = 0;
constexpr size_t kEndMarkAt = 4;
constexpr size_t kReleasedAt = 128;

// Enough to ride out an uneven producer, and few enough that a slot is still in cache when its turn comes.
size_t slot_count(size_t slot_bytes) {
    constexpr size_t kRingBudget = size_t{16} << 20;
    return std::clamp<size_t>(kRingBudget / slot_bytes, 2, 8);
}

}  // namespace

Doorbell::Doorbell() : Doorbell(create_shared_memory(kCounterPageBytes)) {}

Doorbell::Doorbell(Descriptor memory) : memory_(std::move(memory)), mapping_(memory_, kCounterPageBytes) {}

size_t Ring::total_bytes(size_t slot_bytes) {
    return kCounterPageBytes + slot_count(slot_bytes) * slot_bytes;
}

Ring::Ring(const Descriptor& memory, size_t slot_bytes)
    : mapping_(memory, total_bytes(slot_bytes)), slot_bytes_(slot_bytes), slots_(slot_count(slot_bytes)) {}

std::span<std::byte> Ring::slot(uint64_t number) const {
    return mapping_.bytes().subspan(kCounterPageBytes + number % slots_ * slot_bytes_, slot_bytes_);
}

SharedWord Ring::published() const {
    return {mapping_, kPublishedAt};
}

SharedWord Ring::released() const {
    return {mapping_, kReleasedAt};
}

SharedWord Ring::end_mark() const {
    return {mapping_, kEndMarkAt};
}

void RingWriter::publish() {
    ++published_;
    ring_.published().increment();
    doorbell_.word().increment();
}

void RingWriter::mark_end() {
    ring_.end_mark().increment();
    doorbell_.word().increment();
}

bool RingWriter::wait_for_backlog(size_t most) const {
    const auto published = static_cast<uint32_t>(published_);
    const uint32_t released = ring_.released().load();
    if (published - released > most) {
        ring_.released().sleep(released, kProbeInterval);
    }
    return published - ring_.released().load() <= most;
}

std::optional<std::span<const std::byte>> RingReader::take() {
    const uint32_t waiting = ring_.published().load() - static_cast<uint32_t>(taken_);
    if (waiting > ring_.slots()) {
        throw Error("{}: the ring is damaged: it claims {} batches in {} slots", name_, waiting,
                    ring_.slots());
    }
    if (waiting == 0) {
        return std::nullopt;
    }
    return ring_.slot(taken_++);
}

void RingReader::release() {
    for (; released_ < taken_; ++released_) {
        ring_.released().increment();
    }
}

// The mark is read first: once it is set, the count is final.
bool RingReader::has_ended() const {
    return ring_.end_mark().load() != 0 && ring_.published().load() == static_cast<uint32_t>(taken_);
}

}  // namespace plyline::stream
