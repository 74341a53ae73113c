// An owned file descriptor, and reads and writes on any descriptor that survive short counts and signals.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

namespace plyline {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

// In these, `name` is for messages. A wait on a pipe, socket or terminal throws Interrupted once a watched
// stop signal has arrived; a regular file never waits, so work can still be saved after one.

// At least one byte, or 0 at the end.
size_t read_some(int descriptor, std::span<std::byte> buffer, std::string_view name);

// Throws BrokenPipe if the reader has gone.
void write_all(int descriptor, std::span<const std::byte> bytes, std::string_view name);

// Takes the file's exclusive lock, unless someone else keeps it for longer than `patience_seconds`.
bool lock_within(int descriptor, double patience_seconds, std::string_view name);

// Returns once the bytes written so far are on the disk. Ignores what cannot be synced, such as a pipe.
void sync_data(int descriptor, std::string_view name);

// Lets this process have so many open, as far as the hard limit allows. Never lowers the limit.
void raise_descriptor_limit(size_t wanted);

}  // namespace plyline
