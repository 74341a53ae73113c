// Memory that processes share by passing a descriptor, and a way to sleep on a word of it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "core/descriptor.h"

namespace boost::interprocess {
class mapped_region;  // NOLINT(readability-identifier-naming): Boost's name.
}

namespace plyline::stream {

// Zeroed memory of a size that nobody can change. It has no name, so nothing is left when its users die.
Descriptor create_shared_memory(size_t bytes);

class Mapping {
public:
    // Throws Error unless the memory is sealed at this size, which rules out SIGBUS.
    Mapping(const Descriptor& memory, size_t bytes);
    Mapping(Mapping&& other) noexcept;
    ~Mapping();

    std::span<std::byte> bytes() const { return bytes_; }

private:
    std::unique_ptr<boost::interprocess::mapped_region> region_;
    std::span<std::byte> bytes_;
};

// A futex. Unlike a mutex or a condition variable, it has no state that a killed process could leave broken.
class SharedWord {
public:
    SharedWord(const Mapping& mapping, size_t offset);

    uint32_t load() const { return std::atomic_ref(*word_).load(); }

    // Also wakes those who sleep on it.
    void increment() const;

    // Returns when the word is no longer `seen`, after `most`, or sooner.
    void sleep(uint32_t seen, std::chrono::milliseconds most) const;

private:
    uint32_t* word_;
};

}  // namespace plyline::stream
