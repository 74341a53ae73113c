#include "core/line_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/numbers.h"

namespace plyline {
namespace {

constexpr size_t kTextBlockBytes = size_t{1} << 17;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr char kDosEndOfFile = '\x1A';

}  // namespace

LineReader::LineReader(ByteReader bytes, uint64_t lines_before)
    : bytes_(std::move(bytes)), buffer_(2 * kTextBlockBytes), line_number_(lines_before) {}

std::string LineReader::where() const {
    return fmt::format("{}: line {}", name(), line_number_);
}

size_t LineReader::find(char letter, size_t from) const {
    const void* found = std::memchr(buffer_.data() + from, letter, end_ - from);
    return found ? static_cast<size_t>(static_cast<const char*>(found) - buffer_.data()) : end_;
}

bool LineReader::holds_line() const {
    const size_t from = begin_ + (follows_return_ && begin_ < end_ && buffer_[begin_] == '\n' ? 1 : 0);
    const auto holds = [&](char letter, size_t next) {
        return (next < from ? find(letter, from) : next) < end_;
    };
    return holds('\n', next_feed_) || holds('\r', next_return_);
}

std::optional<std::string_view> LineReader::next() {
    size_t stop = 0;
    do {
        if (follows_return_ && begin_ < end_) {
            begin_ += buffer_[begin_] == '\n' ? 1 : 0;
            follows_return_ = false;
        }
        if (next_feed_ < begin_) {
            next_feed_ = find('\n', begin_);
        }
        if (next_return_ < begin_) {
            next_return_ = find('\r', begin_);
        }
        stop = std::min(next_feed_, next_return_);
    } while (stop == end_ && refill());

    stop = std::min(next_feed_, next_return_);
    std::string_view line(buffer_.data() + begin_, stop - begin_);
    line_offset_ = buffer_offset_ + begin_;
    if (line.starts_with(kByteOrderMark)) {  // On any line, because files get joined.
        line.remove_prefix(kByteOrderMark.size());
    }
    if (stop == end_) {
        begin_ = end_;
        if (line.ends_with(kDosEndOfFile)) {
            line.remove_suffix(1);
        }
        if (line.empty()) {
            return std::nullopt;
        }
        has_line_ending_ = false;
    } else {
        follows_return_ = buffer_[stop] == '\r';
        begin_ = stop + 1;
    }
    ++line_number_;
    return line;
}

// Called with no line ending in the buffer. Moves the unfinished line to the front and reads more.
bool LineReader::refill() {
    const size_t held = end_ - begin_;
    if (held > kLongestLine) {
        throw Error("{}: line {}: longer than {}; is this a text file?", name(), line_number_ + 1,
                    format_bytes(kLongestLine));
    }
    if (begin_ > 0) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, held);
    }
    buffer_.resize(std::max(buffer_.size(), held + kTextBlockBytes));
    const size_t count = read_text(std::span(buffer_).subspan(held, kTextBlockBytes));
    buffer_offset_ += std::exchange(begin_, 0);
    end_ = held + count;
    next_feed_ = find('\n', held);
    next_return_ = find('\r', held);
    return count > 0;
}

// At least one byte, or 0 at the end.
size_t LineReader::read_text(std::span<char> room) {
    while (true) {
        // Half of what could fit, since a character of the block before may be pending.
        const size_t most =
            has_started_ && !decoder_ ? room.size() : room.size() / (2 * TextDecoder::kGrowth);
        const std::string_view block(room.data(), bytes_.read_some(std::as_writable_bytes(room.first(most))));
        if (!std::exchange(has_started_, true)) {
            if (const char* encoding = marked_encoding(block)) {
                decoder_ = std::make_unique<TextDecoder>(encoding);
            } else {
                refuse_unmarked_utf16(name(), block);
            }
        }
        const size_t count = decoder_ ? decoder_->decode(std::string(block), room, name()) : block.size();
        if (count > 0 || block.empty()) {
            return count;
        }
    }
}

}  // namespace plyline
