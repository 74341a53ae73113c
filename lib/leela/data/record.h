// Leela's training records as lc0 writes them, V3 to V7, and a chunk: the records of one game.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "leela/planes.h"
#include "leela/policy_map.h"

namespace plyline::leela {

inline constexpr uint32_t kOldestVersion = 3;
inline constexpr uint32_t kNewestVersion = 7;
inline constexpr size_t kPolicyBytes = kPolicySize * sizeof(float);
inline constexpr size_t kHistoryBytes = kHistoryPlanes * sizeof(uint64_t);
// Some 32,000 records. A game has a few hundred, but some converters put thousands in a file.
inline constexpr size_t kLargestChunkBytes = size_t{256} << 20;

// A record is its version, from V5 its input format, the policy, the history planes, and a tail.
struct RecordLayout {
    uint32_t version = 6;

    constexpr bool is_known() const { return version >= kOldestVersion && version <= kNewestVersion; }
    constexpr bool has_input_format() const { return version >= 5; }
    constexpr size_t policy_offset() const { return has_input_format() ? 8 : 4; }
    constexpr size_t planes_offset() const { return policy_offset() + kPolicyBytes; }
    constexpr size_t tail_offset() const { return planes_offset() + kHistoryBytes; }
    constexpr size_t tail_bytes() const {
        constexpr std::array<size_t, 5> kByVersion = {8, 24, 36, 84, 124};
        return kByVersion[version - kOldestVersion];
    }
    constexpr size_t bytes() const { return tail_offset() + tail_bytes(); }
};

// The tail of V6, byte for byte. Older versions have a front part of it, and V7 goes on after it.
struct RecordTail {
    static constexpr uint8_t kAdjudicated = 32;
    static constexpr uint8_t kDeleted = 64;       // By lc0's rescorer.
    static constexpr uint8_t kBlackToMove = 128;  // In the canonical formats.

    std::array<uint8_t, 4> castling = {};
    uint8_t mover_or_en_passant = 0;
    uint8_t rule50 = 0;
    uint8_t flags = 0;  // The low three bits are the Transform.
    int8_t old_result = 0;
    float root_q = 0;
    float best_q = 0;
    float root_d = 0;
    float best_d = 0;
    float root_m = 0;
    float best_m = 0;
    float plies_left = 0;
    float result_q = 0;
    float result_d = 0;
    float played_q = 0;
    float played_d = 0;
    float played_m = 0;
    float orig_q = 0;
    float orig_d = 0;
    float orig_m = 0;
    uint32_t visits = 0;
    uint16_t played_index = 0;
    uint16_t best_index = 0;
    float policy_kld = 0;
    float short_term_q = 0;

    // An older version's is brought up to V6, as lc0 does it.
    static RecordTail load(const std::byte* bytes, RecordLayout layout);

    PlaneScalars scalars(InputFormat format) const;
};
static_assert(sizeof(RecordTail) == RecordLayout{6}.tail_bytes());

// Whether bytes that start so are meant as records, if perhaps of a version that we do not know.
bool starts_like_records(std::span<const std::byte> start);

// A view of whole records of one version and one input format.
class Chunk {
public:
    // Throws Error unless they are that. `name` is for messages.
    Chunk(std::span<const std::byte> bytes, const std::string& name);

    std::span<const std::byte> bytes() const { return bytes_; }
    RecordLayout layout() const { return layout_; }
    InputFormat format() const { return format_; }
    size_t size() const { return bytes_.size() / layout_.bytes(); }
    const std::byte* record(size_t index) const { return bytes_.data() + index * layout_.bytes(); }

    // A hash of the positions alone, so renaming, repacking and rescoring leave it as it is. `key` is that of
    // the game's earlier records.
    uint64_t game_key(uint64_t key = 0) const;

private:
    std::span<const std::byte> bytes_;
    RecordLayout layout_;
    InputFormat format_ = InputFormat::classical;
};

// chunk-convert's default, so that its split and batch-stream's are the same.
inline constexpr uint64_t kHoldOutSeed = 42;

bool is_held_out(uint64_t game_key, double validation_share, uint64_t seed = kHoldOutSeed);

}  // namespace plyline::leela
