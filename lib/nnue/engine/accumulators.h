// The feature transformer's sums, updated by what has changed on the board.
//
// Each perspective keeps one accumulator for each way in which its king's square numbers the rows, together
// with the pieces that it was last summed for. A search visits near positions in turn, so a few rows bring
// one up to date in place, after a king's move too, and it stays in the first-level cache. Relations are
// listed afresh for each position, and only those that differ from the last list are added or removed.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "nnue/engine/inference_kernels.h"
#include "nnue/engine/integer_net.h"
#include "nnue/feature_index.h"

namespace plyline::nnue {

struct Accumulator {
    std::span<int16_t> sums;
    std::vector<uint32_t> psqt;  // By stack. Unsigned, so that it may wrap round.
};

class Accumulators {
public:
    // The net must outlive this.
    Accumulators(const IntegerNet& net, const InferenceKernels& kernels);

    // Valid until the next call for that perspective.
    const Accumulator& sum(const chess::Position& position, chess::Color perspective);

private:
    struct Entry {
        FeatureIndex index;
        Accumulator accumulator;
        std::array<chess::Piece, 64> board = {};
        std::array<chess::Bitboard, 7> planes = {};  // The squares of each type, and then of White.
        std::vector<uint32_t> relations;             // Ascending.
    };

    void clear(Entry& entry) const;
    void gather(const int16_t* weights, const std::vector<int32_t>& psqt_weights, size_t row, int sign,
                Accumulator& accumulator);
    void gather_relations(Entry& entry, const chess::Position& position, chess::Color perspective);

    const IntegerNet& net_;
    InferenceKernels kernels_;
    PageBuffer<int16_t> sums_;
    std::vector<Entry> entries_;
    std::array<std::array<uint8_t, 64>, kPerspectives> entry_by_king_ = {};
    std::vector<const int16_t*> added_;
    std::vector<const int16_t*> removed_;
};

}  // namespace plyline::nnue
