#include "leela/data/record.h"

#include <cstring>
#include <limits>

#include "core/bytes.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/random.h"

namespace plyline::leela {

RecordTail RecordTail::load(const std::byte* bytes, RecordLayout layout) {
    if (layout.version >= 6) {
        return load_little<RecordTail>(bytes);
    }
    std::array<std::byte, sizeof(RecordTail)> padded = {};
    std::memcpy(padded.data(), bytes, layout.tail_bytes());
    auto tail = load_little<RecordTail>(padded.data());
    tail.result_q = tail.old_result;
    tail.result_d = tail.old_result == 0 ? 1 : 0;
    tail.orig_q = tail.orig_d = tail.orig_m = std::numeric_limits<float>::quiet_NaN();
    // Before V5 the byte was a move count, and V5 has only the flags of the canonical formats.
    tail.flags =
        static_cast<uint8_t>(layout.version == 5 ? tail.flags & (Transform::kAll | kBlackToMove) : 0);
    return tail;
}

PlaneScalars RecordTail::scalars(InputFormat format) const {
    const bool canonical = is_canonical(format);
    return {.format = format,
            .castling = castling,
            .en_passant_mask = canonical ? mover_or_en_passant : uint8_t{0},
            .is_black_to_move = canonical ? (flags & kBlackToMove) != 0 : mover_or_en_passant != 0,
            .rule50 = rule50};
}

bool starts_like_records(std::span<const std::byte> start) {
    return start.size() >= sizeof(uint32_t) && load_little<uint32_t>(start.data()) <= UINT8_MAX;
}

Chunk::Chunk(std::span<const std::byte> bytes, const std::string& name) : bytes_(bytes) {
    if (bytes.size() < sizeof(uint32_t)) {
        throw Error("{}: truncated: it holds no record", name);
    }
    layout_.version = load_little<uint32_t>(bytes.data());
    if (!layout_.is_known()) {
        throw Error("{}: record 1: version {} is not one of {} to {}", name, layout_.version, kOldestVersion,
                    kNewestVersion);
    }
    for (size_t index = 0; index < size(); ++index) {
        if (const auto version = load_little<uint32_t>(record(index)); version != layout_.version) {
            throw Error("{}: record {}: version {} in a chunk of version {}", name, index + 1, version,
                        layout_.version);
        }
        const uint32_t number = layout_.has_input_format() ? load_little<uint32_t>(record(index) + 4) : 1;
        const std::optional<InputFormat> format = input_format_numbered(number);
        if (!format) {
            throw Error("{}: record {}: input format {} is not one of {}", name, index + 1, number,
                        kInputFormatNumbers);
        }
        if (index > 0 && *format != format_) {
            throw Error("{}: record {}: mixed input formats: {} after {}", name, index + 1, number,
                        number_of(format_));
        }
        format_ = *format;
    }
    if (const size_t rest = bytes.size() % layout_.bytes(); rest != 0) {
        throw Error("{}: record {}: truncated: it has {} of the {} bytes of version {}", name, size() + 1,
                    rest, layout_.bytes(), layout_.version);
    }
}

uint64_t Chunk::game_key(uint64_t key) const {
    constexpr size_t kPositionBytes = kRepetitionPlane * sizeof(uint64_t);
    for (size_t index = 0; index < size(); ++index) {
        key = checksum(std::span(record(index) + layout_.planes_offset(), kPositionBytes), key);
    }
    return key;
}

bool is_held_out(uint64_t game_key, double validation_share, uint64_t seed) {
    return Random(random_key(seed, game_key)).uniform() < validation_share;
}

}  // namespace plyline::leela
