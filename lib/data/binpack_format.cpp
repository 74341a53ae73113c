// Stockfish's .binpack: chunks of about a megabyte, each a header and then whole chains.

#include <algorithm>
#include <cstring>
#include <exception>
#include <utility>

#include "core/numbers.h"
#include "data/binpack_decoder.h"
#include "data/binpack_sampler.h"
#include "data/binpack_writer.h"
#include "data/cut_short.h"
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

// Whether the bytes, which may be fewer than the magic's, begin as a chunk does.
bool may_start_chunk(std::span<const std::byte> bytes) {
    return kChunkMagic.starts_with(as_text(bytes).substr(0, kChunkMagic.size()));
}

// Where the chunk with this header, found at `offset`, ends. The header may be cut short.
uint64_t end_of_chunk(const std::string& name, uint64_t offset, std::span<const std::byte> header) {
    if (!may_start_chunk(header)) {
        throw Error("{}: chunk at byte {}: damaged, or not binpack: it does not start with BINP", name,
                    offset);
    }
    if (header.size() < kChunkHeaderBytes) {
        return offset + kChunkHeaderBytes + kStemBytes;
    }
    const auto length = load_little<uint32_t>(&header[kChunkMagic.size()]);
    if (length > kLongestChunk) {
        throw Error("{}: chunk at byte {}: damaged: it claims to be {} long", name, offset,
                    format_bytes(length));
    }
    return offset + kChunkHeaderBytes + length;
}

// Whether the bytes, a sound stem and what is left of the file, hold all of its chain.
bool is_whole_chain(std::span<const std::byte> bytes, const Entry& stem) {
    ChainSquares squares;
    try {
        for (ChainDecoder<PortableBits> chain(bytes, stem, squares); chain.has_next();) {
            chain.advance();
        }
        return true;
    } catch (const Error&) {
        return false;
    }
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
            buffer_.skip(header.size());
        }
        if (chunk_end_ - offset() < kStemBytes) {
            throw Error("{}: chunk at byte {}: damaged: it ends inside a game", name(), chunk_start_);
        }
        const std::span<const std::byte> stem = buffer_.peek(kStemBytes);
        if (stem.size() < kStemBytes) {
            return end_early();
        }
        const uint64_t most = std::min<uint64_t>(most_chain_bytes(stem.data()), chunk_end_ - offset());
        const std::span<const std::byte> chain = buffer_.peek(most);
        return chain.size() == most || is_whole_chain(chain, last_stem(chain)) ? chain : end_early();
    }

    void skip(size_t count) { buffer_.skip(count); }

    const CutShort& cut() const { return buffer_.cut(); }

private:
    // A chunk whose length is damaged may also seem to go on past the end, but then this is no stem.
    Entry last_stem(std::span<const std::byte> chain) const {
        try {
            return read_stem(chain.data());
        } catch (const Error& cause) {
            throw Error("{}: game at byte {}: damaged: {}", name(), offset(), cause.what());
        }
    }

    std::span<const std::byte> end_early() {
        buffer_.cut().note(name(), fmt::format("game at byte {}", offset()), offset() > kChunkHeaderBytes);
        return {};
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
        if (taken_ == followers_.size() && !fault_) {
            chains_.skip(std::exchange(chain_bytes_, 0));
            next_chain = chains_.peek_chain();
            if (next_chain.empty()) {
                return false;
            }
        }
        ++records_;
        try {
            next_chain.empty() ? take_follower() : decode(next_chain);
        } catch (const Error& cause) {
            throw Error("{}: record {}, in the game at byte {}: damaged: {}", chains_.name(),
                        format_count(records_), chains_.offset(), cause.what());
        }
        entry = entry_;
        entry.position.set_fullmove_number(entry.ply / 2 + 1);
        return true;
    }

    std::vector<std::string> notes() const override { return chains_.cut().notes(); }

private:
    struct Follower {
        chess::Move move;
        int16_t score;
    };

    // All at once, so that the decoder stays in registers.
    void decode(std::span<const std::byte> bytes) {
        entry_ = read_stem(bytes.data());
        followers_.resize(chain_followers(bytes.data()));
        taken_ = 0;
        size_t count = 0;
        try {
            chain_bytes_ = with_fastest_bits([&]<typename Bits>(Bits) {
                ChainSquares squares;
                ChainDecoder<Bits> chain(bytes, entry_, squares);
                while (chain.has_next()) {
                    chain.advance();
                    followers_[count++] = {chain.move(), chain.score()};
                }
                return chain.bytes_used();
            });
        } catch (const Error&) {
            followers_.resize(count);
            fault_ = std::current_exception();
        }
    }

    // The decoder keeps only what a sample needs, so the game is also played here in full.
    void take_follower() {
        if (taken_ == followers_.size()) {
            std::rethrow_exception(fault_);
        }
        entry_.position.play(entry_.move);
        entry_.move = followers_[taken_].move;
        entry_.score = followers_[taken_++].score;
        ++entry_.ply;
        entry_.result = static_cast<int8_t>(-entry_.result);
        check_move(entry_);
    }

    ChainScanner chains_;
    size_t chain_bytes_ = 0;
    std::vector<Follower> followers_;
    size_t taken_ = 0;
    std::exception_ptr fault_;  // It comes after the followers.
    Entry entry_;
    uint64_t records_ = 0;
};

