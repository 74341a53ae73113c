#include "core/byte_writer.h"

#include <array>
#include <filesystem>
#include <new>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "core/error.h"
#include "core/text.h"

namespace plyline {

class Compressor {
public:
    static constexpr size_t kPieceBytes = size_t{1} << 17;

    Compressor() = default;
    Compressor(const Compressor&) = delete;
    Compressor& operator=(const Compressor&) = delete;
    virtual ~Compressor() = default;

    // Takes all of the input, which is at most kPieceBytes.
    virtual void compress(std::span<const std::byte> input, bool is_last, OutputFile& file) = 0;
};

namespace {

class GzipCompressor final : public Compressor {
public:
    GzipCompressor() {
        constexpr int kGzipWrapper = 16;
        constexpr int kUsualMemoryLevel = 8;
        if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                         kUsualMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~GzipCompressor() override { deflateEnd(&stream_); }

    void compress(std::span<const std::byte> input, bool is_last, OutputFile& file) override {
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
            stream_.avail_out = static_cast<uInt>(output_.size());
            deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
            file.write(std::span(output_).first(output_.size() - stream_.avail_out));
        } while (stream_.avail_out == 0);
    }

private:
    z_stream stream_ = {};
    std::array<std::byte, kPieceBytes> output_;
};

class ZstdCompressor final : public Compressor {
public:
    ZstdCompressor() {
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    }

    void compress(std::span<const std::byte> input, bool is_last, OutputFile& file) override {
        ZSTD_inBuffer source = {input.data(), input.size(), 0};
        size_t held_back = 0;
        do {
            ZSTD_outBuffer target = {output_.data(), output_.size(), 0};
            held_back = ZSTD_compressStream2(context_.get(), &target, &source,
                                             is_last ? ZSTD_e_end : ZSTD_e_continue);
            if (ZSTD_isError(held_back) != 0) {
                throw Error("{}: cannot compress: {}", file.name(), ZSTD_getErrorName(held_back));
            }
            file.write(std::span(output_).first(target.pos));
        } while (source.pos < source.size || (is_last && held_back > 0));
    }

private:
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::array<std::byte, kPieceBytes> output_;
};

std::unique_ptr<Compressor> make_compressor(Compression compression) {
    if (compression == Compression::gzip) {
        return std::make_unique<GzipCompressor>();
    }
    return compression == Compression::zstd ? std::make_unique<ZstdCompressor>() : nullptr;
}

}  // namespace

Compression compression_by_name(const std::string& path) {
    const std::string extension = to_lower(std::filesystem::path(path).extension().string());
    if (extension == ".gz") {
        return Compression::gzip;
    }
    return extension == ".zst" ? Compression::zstd : Compression::none;
}

ByteWriter::ByteWriter(const std::string& path, Compression compression)
    : file_(path), compressor_(make_compressor(compression)) {}

ByteWriter::ByteWriter(const InMemory& piece)
    : file_(piece), compressor_(make_compressor(compression_by_name(piece.name))) {}

ByteWriter::~ByteWriter() = default;

void ByteWriter::write(std::span<const std::byte> bytes) {
    if (!compressor_) {
        file_.write(bytes);
        return;
    }
    while (!bytes.empty()) {
        const auto piece = bytes.first(std::min(bytes.size(), Compressor::kPieceBytes - waiting_.size()));
        waiting_.insert(waiting_.end(), piece.begin(), piece.end());
        bytes = bytes.subspan(piece.size());
        if (waiting_.size() == Compressor::kPieceBytes) {
            compressor_->compress(waiting_, false, file_);
            waiting_.clear();
        }
    }
}

void ByteWriter::finish() {
    if (compressor_) {
        compressor_->compress(waiting_, true, file_);
        compressor_.reset();
    }
    file_.flush();
}

void ByteWriter::commit() {
    finish();
    file_.commit();
}

}  // namespace plyline
