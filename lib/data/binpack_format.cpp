// Stockfish's .binpack: chunks of about a megabyte, each a header and then whole chains.

#include <algorithm>
#include <cstring>

#include "core/numbers.h"
#include "data/binpack_decoder.h"
#include "data/binpack_sampler.h"
#include "data/binpack_writer.h"
#include "data/entry_checks.h"
#include "data/format.h"
#include "data/read_buffer.h"

namespace plyline::data {
namespace {

// The limit of Stockfish's readers.
constexpr uint64_t kLongestChunk = uint64_t{100} << 20;

bool starts_chunk(std::span<const std::byte> bytes) {
    return bytes.size() >= kChunkMagic.size() &&
           std::memcmp(bytes.data(), kChunkMagic.data(), kChunkMagic.size()) == 0;
}

// Where the chunk with this header, found at `offset`, ends.
uint64_t end_of_chunk(const std::string& name, uint64_t offset, std::span<const std::byte> header) {
    if (header.size() < kChunkHeaderBytes) {
        throw Error("{}: chunk at byte {}: truncated: the file ends inside its header", name, offset);
    }
    if (!starts_chunk(header)) {
        throw Error("{}: chunk at byte {}: damaged, or not binpack: it does not start with BINP", name,
                    offset);
    }
    const auto length = load_little<uint32_t>(&header[kChunkMagic.size()]);
    if (length > kLongestChunk) {
        throw Error("{}: chunk at byte {}: damaged: it claims to be {} long", name, offset,
                    format_bytes(length));
    }
    return offset + kChunkHeaderBytes + length;
}

[[noreturn]] void refuse_cut_chunk(const std::string& name, uint64_t offset, uint64_t missing) {
    throw Error("{}: chunk at byte {}: truncated: the file ends {} bytes before the chunk does", name, offset,
                format_count(missing));
}

// The chains of the chunks that start before `end`.
class ChainScanner {
public:
    ChainScanner(ReadBuffer buffer, uint64_t end)
        : buffer_(std::move(buffer)), end_(end), chunk_end_(buffer_.offset()) {}

    const std::string& name() const { return buffer_.name(); }
    uint64_t offset() const { return buffer_.offset(); }

    // Bytes that hold all of the next chain, or none at the end. Then skip() as many as it used.
    std::span<const std::byte> peek_chain() {
        while (offset() == chunk_end_) {
            const std::span<const std::byte> header = buffer_.peek(kChunkHeaderBytes);
            if (header.empty() || offset() >= end_) {
                return {};
            }
            chunk_start_ = offset();
            chunk_end_ = end_of_chunk(name(), chunk_start_, header);
            buffer_.skip(kChunkHeaderBytes);
        }
        const std::span<const std::byte> stem = peek_in_chunk(kStemBytes);
        if (stem.size() < kStemBytes) {
            throw Error("{}: chunk at byte {}: damaged: it ends inside a game", name(), chunk_start_);
        }
        return peek_in_chunk(most_chain_bytes(stem.data()));
    }

    void skip(size_t count) { buffer_.skip(count); }

private:
    std::span<const std::byte> peek_in_chunk(uint64_t count) {
        count = std::min(count, chunk_end_ - offset());
        const std::span<const std::byte> bytes = buffer_.peek(count);
        if (bytes.size() < count) {
            refuse_cut_chunk(name(), chunk_start_, chunk_end_ - offset() - bytes.size());
        }
        return bytes;
    }

    ReadBuffer buffer_;
    uint64_t end_;
    uint64_t chunk_start_ = 0;
    uint64_t chunk_end_;
};

class BinpackReader final : public EntryReader {
public:
    explicit BinpackReader(ByteReader bytes) : chains_(ReadBuffer(std::move(bytes)), UINT64_MAX) {}

    bool read(Entry& entry) override {
        std::span<const std::byte> next_chain;
        if (!chain_ || !chain_->has_next()) {
            chains_.skip(chain_ ? chain_->bytes_used() : 0);
            chain_.reset();
            next_chain = chains_.peek_chain();
            if (next_chain.empty()) {
                return false;
            }
        }
        ++records_;
        try {
            if (chain_) {
                read_follower();
            } else {
                entry_ = read_stem(next_chain.data());
                chain_.emplace(next_chain, entry_, squares_);
            }
        } catch (const Error& cause) {
            throw Error("{}: record {}, in the game at byte {}: damaged: {}", chains_.name(),
                        format_count(records_), chains_.offset(), cause.what());
        }
        entry = entry_;
        entry.position.set_fullmove_number(entry.ply / 2 + 1);
        return true;
    }

private:
    // The decoder keeps only what a sample needs, so the game is also played here in full.
    void read_follower() {
        entry_.position.play(entry_.move);
        chain_->advance();
        Sample sample;
        chain_->write_sample(sample);
        entry_.move = chain_->move();
        entry_.score = sample.score;
        entry_.ply = sample.ply;
        entry_.result = sample.result;
        check_move(entry_);
    }

