// Bytes that come from front to back and can be looked at before they are taken. Each layer of compression
// or archive is a source that reads another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/input_file.h"

namespace plyline {

// Whether none of the bytes is a control character that text lacks. UTF-16 is not text by this test.
bool is_plain_text(std::span<const std::byte> bytes);

class ByteSource {
public:
    // Enough of a file to tell what it holds.
    static constexpr size_t kStartBytes = 4096;

    explicit ByteSource(std::string name) : name_(std::move(name)) {}
    ByteSource(const ByteSource&) = delete;
    ByteSource& operator=(const ByteSource&) = delete;
    virtual ~ByteSource() = default;

    // For messages.
    const std::string& name() const { return name_; }

    // The name of the file whose bytes these are: in an archive, the first member that is read.
    virtual std::string inner_name() const { return name_; }

    // The next `count` bytes, or all that are left, without consuming them. Valid until the next call.
    std::span<const std::byte> peek(size_t count);

    // As peek(kStartBytes), but it is content with a line of text, since a person may send one and wait.
    // Damage only ends it early, and is thrown by the read that reaches it.
    std::span<const std::byte> peek_start();

    // At least one byte, or 0 at the end.
    size_t read_some(std::span<std::byte> buffer);

    // Only a source that has a size can seek.
    virtual std::optional<uint64_t> size() const { return std::nullopt; }
    void seek(uint64_t offset);

private:
    virtual size_t read_fresh(std::span<std::byte> buffer) = 0;
    virtual void move_to(uint64_t /*offset*/) {}

    size_t fetch(std::span<std::byte> buffer);
    bool hold_more(size_t most);
    std::span<const std::byte> held() const { return std::span(peeked_).subspan(taken_); }

    std::string name_;
    std::vector<std::byte> peeked_;
    size_t taken_ = 0;
    bool has_peeked_end_ = false;
    std::exception_ptr damage_;  // What follows the peeked bytes.
};

// A file or pipe, from where its descriptor stands. The file must outlive this.
class FileBytes final : public ByteSource {
public:
    explicit FileBytes(InputFile& file) : ByteSource(file.name()), file_(file) {}

    std::optional<uint64_t> size() const override;

private:
    size_t read_fresh(std::span<std::byte> buffer) override { return file_.read_some(buffer); }
    void move_to(uint64_t offset) override;

    InputFile& file_;
};

// A stretch of a regular file, which must outlive this.
class FileStretch final : public ByteSource {
public:
    FileStretch(std::string name, const InputFile& file, uint64_t offset, uint64_t size)
        : ByteSource(std::move(name)), file_(file), offset_(offset), left_(size) {}

private:
    size_t read_fresh(std::span<std::byte> buffer) override;

    const InputFile& file_;
    uint64_t offset_;
    uint64_t left_;
};

}  // namespace plyline
