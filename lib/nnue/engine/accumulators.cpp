#include "nnue/engine/accumulators.h"

#include <algorithm>
#include <utility>

#include "nnue/relation_index.h"

namespace plyline::nnue {

using chess::Bitboard;
using chess::Color;
using chess::PieceType;

namespace {

std::array<Bitboard, 7> planes_of(const chess::Position& position, bool includes_kings) {
    const Bitboard kept = includes_kings ? ~Bitboard{0} : ~position.pieces(PieceType::king);
    std::array<Bitboard, 7> planes{};
    for (size_t type = 0; type + 1 < planes.size(); ++type) {
        planes[type] = position.pieces(static_cast<PieceType>(type)) & kept;
    }
    planes.back() = position.pieces(Color::white) & kept;
    return planes;
}

}  // namespace

Accumulators::Accumulators(const IntegerNet& net, const InferenceKernels& kernels)
    : net_(net), kernels_(kernels) {
    const Shape& shape = net.shape;
    for (const Color perspective : {Color::white, Color::black}) {
        for (const chess::Square king : chess::SquaresOf(~Bitboard{0})) {
            const FeatureIndex index(*shape.features, perspective, king);
            const size_t entry = std::ranges::find(entries_, index, &Entry::index) - entries_.begin();
            entry_by_king_[index_of(perspective)][index_of(king)] = static_cast<uint8_t>(entry);
            if (entry == entries_.size()) {
                entries_.push_back({.index = index});
            }
        }
    }
    sums_ = PageBuffer<int16_t>(entries_.size() * shape.width);
    for (size_t entry = 0; entry < entries_.size(); ++entry) {
        entries_[entry].accumulator = {sums_.span().subspan(entry * shape.width, shape.width),
                                       std::vector<uint32_t>(shape.has_psqt ? shape.stacks : 0)};
        clear(entries_[entry]);
    }
}

void Accumulators::clear(Entry& entry) const {
    std::ranges::copy(net_.transformer_biases, entry.accumulator.sums.begin());
    std::ranges::fill(entry.accumulator.psqt, 0);
    entry.planes = {};
    entry.relations.clear();
}

// Lists a row for the kernel to add or remove, and does that to the psqt sums at once.
void Accumulators::gather(const int16_t* weights, const std::vector<int32_t>& psqt_weights, size_t row,
                          int sign, Accumulator& accumulator) {
    (sign > 0 ? added_ : removed_).push_back(weights + row * net_.shape.width);
    const std::span<uint32_t> psqt = accumulator.psqt;
    for (size_t stack = 0; stack < psqt.size(); ++stack) {
        psqt[stack] += sign * static_cast<uint32_t>(psqt_weights[row * psqt.size() + stack]);
    }
}

void Accumulators::gather_relations(Entry& entry, const chess::Position& position, Color perspective) {
    std::vector<uint32_t> now = active_relations(*net_.shape.features, position, perspective);
    std::ranges::sort(now);
    const auto gather_missing = [&](std::span<const uint32_t> rows, std::span<const uint32_t> others,
                                    int sign) {
        auto other = others.begin();
        for (const uint32_t row : rows) {
            other = std::find_if(other, others.end(), [&](uint32_t each) { return each >= row; });
            if (other == others.end() || *other != row) {
                gather(net_.relation_weights.data(), net_.relation_psqt, row, sign, entry.accumulator);
            }
        }
    };
    gather_missing(now, entry.relations, 1);
    gather_missing(entry.relations, now, -1);
    entry.relations = std::move(now);
}

const Accumulator& Accumulators::sum(const chess::Position& position, Color perspective) {
    Entry& entry = entries_[entry_by_king_[index_of(perspective)][index_of(position.king(perspective))]];
    const std::array<Bitboard, 7> planes = planes_of(position, net_.shape.features->includes_kings);
    Bitboard changed = 0;
    Bitboard before = 0;
    Bitboard now = 0;
    for (size_t plane = 0; plane < planes.size(); ++plane) {
        changed |= planes[plane] ^ entry.planes[plane];
        before |= entry.planes[plane];
        now |= planes[plane];
    }
    if (chess::count(changed & before) > chess::count(now & ~changed)) {
        clear(entry);  // Adding the pieces that stayed is less work than removing those that left.
        before = 0;
        changed = now;
    }

    const auto gather_pieces = [&](Bitboard squares, const auto& board, int sign) {
        for (const chess::Square square : chess::SquaresOf(squares)) {
            gather(net_.transformer_weights.data(), net_.psqt_weights,
                   entry.index.row(board[index_of(square)], square), sign, entry.accumulator);
        }
    };
    added_.clear();
    removed_.clear();
    gather_pieces(changed & now, position.board(), 1);
    gather_pieces(changed & before, entry.board, -1);
    if (net_.shape.features->has_relations()) {
        gather_relations(entry, position, perspective);
    }
    kernels_.update(entry.accumulator.sums, added_, removed_);
    entry.board = position.board();
    entry.planes = planes;
    return entry.accumulator;
}

}  // namespace plyline::nnue
