// The 64-bit checksum (XXH3) of frames, checkpoints and fingerprints. It finds damage, not forgery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

struct XXH3_state_s;

namespace plyline {

uint64_t checksum(std::span<const std::byte> bytes, uint64_t seed = 0);
uint64_t checksum(std::string_view text, uint64_t seed = 0);

// The same checksum, of bytes that arrive in pieces.
class RunningChecksum {
public:
    RunningChecksum();
    void add(std::span<const std::byte> bytes);
    uint64_t value() const;

private:
    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace plyline
