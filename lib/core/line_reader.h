// Lines of text as people save them: LF, CRLF or CR, in UTF-8 or what a byte-order mark names.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_reader.h"
#include "core/utf8.h"

namespace plyline {

class LineReader {
public:
    static constexpr size_t kLongestLine = size_t{16} << 20;

    explicit LineReader(const std::string& path) : LineReader(ByteReader(path)) {}
    explicit LineReader(ByteReader bytes, uint64_t lines_before = 0);

    // The next line without its ending, valid until the next call. Text without a byte-order mark comes
    // unchanged. Never waits for more than that line, so it suits a dialogue over a pipe.
    std::optional<std::string_view> next();

    // Whether the next line has been read already, so that next() will not wait.
    bool holds_line() const;

    const std::string& name() const { return bytes_.name(); }
    uint64_t line_number() const { return line_number_; }

    // False if the input ended inside the last line.
    bool has_line_ending() const { return has_line_ending_; }

    // How many bytes of text this reader met before the last line.
    uint64_t line_offset() const { return line_offset_; }

    // "NAME: line N", to start a message about the last line.
    std::string where() const;

private:
    bool refill();
    size_t read_text(std::span<char> room);
    size_t find(char letter, size_t from) const;

    ByteReader bytes_;
    bool has_started_ = false;
    std::unique_ptr<TextDecoder> decoder_;  // Null if the bytes are the text.
    std::vector<char> buffer_;
    size_t begin_ = 0;
    size_t end_ = 0;
    // Where the next of each is, or end_. Remembered so that a file with only one kind is searched once.
    size_t next_feed_ = 0;
    size_t next_return_ = 0;
    bool follows_return_ = false;
    bool has_line_ending_ = true;
    uint64_t line_number_ = 0;
    uint64_t line_offset_ = 0;
    uint64_t buffer_offset_ = 0;
};

}  // namespace plyline
