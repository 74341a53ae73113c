#include "core/checksum.h"

#include <new>

#include <xxhash.h>

namespace plyline {

uint64_t checksum(std::span<const std::byte> bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t checksum(std::string_view text, uint64_t seed) {
    return checksum(std::as_bytes(std::span(text)), seed);
}

RunningChecksum::RunningChecksum()
    : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
    if (!state_) {
        throw std::bad_alloc();
    }
    XXH3_64bits_reset(state_.get());
}

void RunningChecksum::add(std::span<const std::byte> bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t RunningChecksum::value() const {
    return XXH3_64bits_digest(state_.get());
}

}  // namespace plyline
