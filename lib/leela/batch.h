// The batch encoding of every Leela net: bit planes, a sparse policy and the value targets.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "leela/planes.h"
#include "leela/policy_map.h"
#include "stream/batch.h"

namespace plyline::leela {

// A position that a game can reach has at most 218 legal moves.
inline constexpr size_t kMostMoves = 224;
// Pads a sample's moves. It is one past the last move, so a scatter into 1859 columns needs no mask.
inline constexpr uint16_t kNoMove = kPolicySize;

// Bits of a sample's `known`.
// Set: the listed moves are the legal ones, and the softmax is over them alone. Clear (V3): only the moves
// with a share above 0 are listed, and the softmax is over all 1858.
inline constexpr uint8_t kKnowsLegalMoves = 1;
// Clear (V3, or a game without scores): `best` repeats `result`, so that any blend of them is the result.
inline constexpr uint8_t kKnowsBest = 2;
// Clear (V3, V4): `plies_left` is 0, and should not be trained on.
inline constexpr uint8_t kKnowsPliesLeft = 4;

// A net with the value head `st` needs one more tensor, which follows all the others.
stream::Encoding batch_encoding(bool has_short_term = false);

// The tensors of one payload, each in the mover's frame.
template <typename Byte>
class BatchTensors {
    template <typename Item>
    using View = std::span<std::conditional_t<std::is_const_v<Byte>, const Item, Item>>;

public:
    BatchTensors(std::span<Byte> payload, size_t samples, bool has_short_term = false);

    size_t size() const { return rule50.size(); }

    // One sample as a record holds it: -1 for an illegal move.
    void expand_policy(size_t sample, std::span<float, kPolicySize> policy) const;

    // [sample][112]. Bit 8 * rank + file is that square's input, so byte r is rank r with the a-file lowest.
    // The input format is already applied: only kRule50Plane, all ones here, must be multiplied by `rule50`.
    View<uint64_t> planes;
    View<float> rule50;           // The count over rule50_divisor(format, Rule50Scale::trainer).
    View<uint8_t> input_formats;  // The InputFormat's number, for the learner to check against its net.
    View<uint8_t> known;
    View<uint8_t> move_counts;
    View<uint16_t> moves;       // [sample][kMostMoves]: policy indices, ascending, then kNoMove.
    View<float> probabilities;  // [sample][kMostMoves]: those moves' targets, then 0.
    View<float> result;         // [sample][q, d]: W = (1 + q - d) / 2, D = d, L = (1 - q - d) / 2.
    View<float> best;           // [sample][q, d] of the search's best move.
    View<float> plies_left;
    View<float> short_term;  // [sample][q, d], or empty: the searches' values over the next few plies.
};

using BatchView = BatchTensors<const std::byte>;
using WritableBatch = BatchTensors<std::byte>;

}  // namespace plyline::leela
