// Records of any length that wait in a temporary file: all are written, and then stretches are read back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/temporary_file.h"

namespace plyline::data {

class Spool {
public:
    // Between two values of size().
    struct Stretch {
        uint64_t begin = 0;
        uint64_t end = 0;
    };

    class Reader {
    public:
        Reader(const InputFile& file, Stretch stretch, size_t buffer_bytes)
            : file_(&file), unread_(stretch), buffer_(buffer_bytes) {}

        // Valid until the next call. Nothing at the end of the stretch.
        std::optional<std::span<const std::byte>> next();

    private:
        std::span<const std::byte> take(size_t count);

        const InputFile* file_;
        Stretch unread_;
        std::vector<std::byte> buffer_;  // Grows for a record that is longer.
        size_t begin_ = 0;
        size_t end_ = 0;
    };

    Spool() = default;
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;

    // One record, given in up to two parts.
    void append(std::span<const std::byte> start, std::span<const std::byte> rest = {});
    uint64_t size() const { return flushed_ + waiting_.size(); }

    // Nothing may be appended after this. The spool must outlive the reader.
    Reader read(Stretch stretch, size_t buffer_bytes);

private:
    void flush();

    TemporaryFile file_{"the temporary file"};
    std::vector<std::byte> waiting_;
    uint64_t flushed_ = 0;
    std::optional<InputFile> reopened_;
};

}  // namespace plyline::data
