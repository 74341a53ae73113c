#include "core/byte_reader.h"

#include <algorithm>

#include <unistd.h>

#include "core/decompressor.h"
#include "core/error.h"

namespace plyline {

ByteReader::ByteReader(const std::string& path) : file_(path) {
    constexpr size_t kCompressedBufferBytes = size_t{1} << 18;
    // A person or a program may send one short line and wait, so ask for more only while it may be a magic.
    if (!peek(1).empty() && may_start_compression(peeked_.front()) && peek(2).back() != std::byte{'\n'}) {
        decompressor_ = make_decompressor(peek(kCompressionMagicBytes), name());
    }
    if (decompressor_) {
        compressed_.resize(kCompressedBufferBytes);
        std::ranges::copy(peeked_, compressed_.begin());
        compressed_left_ = std::span(compressed_).first(peeked_.size());
        peeked_.clear();
    }
}

ByteReader::ByteReader(ByteReader&& other) noexcept = default;
ByteReader::~ByteReader() = default;

std::span<const std::byte> ByteReader::peek(size_t count) {
    peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<ptrdiff_t>(peeked_taken_));
    peeked_taken_ = 0;
    while (peeked_.size() < count) {
        const size_t held = peeked_.size();
        peeked_.resize(count);
        peeked_.resize(held + read_fresh(std::span(peeked_).subspan(held)));
        if (peeked_.size() == held) {
            break;
        }
    }
    return std::span(peeked_).first(std::min(count, peeked_.size()));
}

size_t ByteReader::read_some(std::span<std::byte> buffer) {
    if (peeked_taken_ == peeked_.size()) {
        return buffer.empty() ? 0 : read_fresh(buffer);
    }
    const size_t count = std::min(buffer.size(), peeked_.size() - peeked_taken_);
    std::ranges::copy(std::span(peeked_).subspan(peeked_taken_, count), buffer.begin());
    peeked_taken_ += count;
    return count;
}

size_t ByteReader::read(std::span<std::byte> buffer) {
    size_t filled = 0;
    while (const size_t count = read_some(buffer.subspan(filled))) {
        filled += count;
    }
    return filled;
}

void ByteReader::seek(uint64_t offset) {
    if (lseek(file_.descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0) {
        throw Error("{}: cannot go to byte {}", name(), offset);
    }
    peeked_.clear();
    peeked_taken_ = 0;
}

size_t ByteReader::read_fresh(std::span<std::byte> buffer) {
    if (!decompressor_) {
        return file_.read_some(buffer);
    }
    while (true) {
        if (const size_t count = decompressor_->decompress(compressed_left_, buffer)) {
            return count;
        }
        if (compressed_left_.empty()) {
            compressed_left_ = std::span(compressed_).first(file_.read_some(compressed_));
        }
        if (compressed_left_.empty()) {
            if (!decompressor_->is_between_frames()) {
                throw Error("{}: truncated: the compressed data ends early", name());
            }
            return 0;
        }
    }
}

}  // namespace plyline
