// A file or pipe read from front to back, with gzip or zstd compression undone if its first bytes show any.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/input_file.h"

namespace plyline {

class Decompressor;

class ByteReader {
public:
    // "-" is standard input.
    explicit ByteReader(const std::string& path);
    ByteReader(ByteReader&& other) noexcept;
    ~ByteReader();

    const std::string& name() const { return file_.name(); }
    const InputFile& file() const { return file_; }
    bool is_compressed() const { return decompressor_ != nullptr; }

    // The next `count` bytes, or all that are left, without consuming them. Valid until the next call.
    std::span<const std::byte> peek(size_t count);

    // At least one byte, or 0 at the end.
    size_t read_some(std::span<std::byte> buffer);

    // Fills the buffer, unless the input ends first. Returns the count.
    size_t read(std::span<std::byte> buffer);

    // Goes on from another place. Only for a regular file that is not compressed.
    void seek(uint64_t offset);

private:
    size_t read_fresh(std::span<std::byte> buffer);

    InputFile file_;
    std::unique_ptr<Decompressor> decompressor_;
    std::vector<std::byte> peeked_;
    size_t peeked_taken_ = 0;
    std::vector<std::byte> compressed_;
    std::span<const std::byte> compressed_left_;
};

}  // namespace plyline