    ChainScanner chains_;
    ChainSquares squares_;
    std::optional<ChainDecoder<PortableBits>> chain_;
    Entry entry_;
    uint64_t records_ = 0;
};

std::vector<std::byte> bytes_at(const InputFile& file, uint64_t offset, size_t most) {
    std::vector<std::byte> bytes(std::min<uint64_t>(most, file.size() - std::min(offset, file.size())));
    file.read_at(offset, bytes);
    return bytes;
}

// Throws unless so many whole chunks, or all that are left, follow one another from `offset`.
void check_chunks(const InputFile& file, uint64_t offset, uint64_t count) {
    for (; count > 0 && offset < file.size(); --count) {
        const uint64_t end = end_of_chunk(file.name(), offset, bytes_at(file, offset, kChunkHeaderBytes));
        if (end > file.size()) {
            refuse_cut_chunk(file.name(), offset, end - file.size());
        }
        offset = end;
    }
}

// The first chunk that starts in the block. The magic may occur inside a chunk by chance, but hardly with a
// length that leads to another magic, so no index is needed and opening costs the same for any size of file.
std::optional<uint64_t> find_chunk(const InputFile& file, Block block) {
    if (block.begin == 0) {
        return 0;
    }
    constexpr size_t kSearchBytes = size_t{32} << 10;
    ReadBuffer buffer(file, block.begin);
    while (buffer.offset() < block.end) {
        const std::span<const std::byte> bytes = buffer.peek(kSearchBytes);
        if (bytes.size() < kChunkHeaderBytes) {
            break;
        }
        if (starts_chunk(bytes)) {
            const uint64_t end =
                buffer.offset() + kChunkHeaderBytes + load_little<uint32_t>(&bytes[kChunkMagic.size()]);
            if (end == file.size() || starts_chunk(bytes_at(file, end, kChunkMagic.size()))) {
                return buffer.offset();
            }
        }
        const auto* next =
            static_cast<const std::byte*>(std::memchr(&bytes[1], kChunkMagic[0], bytes.size() - 1));
        buffer.skip(next ? next - bytes.data() : bytes.size());
    }
    return std::nullopt;
}

void check_binpack_end(const InputFile& file) {
    constexpr uint64_t kTailBytes = uint64_t{4} << 20;
    const Block tail = {file.size() - std::min(file.size(), kTailBytes), file.size()};
    check_chunks(file, find_chunk(file, tail).value_or(0), UINT64_MAX);
}

uint64_t read_binpack_block(const InputFile& file, Block block, const SampleSink& sink) {
    const std::optional<uint64_t> start = find_chunk(file, block);
    if (!start) {
        return 0;
    }
    ChainScanner chains(ReadBuffer(file, *start), block.end);
    ChainSampler sampler(sink);
    while (sampler.is_wanted()) {
        const std::span<const std::byte> chain = chains.peek_chain();
        if (chain.empty()) {
            // find_chunk() would pass over the next chunk if its header or the one after were damaged.
            check_chunks(file, chains.offset(), 2);
            break;
        }
        try {
            chains.skip(sampler.add_chain(chain));
        } catch (const Error& cause) {
            throw Error("{}: a record in the game at byte {}: damaged: {}", file.name(), chains.offset(),
                        cause.what());
        }
    }
    sampler.flush();
    return chains.offset() - *start;
}

}  // namespace

Format binpack_format() {
    return {.name = "binpack",
            .extensions = {".binpack"},
            .has_chains = true,
            .recognises = starts_chunk,
            .open_reader = [](ByteReader bytes) -> std::unique_ptr<EntryReader> {
                return std::make_unique<BinpackReader>(std::move(bytes));
            },
            .open_writer = open_binpack_writer,
            .check_end = check_binpack_end,
            .read_block = read_binpack_block};
}

}  // namespace plyline::data
