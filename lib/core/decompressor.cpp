#include "core/decompressor.h"

#include <algorithm>
#include <array>
#include <climits>
#include <new>
#include <utility>

#define ZLIB_CONST
#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/truncated.h"

namespace plyline {
namespace {

// Two magic bytes, the deflate method, and a flags byte whose top three bits are reserved.
constexpr uint32_t kGzipMagic = 0x00088B1F;
constexpr uint32_t kGzipMagicMask = 0xE0FFFFFF;

bool starts_as_gzip(std::span<const std::byte> start) {
    return (load_little<uint32_t>(start.data()) & kGzipMagicMask) == kGzipMagic;
}

class Decompressor : public ByteSource {
public:
    Decompressor(std::unique_ptr<ByteSource> stored, std::string_view method)
        : ByteSource(stored->name()), stored_(std::move(stored)), method_(method) {}

    std::string inner_name() const override { return stored_->inner_name(); }

protected:
    bool is_between_frames_ = false;  // Where the input may end.

    // tar and dd pad a file to whole blocks.
    bool skip_padding(std::span<const std::byte>& input) const {
        const bool is_padding = is_between_frames_ && input.front() == std::byte{0};
        input = input.subspan(is_padding ? 1 : 0);
        return is_padding;
    }

private:
    using Room = std::array<std::byte, size_t{1} << 16>;

    // Consumes from the front of `input` and returns the bytes written, which may be none.
    virtual size_t decompress(std::span<const std::byte>& input, std::span<std::byte> output) = 0;

    size_t read_fresh(std::span<std::byte> buffer) override {
        while (true) {
            if (const size_t count = is_between_frames_ && input_.empty() ? 0 : decompress(input_, buffer)) {
                return count;
            }
            if (input_.empty()) {
                input_ = std::span(*room_).first(stored_->read_some(*room_));
                stored_bytes_ += input_.size();
            }
            if (input_.empty() && is_between_frames_) {
                return 0;
            }
            if (input_.empty()) {
                throw Truncated("{}: truncated: its {} data breaks off after {} bytes", name(), method_,
                                format_count(stored_bytes_));
            }
        }
    }

    std::unique_ptr<ByteSource> stored_;
    std::string_view method_;
    std::unique_ptr<Room> room_ = std::make_unique_for_overwrite<Room>();
    std::span<const std::byte> input_;
    uint64_t stored_bytes_ = 0;
};

class GzipDecompressor final : public Decompressor {
public:
    explicit GzipDecompressor(std::unique_ptr<ByteSource> stored) : Decompressor(std::move(stored), "gzip") {
        constexpr int kGzipWrapper = 16;
        if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~GzipDecompressor() override { inflateEnd(&stream_); }

private:
    size_t decompress(std::span<const std::byte>& input, std::span<std::byte> output) override {
        if (skip_padding(input)) {
            return 0;
        }
        const auto room = static_cast<uInt>(std::min<size_t>(output.size(), UINT_MAX));
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
            throw Error("{}: damaged gzip data: {}", name(), stream_.msg ? stream_.msg : zError(status));
        }
        input = input.last(stream_.avail_in);
        const size_t written = room - stream_.avail_out;
        is_between_frames_ = status == Z_STREAM_END;
        if (is_between_frames_) {
            inflateReset(&stream_);
        }
        return written;
    }

    z_stream stream_ = {};
};

class ZstdDecompressor final : public Decompressor {
public:
    explicit ZstdDecompressor(std::unique_ptr<ByteSource> stored) : Decompressor(std::move(stored), "zstd") {
        constexpr int kLongestWindowLog = 31;  // What zstd --long=31 writes.
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLongestWindowLog);
    }

private:
    size_t decompress(std::span<const std::byte>& input, std::span<std::byte> output) override {
        ZSTD_inBuffer from = {input.data(), input.size(), 0};
        ZSTD_outBuffer to = {output.data(), output.size(), 0};
        const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) {
            throw Error(
                "{}: there is not enough memory for its zstd window; compress it again without --long",
                name());
        }
        if (ZSTD_isError(status) != 0) {
            throw Error("{}: damaged zstd data: {}", name(), ZSTD_getErrorName(status));
        }
        input = input.subspan(from.pos);
        is_between_frames_ = status == 0;
        return to.pos;
    }

    std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Bzip2Decompressor final : public Decompressor {
public:
    explicit Bzip2Decompressor(std::unique_ptr<ByteSource> stored)
        : Decompressor(std::move(stored), "bzip2") {
        begin_frame();
    }
    ~Bzip2Decompressor() override { BZ2_bzDecompressEnd(&stream_); }

private:
    void begin_frame() {
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
    }

    size_t decompress(std::span<const std::byte>& input, std::span<std::byte> output) override {
        if (skip_padding(input)) {
            return 0;
        }
        const auto room = static_cast<unsigned>(std::min<size_t>(output.size(), UINT_MAX));
        stream_.next_in = const_cast<char*>(as_text(input).data());
        stream_.avail_in = static_cast<unsigned>(input.size());
        stream_.next_out = reinterpret_cast<char*>(output.data());
        stream_.avail_out = room;
        const int status = BZ2_bzDecompress(&stream_);
        if (status == BZ_MEM_ERROR) {
            throw std::bad_alloc();
        }
        if (status != BZ_OK && status != BZ_STREAM_END) {
            throw Error("{}: damaged bzip2 data", name());
        }
        input = input.last(stream_.avail_in);
        const size_t written = room - stream_.avail_out;
        is_between_frames_ = status == BZ_STREAM_END;
        if (is_between_frames_) {
            BZ2_bzDecompressEnd(&stream_);
            begin_frame();
        }
        return written;
    }

    bz_stream stream_ = {};
};

}  // namespace

bool starts_as_gzip_or_zstd(std::span<const std::byte> start) {
    if (start.size() < sizeof(uint32_t)) {
        return false;
    }
    // pzstd, which packs the Lichess database, starts with one of the 16 kinds of skippable frame.
    const auto word = load_little<uint32_t>(start.data());
    return starts_as_gzip(start) || word == ZSTD_MAGICNUMBER ||
           (word & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

std::unique_ptr<ByteSource> undo_gzip_or_zstd(std::unique_ptr<ByteSource> stored) {
    if (starts_as_gzip(stored->peek(sizeof(uint32_t)))) {
        return std::make_unique<GzipDecompressor>(std::move(stored));
    }
    return std::make_unique<ZstdDecompressor>(std::move(stored));
}

bool starts_as_bzip2(std::span<const std::byte> start) {
    // After the size of its blocks comes the mark of a block, or that of the end.
    const std::string_view text = as_text(start);
    return text.size() > 4 && text.starts_with("BZh") &&
           (text.substr(4).starts_with("1AY&SY") || text.substr(4).starts_with("\x17rE8P\x90"));
}

std::unique_ptr<ByteSource> undo_bzip2(std::unique_ptr<ByteSource> stored) {
    return std::make_unique<Bzip2Decompressor>(std::move(stored));
}

}  // namespace plyline
