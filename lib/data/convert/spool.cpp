#include "data/convert/spool.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"

namespace plyline::data {

void Spool::append(std::span<const std::byte> start, std::span<const std::byte> rest) {
    constexpr size_t kWriteBytes = size_t{256} << 10;
    const auto length = static_cast<uint32_t>(start.size() + rest.size());
    for (const std::span<const std::byte> part : {std::as_bytes(std::span(&length, 1)), start, rest}) {
        waiting_.insert(waiting_.end(), part.begin(), part.end());
    }
    if (waiting_.size() >= kWriteBytes) {
        flush();
    }
}

void Spool::flush() {
    file_.append(waiting_);
    flushed_ += waiting_.size();
    waiting_.clear();
}

Spool::Reader Spool::read(Stretch stretch, size_t buffer_bytes) {
    if (!reopened_) {
        flush();
        reopened_.emplace(file_.reopen());
    }
    return {*reopened_, stretch, buffer_bytes};
}

std::optional<std::span<const std::byte>> Spool::Reader::next() {
    if (begin_ == end_ && unread_.begin == unread_.end) {
        return std::nullopt;
    }
    return take(load_little<uint32_t>(take(sizeof(uint32_t)).data()));
}

std::span<const std::byte> Spool::Reader::take(size_t count) {
    if (end_ - begin_ < count) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= begin_;
        begin_ = 0;
        buffer_.resize(std::max(buffer_.size(), count));
        const size_t fresh = std::min<uint64_t>(buffer_.size() - end_, unread_.end - unread_.begin);
        file_->read_at(unread_.begin, std::span(buffer_).subspan(end_, fresh));
        unread_.begin += fresh;
        end_ += fresh;
    }
    begin_ += count;
    return std::span(buffer_).subspan(begin_ - count, count);
}

}  // namespace plyline::data
