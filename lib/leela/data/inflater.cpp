#include "leela/data/inflater.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/truncated.h"
#include "core/unpacking.h"

namespace plyline::leela {
namespace {

// A file is read in steps of this size. Nearly every chunk takes one.
constexpr uint64_t kStepBytes = uint64_t{1} << 20;
constexpr std::byte kGzipStart{0x1f};

bool is_whole_records(size_t bytes) {
    for (RecordLayout layout = {kOldestVersion}; layout.is_known(); ++layout.version) {
        if (bytes % layout.bytes() == 0) {
            return bytes > 0;
        }
    }
    return false;
}

}  // namespace

bool starts_like_tar(std::span<const std::byte> start) {
    constexpr size_t kMagicOffset = 257;
    return start.size() >= kTellingBytes && as_text(start).substr(kMagicOffset).starts_with("ustar");
}

std::optional<Chunk> Inflater::read(const InputFile& file, uint64_t offset, uint64_t size,
                                    const std::string& name) {
    if (size < sizeof(uint32_t)) {
        throw Truncated("{}: {}", name,
                        size == 0 ? "empty: it has no bytes" : "truncated: it holds no record");
    }
    stored_.resize(std::min(size, kStepBytes));
    file.read_at(offset, stored_);
    const std::optional<size_t> inflated = size <= kStepBytes ? inflate_whole_gzip() : std::nullopt;
    const size_t filled = inflated ? *inflated : inflate_in_steps(file, offset, size, name);
    const std::span<const std::byte> bytes(records_.data(), filled);
    if (starts_like_tar(bytes)) {
        throw Error("{}: it is a compressed tar, not a chunk; name it as one, such as *.tar.gz", name);
    }
    return starts_like_records(bytes) ? std::optional(Chunk(bytes, name)) : std::nullopt;
}

// The fast way, for one sound gzip member. Its last four bytes say how long it inflates to.
std::optional<size_t> Inflater::inflate_whole_gzip() {
    const size_t claimed = load_little<uint32_t>(&stored_[stored_.size() - sizeof(uint32_t)]);
    if (stored_[0] != kGzipStart || claimed > kLargestChunkBytes || !is_whole_records(claimed)) {
        return std::nullopt;
    }
    thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> gzip(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (records_.size() < claimed) {
        records_ = std::vector<std::byte>(claimed);
    }
    size_t taken = 0;
    const bool is_inflated =
        gzip && libdeflate_gzip_decompress_ex(gzip.get(), stored_.data(), stored_.size(), records_.data(),
                                              claimed, &taken, nullptr) == LIBDEFLATE_SUCCESS;
    return is_inflated && taken == stored_.size() ? std::optional(claimed) : std::nullopt;
}

// The way for all else, which can also say what is wrong. It stops early at what is not records.
size_t Inflater::inflate_in_steps(const InputFile& file, uint64_t offset, uint64_t size,
                                  const std::string& name) {
    std::unique_ptr<ByteSource> bytes = std::make_unique<FileStretch>(name, file, offset, size);
    if (!unpack(bytes, {.kind_of = nullptr}) && !starts_like_records(stored_)) {
        throw Error("{}: not a chunk: it is neither compressed nor Leela records", name);
    }
    size_t filled = 0;
    while (filled < kTellingBytes || starts_like_records(records_)) {
        if (filled > kLargestChunkBytes) {
            throw Error("{}: larger than a chunk's limit of {}", name, format_bytes(kLargestChunkBytes));
        }
        records_.resize(std::max<size_t>(records_.size(), filled + kStepBytes));
        const size_t count = bytes->read_some(std::span(records_).subspan(filled));
        if (count == 0) {
            break;
        }
        filled += count;
    }
    return filled;
}

}  // namespace plyline::leela
