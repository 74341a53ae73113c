#include "core/byte_writer.h"

#include <array>
#include <filesystem>
#include <new>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "core/error.h"
#include "core/job_ring.h"
#include "core/text.h"
#include "core/thread_pool.h"

namespace plyline {

class Compressor {
public:
    static constexpr size_t kPieceBytes = size_t{1} << 17;

    Compressor() = default;
    Compressor(const Compressor&) = delete;
    Compressor& operator=(const Compressor&) = delete;
    virtual ~Compressor() = default;

    // Takes all of the input, which is at most kPieceBytes.
    virtual void compress(std::span<const std::byte> input, bool is_last) = 0;
};

namespace {

// A piece of a DEFLATE stream that ends on a whole byte, so that pieces can be made apart and joined.
class DeflateJob {
public:
    DeflateJob() {
        constexpr int kUsualMemoryLevel = 8;
        if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kUsualMemoryLevel,
                         Z_DEFAULT_STRATEGY) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    DeflateJob(const DeflateJob&) = delete;
    DeflateJob& operator=(const DeflateJob&) = delete;
    ~DeflateJob() { deflateEnd(&stream_); }

    void prepare(std::span<const Bytef> before, std::span<const Bytef> input, bool is_last) {
        before_.assign(before.begin(), before.end());
        input_.assign(input.begin(), input.end());
        is_last_ = is_last;
    }

    void run() {
        constexpr size_t kFlushBytes = 16;
        deflateReset(&stream_);
        deflateSetDictionary(&stream_, before_.data(), static_cast<uInt>(before_.size()));
        output_.resize(deflateBound(&stream_, input_.size()) + kFlushBytes);
        stream_.next_in = input_.data();
        stream_.avail_in = static_cast<uInt>(input_.size());
        stream_.next_out = output_.data();
        stream_.avail_out = static_cast<uInt>(output_.size());
        deflate(&stream_, is_last_ ? Z_FINISH : Z_SYNC_FLUSH);
        output_.resize(output_.size() - stream_.avail_out);
    }

    std::span<const std::byte> output() const { return std::as_bytes(std::span(output_)); }

private:
    z_stream stream_ = {};
    std::vector<Bytef> before_;
    std::vector<Bytef> input_;
    std::vector<Bytef> output_;
    bool is_last_ = false;
};

// Writes a single gzip member, because some readers silently stop after the first.
class GzipCompressor final : public Compressor {
public:
    GzipCompressor(OutputFile& file, size_t cores)
        : file_(file), jobs_(cores, [&file](const DeflateJob& job) { file.write(job.output()); }) {
        // DEFLATE, with no name and no time, made on Unix.
        constexpr std::array<uint8_t, 10> kHeader = {0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3};
        file.write(std::as_bytes(std::span(kHeader)));
    }

    void compress(std::span<const std::byte> input, bool is_last) override {
        constexpr size_t kWindowBytes = size_t{1} << MAX_WBITS;
        const std::span<const Bytef> bytes(reinterpret_cast<const Bytef*>(input.data()), input.size());
        jobs_.next().prepare(window_, bytes, is_last);
        jobs_.start();
        if (!bytes.empty()) {
            window_.assign(bytes.end() - static_cast<ptrdiff_t>(std::min(bytes.size(), kWindowBytes)),
                           bytes.end());
            trailer_.crc = static_cast<uint32_t>(crc32_z(trailer_.crc, bytes.data(), bytes.size()));
            trailer_.size += static_cast<uint32_t>(bytes.size());
        }
        if (is_last) {
            jobs_.finish();
            file_.write(std::as_bytes(std::span(&trailer_, 1)));
        }
    }

private:
    struct Trailer {
        uint32_t crc = 0;
        uint32_t size = 0;  // It wraps round.
    };

    OutputFile& file_;
    JobRing<DeflateJob> jobs_;
    std::vector<Bytef> window_;
    Trailer trailer_;
};

class ZstdCompressor final : public Compressor {
public:
    // Any number of workers but 0 gives the same bytes.
    ZstdCompressor(OutputFile& file, size_t workers) : file_(file) {
        constexpr size_t kMostWorkers = 4;  // They keep up with any of our writers.
        constexpr int kJobBytes = 2 << 20;
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers,
                               static_cast<int>(std::min(workers, kMostWorkers)));
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_jobSize, kJobBytes);
    }

    void compress(std::span<const std::byte> input, bool is_last) override {
        ZSTD_inBuffer source = {input.data(), input.size(), 0};
        size_t held_back = 0;
        do {
            ZSTD_outBuffer target = {output_.data(), output_.size(), 0};
            held_back = ZSTD_compressStream2(context_.get(), &target, &source,
                                             is_last ? ZSTD_e_end : ZSTD_e_continue);
            if (ZSTD_isError(held_back) != 0) {
                throw Error("{}: cannot compress: {}", file_.name(), ZSTD_getErrorName(held_back));
            }
            file_.write(std::span(output_).first(target.pos));
        } while (source.pos < source.size || (is_last && held_back > 0));
    }

private:
    OutputFile& file_;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::array<std::byte, kPieceBytes> output_;
};

std::unique_ptr<Compressor> make_compressor(Compression compression, OutputFile& file, size_t workers) {
    if (compression == Compression::gzip) {
        return std::make_unique<GzipCompressor>(file, workers);
    }
    return compression == Compression::zstd ? std::make_unique<ZstdCompressor>(file, workers) : nullptr;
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
    : file_(path),
      compressor_(
          make_compressor(compression, file_, compression == Compression::none ? 0 : available_cores())) {}

ByteWriter::ByteWriter(const InMemory& piece)
    : file_(piece), compressor_(make_compressor(compression_by_name(piece.name), file_, 0)) {}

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
            compressor_->compress(waiting_, false);
            waiting_.clear();
        }
    }
}

void ByteWriter::finish() {
    if (compressor_) {
        compressor_->compress(waiting_, true);
        compressor_.reset();
    }
    file_.flush();
}

void ByteWriter::commit() {
    finish();
    file_.commit();
}

}  // namespace plyline
