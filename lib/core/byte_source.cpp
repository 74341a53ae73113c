#include "core/byte_source.h"

#include <unistd.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline {

bool is_plain_text(std::span<const std::byte> bytes) {
    constexpr std::string_view kControlsOfText = "\t\n\v\f\r\x1A";
    return std::ranges::all_of(as_text(bytes), [&](char letter) {
        return static_cast<unsigned char>(letter) >= ' ' ||
               kControlsOfText.find(letter) != std::string_view::npos;
    });
}

std::span<const std::byte> ByteSource::peek(size_t count) {
    while (held().size() < count && hold_more(count)) {
    }
    return held().first(std::min(count, held().size()));
}

std::span<const std::byte> ByteSource::peek_start() {
    const auto has_line = [&] {
        return as_text(held()).find_first_of("\r\n") != std::string_view::npos && is_plain_text(held());
    };
    try {
        while (held().size() < kStartBytes && !has_line() && hold_more(kStartBytes)) {
        }
    } catch (const Error&) {
        damage_ = std::current_exception();
    }
    return held().first(std::min(kStartBytes, held().size()));
}

size_t ByteSource::read_some(std::span<std::byte> buffer) {
    if (held().empty()) {
        return buffer.empty() ? 0 : fetch(buffer);
    }
    const size_t count = std::min(buffer.size(), held().size());
    std::ranges::copy(held().first(count), buffer.begin());
    taken_ += count;
    return count;
}

void ByteSource::seek(uint64_t offset) {
    move_to(offset);
    peeked_.clear();
    taken_ = 0;
    has_peeked_end_ = false;
}

size_t ByteSource::fetch(std::span<std::byte> buffer) {
    if (damage_) {
        std::rethrow_exception(damage_);
    }
    return read_fresh(buffer);
}

// One read, after which at most `most` bytes are held. False at the end.
bool ByteSource::hold_more(size_t most) {
    if (has_peeked_end_) {
        return false;
    }
    peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<ptrdiff_t>(std::exchange(taken_, 0)));
    std::vector<std::byte> fresh(most - peeked_.size());
    fresh.resize(fetch(fresh));
    peeked_.insert(peeked_.end(), fresh.begin(), fresh.end());
    has_peeked_end_ = fresh.empty();
    return !has_peeked_end_;
}

std::optional<uint64_t> FileBytes::size() const {
    return file_.is_regular() ? std::optional(file_.size()) : std::nullopt;
}

void FileBytes::move_to(uint64_t offset) {
    if (lseek(file_.descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0) {
        throw Error("{}: cannot go to byte {}", name(), offset);
    }
}

size_t FileStretch::read_fresh(std::span<std::byte> buffer) {
    const size_t count = std::min<uint64_t>(buffer.size(), left_);
    file_.read_at(offset_, buffer.first(count));
    offset_ += count;
    left_ -= count;
    return count;
}

}  // namespace plyline
