// Streaming gzip and zstd decoding behind one interface.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace plyline {

inline constexpr size_t kCompressionMagicBytes = 4;

class Decompressor {
public:
    virtual ~Decompressor() = default;

    // Consumes from the front of `input` and returns the bytes written, which may be none.
    virtual size_t decompress(std::span<const std::byte>& input, std::span<std::byte> output) = 0;

    // Whether the input may end here. Files joined by cat hold several frames.
    virtual bool is_between_frames() const = 0;
};

bool may_start_compression(std::byte first);

// Null unless a file that starts with `magic` is compressed. `name` is for messages.
std::unique_ptr<Decompressor> make_decompressor(std::span<const std::byte> magic, const std::string& name);

}  // namespace plyline
