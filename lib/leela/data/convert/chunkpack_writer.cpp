// Writes a chunkpack from front to back, so that it can go to a pipe.

#include <zstd.h>

#include <algorithm>
#include <new>

#include "core/checksum.h"
#include "core/error.h"
#include "core/job_ring.h"
#include "core/output_file.h"
#include "core/random.h"
#include "core/thread_pool.h"
#include "leela/data/convert/game_sink.h"

namespace plyline::leela {
namespace {

constexpr int kPackZstdLevel = 3;  // Level 6 saves 2 to 7% of the bytes, in three times as long.
constexpr size_t kLongestGameName = 1024;

template <typename Value>
std::span<const std::byte> bytes_of(const Value& value) {
    return std::as_bytes(std::span(&value, 1));
}

void append_bytes(std::vector<std::byte>& bytes, std::span<const std::byte> more) {
    const size_t before = bytes.size();
    bytes.resize(before + more.size());
    std::ranges::copy(more, bytes.data() + before);
}

// Gathers the games of one block, and compresses them.
class PackBlockJob {
public:
    PackBlockJob() {
        if (!zstd_) {
            throw std::bad_alloc();
        }
    }

    void add(const PackedGame& game) {
        const std::string_view name = std::string_view(game.name).substr(0, kLongestGameName);
        append_bytes(table_,
                     bytes_of(PackGameHeader{game.key, game.time, static_cast<uint32_t>(game.records.size()),
                                             static_cast<uint32_t>(name.size())}));
        append_bytes(table_, std::as_bytes(std::span(name)));
        for (const PackedRecord record : game.records) {
            starts_.push_back(records_.size());
            append_bytes(records_, bytes_of(static_cast<uint16_t>(block_.records++)));
            append_bytes(records_, record.bytes());
        }
        ++block_.games;
        block_.time = std::max(block_.time, game.time);
    }

    const PackBlock& block() const { return block_; }
    void set_number(uint64_t number) { number_ = number; }

    void run() {
        PackFrames frames;
        stored_.resize(sizeof frames);
        frames[0] = compress(table_);
        Random(number_).shuffle(std::span(starts_));
        std::vector<std::byte> stripe;
        for (size_t number = 0; number < kPackStripes; ++number) {
            const size_t first = part_start(starts_.size(), number, kPackStripes);
            const size_t last = part_start(starts_.size(), number + 1, kPackStripes);
            stripe.clear();
            for (const size_t start : std::span(starts_).subspan(first, last - first)) {
                const size_t packed_bytes = PackedRecord(&records_[start + sizeof(uint16_t)]).bytes().size();
                append_bytes(stripe, std::span(records_).subspan(start, sizeof(uint16_t) + packed_bytes));
            }
            frames[1 + number] = stripe.empty() ? PackFrame() : compress(stripe);
        }
        block_.checksum = checksum(bytes_of(frames));
        std::ranges::copy(bytes_of(frames), stored_.begin());
    }

    // What run() has made: the table of frames, and then the frames.
    std::span<const std::byte> stored() const { return stored_; }

    void clear() {
        block_ = {};
        table_.clear();
        records_.clear();
        starts_.clear();
    }

private:
    PackFrame compress(std::span<const std::byte> bytes) {
        const size_t start = stored_.size();
        stored_.resize(start + ZSTD_compressBound(bytes.size()));
        const size_t size = ZSTD_compressCCtx(zstd_.get(), &stored_[start], stored_.size() - start,
                                              bytes.data(), bytes.size(), kPackZstdLevel);
        if (ZSTD_isError(size) != 0) {
            throw Error("cannot compress a chunkpack: {}", ZSTD_getErrorName(size));
        }
        stored_.resize(start + size);
        return {static_cast<uint32_t>(size), static_cast<uint32_t>(bytes.size()),
                checksum(std::span(stored_).subspan(start))};
    }

    std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    uint64_t number_ = 0;
    PackBlock block_;
    std::vector<std::byte> table_;
    std::vector<std::byte> records_;  // Each follows its number.
    std::vector<size_t> starts_;
    std::vector<std::byte> stored_;
};

class ChunkpackWriter final : public GameSink {
public:
    explicit ChunkpackWriter(const std::string& path)
        : file_(path), jobs_(available_cores(), [this](PackBlockJob& job) { write_block(job); }) {
        put(std::as_bytes(std::span(kPackMagic)));
        put(bytes_of(kPackVersion));
    }

    void write(const PackedGame& game) override {
        jobs_.next().add(game);
        if (jobs_.next().block().records >= kPackBlockRecords) {
            start_block();
        }
    }

    void finish() override {
        if (jobs_.next().block().games > 0) {
            start_block();
        }
        jobs_.finish();
        const std::span<const std::byte> index = std::as_bytes(std::span(index_));
        PackFooter footer = {index_.size(), checksum(index)};
        std::ranges::copy(kPackMagic, footer.magic.begin());
        put(index);
        put(bytes_of(footer));
        file_.flush();
    }

    void commit() override { file_.commit(); }

private:
    void start_block() {
        jobs_.next().set_number(blocks_started_++);
        jobs_.start();
    }

    void write_block(PackBlockJob& job) {
        index_.push_back(job.block());
        index_.back().offset = written_;
        put(job.stored());
        job.clear();
    }

    void put(std::span<const std::byte> bytes) {
        file_.write(bytes);
        written_ += bytes.size();
    }

    OutputFile file_;
    uint64_t written_ = 0;
    uint64_t blocks_started_ = 0;
    std::vector<PackBlock> index_;
    JobRing<PackBlockJob> jobs_;
};

}  // namespace

std::unique_ptr<GameSink> create_chunkpack(const std::string& path) {
    return std::make_unique<ChunkpackWriter>(path);
}

}  // namespace plyline::leela
