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
#include "nnue/model/feature_index.h"

namespace plyline::nnue {

struct Accumulator {
    std::span<int16_t> sums;
    std::vector<int32_t> psqt;  // By stack. The sums wrap round.
};

class Accumulators {
public:
    // The net must outlive this.
    Accumulators(const IntegerNet& net, const InferenceKernels& kernels);

    // The side to move's first. Valid until the next call.
    std::array<const Accumulator*, kPerspectives> sum(const chess::Position& position);

private:
    using Planes = std::array<chess::Bitboard, 7>;  // The squares of each type, and then of White.

    struct Entry {
        FeatureIndex index;
        Accumulator accumulator;
        std::array<chess::Piece, 64> board = {};
        Planes planes = {};
        std::vector<uint32_t> relations;  // Ascending.
    };

    // Rows to add, or rows to remove, in the first `size` places of each vector.
    struct RowList {
        void make_room(size_t rows);

        std::vector<const int16_t*> weights;
        std::vector<const int32_t*> psqt;
        size_t size = 0;
    };

    // What brings one entry up to date.
    struct Change {
        Entry* entry = nullptr;
        RowList added;
        RowList removed;
    };

    void clear(Entry& entry) const;
    void gather(const int16_t* weights, const int32_t* psqt_weights, size_t row, RowList& rows) const;
    void gather_pieces(const chess::Position& position, const Planes& planes, Change& change) const;
    void gather_relations(const chess::Position& position, chess::Color perspective, Change& change) const;
    void apply(const Change& change) const;

    const IntegerNet& net_;
    InferenceKernels kernels_;
    PageBuffer<int16_t> sums_;
    std::vector<Entry> entries_;
    // By perspective, whether it faces a queen, and its king's square.
    std::array<std::array<std::array<uint8_t, 64>, 2>, kPerspectives> entry_by_king_ = {};
    std::array<Change, kPerspectives> changes_;
};

}  // namespace plyline::nnue
