// A position as it is filtered, shuffled and encoded: all that those need, in half a cache line.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "data/entry.h"
#include "data/packed_board.h"

namespace plyline::data {

struct Sample {
    static constexpr uint8_t kBlackToMove = 1;
    static constexpr uint8_t kLandsOnEnemy = 2;  // Its move captures, other than en passant.
    static constexpr uint8_t kPromotionOrEnPassant = 4;
    static constexpr uint8_t kCastling = 8;
    static constexpr uint8_t kTactical = kLandsOnEnemy | kPromotionOrEnPassant;
    static constexpr unsigned kLabelsShift = 4;  // Two bits of LabelSet.
    static constexpr unsigned kLongestClock = UINT8_MAX;

    static constexpr uint8_t flag_of(LabelSet labels) {
        return static_cast<uint8_t>(static_cast<unsigned>(labels) << kLabelsShift);
    }

    // A table of nibbles in one number, which takes neither a branch nor a load.
    static constexpr uint8_t flag_of(chess::MoveKind kind) {
        constexpr unsigned kByKind =
            kPromotionOrEnPassant << 4 | kCastling << 8 | kPromotionOrEnPassant << 12;
        return kByKind >> (4 * static_cast<unsigned>(kind)) & 15;
    }

    PackedBoard board;
    int16_t score;
    uint16_t ply;
    uint8_t flags : 6;
    int8_t result : 2;
    uint8_t saturated_clock;
    std::array<chess::Square, 2> kings;  // By colour.

// No cast can narrow a number to a bit field.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
    void set_flags(uint64_t bits) { flags = bits; }
    void set_result(int value) { result = static_cast<int8_t>(value); }
#pragma GCC diagnostic pop
    void set_clock(unsigned plies) { saturated_clock = static_cast<uint8_t>(std::min(plies, kLongestClock)); }

    // The halfmove clock, or kLongestClock if it is above that. 0 if the data has none.
    unsigned clock() const { return saturated_clock; }

    chess::Color side_to_move() const { return static_cast<chess::Color>(flags & kBlackToMove); }
    chess::Square king(chess::Color color) const { return kings[index_of(color)]; }
    LabelSet labels() const { return static_cast<LabelSet>(flags >> kLabelsShift & 3); }
    bool is_tactical() const { return (flags & kTactical) != 0; }
    bool in_check() const;

    bool operator==(const Sample&) const = default;
};

static_assert(sizeof(Sample) == 32);

Sample make_sample(const Entry& entry);

// A sample has no room for its move, so the filter by static exchange is prepared where the move is read: a
// tactical move that wins less than this many centipawns is flagged as a quiet one, which no filter drops.
using SeeThreshold = std::optional<int>;

void judge_exchange(Sample& sample, const chess::Position& position, chess::Move move, int threshold);
Sample make_judged_sample(const Entry& entry, SeeThreshold threshold);

// Samples pass from stage to stage in runs of at most this many, which stay in the first-level cache.
inline constexpr size_t kRunSamples = 256;

// Takes a run, which it may change, and says whether it wants more.
using SampleSink = std::function<bool(std::span<Sample>)>;

}  // namespace plyline::data
