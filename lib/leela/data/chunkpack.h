// The layout of a chunkpack, our container for chunks, and reading one. See plyline-leela-data(5).
//
// A block's records are stored in a shuffled order and cut into stripes that are compressed apart. Any run of
// them is a fair sample of the block, so keeping one record in N means inflating one Nth of the file.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_file.h"
#include "leela/data/packed_record.h"

struct ZSTD_DCtx_s;

namespace plyline::leela {

inline constexpr std::string_view kPackMagic = "PLYCHNK\n";
inline constexpr uint64_t kPackVersion = 1;
inline constexpr size_t kPackStripes = 32;
// A block ends with the game that brings it to this many records.
inline constexpr size_t kPackBlockRecords = 4096;
inline constexpr size_t kMostBlockRecords =
    kPackBlockRecords + kLargestChunkBytes / RecordLayout{kOldestVersion}.bytes();

// These four are stored as they lie in memory.
struct PackFrame {
    uint32_t stored_bytes = 0;
    uint32_t bytes = 0;
    uint64_t checksum = 0;  // Of the stored bytes.
};
using PackFrames = std::array<PackFrame, 1 + kPackStripes>;  // The table of games, then the stripes.

struct PackBlock {
    uint64_t offset = 0;
    uint32_t games = 0;
    uint32_t records = 0;
    int64_t time = 0;       // The latest of its games'.
    uint64_t checksum = 0;  // Of its PackFrames.
};

struct PackGameHeader {
    uint64_t key = 0;
    int64_t time = 0;  // When its chunk was last changed, in seconds since 1970; 0 if it never was a file.
    uint32_t records = 0;
    uint32_t name_bytes = 0;
};

struct PackFooter {
    uint64_t blocks = 0;
    uint64_t checksum = 0;  // Of the index.
    std::array<char, 8> magic = {};
};

struct PackGame {
    PackGameHeader header;
    std::string name;
    uint32_t first_record = 0;  // In the block, in the order of play.
};

struct NumberedRecord {
    uint32_t number = 0;  // In the block, in the order of play.
    PackedRecord record;
};

// Where part `part` of `parts` nearly equal ones begins.
constexpr size_t part_start(size_t records, size_t part, size_t parts) {
    return records * part / parts;
}

std::vector<PackBlock> read_pack_index(const InputFile& file);

// One for each thread. Each method throws Error for damage.
class PackBlockReader {
public:
    PackBlockReader();

    // The file must outlive the reading of the block. `name` is for messages.
    void open(const InputFile& file, const PackBlock& block, std::string name);

    std::vector<PackGame> read_games();

    // Those from `first` up to `last` in the stored order, valid until the next call.
    std::span<const NumberedRecord> read_records(size_t first, size_t last);

private:
    void inflate_frame(size_t frame, std::vector<std::byte>& bytes);
    [[noreturn]] void refuse(std::string_view cause) const;

    std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
    const InputFile* file_ = nullptr;
    std::string name_;
    PackBlock block_;
    PackFrames frames_;
    std::vector<std::byte> stored_;
    std::array<std::vector<std::byte>, kPackStripes> stripes_;
    std::vector<NumberedRecord> records_;
};

}  // namespace plyline::leela
