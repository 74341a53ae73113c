// The unit of a viriformat file: a marlinformat record, a move and a score for each ply, and four zero bytes.
#pragma once

#include <array>
#include <span>

#include "core/bytes.h"
#include "data/marlin_record.h"
#include "data/white_view.h"

namespace plyline::data {

inline constexpr size_t kViriHeaderBytes = MarlinCodec::kRecordBytes;

// The score is White's, of the position before the move.
struct ViriPly {
    // By the two top bits of a move.
    static constexpr std::array kKinds = {chess::MoveKind::plain, chess::MoveKind::en_passant,
                                          chess::MoveKind::castling, chess::MoveKind::promotion};

    uint16_t move_bits = 0;
    int16_t score = 0;

    static ViriPly of(const Entry& entry);

    bool ends_game() const { return std::bit_cast<uint32_t>(*this) == 0; }
    bool is_plain() const { return move_bits >> 12 == 0; }
    chess::Square from() const { return chess::square_at(move_bits & 63); }
    chess::Square to() const { return chess::square_at(move_bits >> 6 & 63); }
    chess::Move move() const {
        return {from(), to(), kKinds[move_bits >> 14],
                static_cast<chess::PieceType>((move_bits >> 12 & 3) + 1)};
    }
};

// A game's bytes, short of the four that end it. Its methods throw Error with the bare cause.
class ViriGame {
public:
    explicit ViriGame(std::span<const std::byte> bytes) : bytes_(bytes) {}

    size_t plies() const { return (bytes_.size() - kViriHeaderBytes) / sizeof(ViriPly); }
    size_t stored_bytes() const { return bytes_.size() + sizeof(ViriPly); }
    ViriPly ply(size_t index) const {
        return load_little<ViriPly>(&bytes_[kViriHeaderBytes + index * sizeof(ViriPly)]);
    }

    // Without its move and score.
    Entry start() const;

    // Turns the entry of the ply before, or start(), into that of this ply.
    void advance(Entry& entry, size_t index) const;

private:
    std::span<const std::byte> bytes_;
};

// Turns games into runs of samples. Streaming spends most of its time here, so a plain move is only checked
// to be one that its piece can make, which leaves a sound board and takes no branch that depends on the data.
class ViriSampler {
public:
    ViriSampler(SeeThreshold see, const SampleSink& sink) : see_(see), sink_(sink) {}

    void add_game(const ViriGame& game);

    // Gives the sink what is held back.
    void flush();

    bool is_wanted() const { return is_wanted_; }

private:
    template <bool kJudgesExchanges>
    void decode(const ViriGame& game);

    std::array<Sample, kRunSamples> run_;
    SeeThreshold see_;
    const SampleSink& sink_;
    size_t size_ = 0;
    bool is_wanted_ = true;
};

}  // namespace plyline::data