std::vector<std::byte> bytes_at(const InputFile& file, uint64_t offset, size_t most) {
    std::vector<std::byte> bytes(std::min<uint64_t>(most, file.size() - std::min(offset, file.size())));
    file.read_at(offset, bytes);
    return bytes;
}

// Throws unless so many chunks, or all that are left, follow one another from `offset`. Returns where the
// last of them starts if the file ends inside it.
std::optional<uint64_t> check_chunks(const InputFile& file, uint64_t offset, uint64_t count) {
    for (; count > 0 && offset < file.size(); --count) {
        const uint64_t end = end_of_chunk(file.name(), offset, bytes_at(file, offset, kChunkHeaderBytes));
        if (end > file.size()) {
            return offset;
        }
        offset = end;
    }
    return std::nullopt;
}

// Whether the bytes, found at `offset` and starting with the magic, are a chunk's.
bool is_chunk_at(const InputFile& file, uint64_t offset, std::span<const std::byte> bytes) {
    const uint64_t length = load_little<uint32_t>(&bytes[kChunkMagic.size()]);
    if (const uint64_t end = offset + kChunkHeaderBytes + length; end <= file.size()) {
        return may_start_chunk(bytes_at(file, end, kChunkMagic.size()));
    }
    if (length > kLongestChunk || bytes.size() < kChunkHeaderBytes + kStemBytes) {
        return false;
    }
    try {
        read_stem(&bytes[kChunkHeaderBytes]);
        return true;
    } catch (const Error&) {
        return false;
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
        if (starts_chunk(bytes) && is_chunk_at(file, buffer.offset(), bytes)) {
            return buffer.offset();
        }
        const auto* next =
            static_cast<const std::byte*>(std::memchr(&bytes[1], kChunkMagic[0], bytes.size() - 1));
        buffer.skip(next ? next - bytes.data() : bytes.size());
    }
    return std::nullopt;
}

// Whether it came to the end of the chains, rather than the sink's having had enough.
bool sample_chains(ChainScanner& chains, SeeThreshold see, const SampleSink& sink) {
    ChainSampler sampler(see, sink);
    bool has_ended = false;
    while (sampler.is_wanted() && !has_ended) {
        const std::span<const std::byte> chain = chains.peek_chain();
        has_ended = chain.empty();
        try {
            chains.skip(has_ended ? 0 : sampler.add_chain(chain));
        } catch (const Error& cause) {
            throw Error("{}: a record in the game at byte {}: damaged: {}", chains.name(), chains.offset(),
                        cause.what());
        }
    }
    sampler.flush();
    return has_ended;
}

std::string check_binpack_end(const InputFile& file) {
    constexpr uint64_t kTailBytes = uint64_t{4} << 20;
    const Block tail = {file.size() - std::min(file.size(), kTailBytes), file.size()};
    const std::optional<uint64_t> cut_chunk =
        check_chunks(file, find_chunk(file, tail).value_or(0), UINT64_MAX);
    if (!cut_chunk) {
        return "";
    }
    ChainScanner chains(ReadBuffer(file, *cut_chunk), UINT64_MAX);
    sample_chains(chains, {}, [](std::span<Sample> /*run*/) { return true; });
    return chains.cut().warning();
}

uint64_t read_binpack_block(const InputFile& file, Block block, SeeThreshold see, const SampleSink& sink) {
    const std::optional<uint64_t> start = find_chunk(file, block);
    if (!start) {
        return 0;
    }
    ChainScanner chains(ReadBuffer(file, *start), block.end);
    if (sample_chains(chains, see, sink) && chains.cut().warning().empty()) {
        // find_chunk() would skip the next chunk if its header or the one after were damaged.
        check_chunks(file, chains.offset(), 2);
    }
    return chains.offset() - *start;
}

}  // namespace

Format binpack_format() {
    return {.name = "binpack",
            .extensions = {".binpack"},
            .has_chains = true,
            .recognises = starts_chunk,
            .open_reader = make_reader<BinpackReader>,
            .open_writer = open_binpack_writer,
            .check_end = check_binpack_end,
            .read_block = read_binpack_block};
}

}  // namespace plyline::data
