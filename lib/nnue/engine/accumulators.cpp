#include "nnue/engine/accumulators.h"

#include <algorithm>
#include <utility>

namespace plyline::nnue {

using chess::Bitboard;
using chess::Color;
using chess::PieceType;

namespace {

constexpr size_t kSquares = 64;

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
            for (const size_t faces_queen : {0, 1}) {
                const FeatureIndex index(*shape.features, perspective, king, faces_queen != 0);
                const size_t entry = std::ranges::find(entries_, index, &Entry::index) - entries_.begin();
                entry_by_king_[index_of(perspective)][faces_queen][index_of(king)] =
                    static_cast<uint8_t>(entry);
                if (entry == entries_.size()) {
                    entries_.push_back({.index = index});
                }
            }
        }
    }
    sums_ = PageBuffer<int16_t>(entries_.size() * shape.width);
    for (size_t entry = 0; entry < entries_.size(); ++entry) {
        entries_[entry].accumulator = {sums_.span().subspan(entry * shape.width, shape.width),
                                       std::vector<int32_t>(shape.has_psqt ? shape.stacks : 0)};
        clear(entries_[entry]);
    }
    for (Change& change : changes_) {
        change.added.make_room(kSquares);
        change.removed.make_room(kSquares);
    }
}

void Accumulators::RowList::make_room(size_t rows) {
    weights.resize(std::max(weights.size(), rows));
    psqt.resize(weights.size());
}

void Accumulators::clear(Entry& entry) const {
    std::ranges::copy(net_.transformer_biases, entry.accumulator.sums.begin());
    std::ranges::fill(entry.accumulator.psqt, 0);
    entry.planes = {};
    entry.relations.clear();
}

// A row is seldom in the first-level cache, so its loads start here, well before the sums need them.
inline void Accumulators::gather(const int16_t* weights, const int32_t* psqt_weights, size_t row,
                                 RowList& rows) const {
    rows.weights[rows.size] = weights + row * net_.shape.width;
    __builtin_prefetch(rows.weights[rows.size]);
    if (net_.shape.has_psqt) {
        rows.psqt[rows.size] = psqt_weights + row * net_.shape.stacks;
        __builtin_prefetch(rows.psqt[rows.size]);
    }
    ++rows.size;
}

void Accumulators::gather_relations(const chess::Position& position, Color perspective,
                                    Change& change) const {
    std::vector<uint32_t> now = active_relations(*net_.shape.features, position, perspective);
    std::ranges::sort(now);
    const auto gather_missing = [&](std::span<const uint32_t> rows, std::span<const uint32_t> others,
                                    RowList& list) {
        list.make_room(list.size + rows.size());
        auto other = others.begin();
        for (const uint32_t row : rows) {
            other = std::find_if(other, others.end(), [&](uint32_t each) { return each >= row; });
            if (other == others.end() || *other != row) {
                gather(net_.relation_weights.data(), net_.relation_psqt.data(), row, list);
            }
        }
    };
    gather_missing(now, change.entry->relations, change.added);
    gather_missing(change.entry->relations, now, change.removed);
    change.entry->relations = std::move(now);
}

inline void Accumulators::gather_pieces(const chess::Position& position, const Planes& planes,
                                        Change& change) const {
    Entry& entry = *change.entry;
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

    const auto list = [&](Bitboard squares, const auto& board, RowList& rows) {
        rows.size = 0;
        for (const chess::Square square : chess::SquaresOf(squares)) {
            gather(net_.transformer_weights.data(), net_.psqt_weights.data(),
                   entry.index.row(board[index_of(square)], square), rows);
        }
    };
    list(changed & now, position.board(), change.added);
    list(changed & before, entry.board, change.removed);
    entry.board = position.board();
    entry.planes = planes;
}

inline void Accumulators::apply(const Change& change) const {
    const auto& [entry, added, removed] = change;
    kernels_.update(entry->accumulator.sums, std::span(added.weights).first(added.size),
                    std::span(removed.weights).first(removed.size));
    if (net_.shape.has_psqt) {
        kernels_.update_psqt(entry->accumulator.psqt, std::span(added.psqt).first(added.size),
                             std::span(removed.psqt).first(removed.size));
    }
}

std::array<const Accumulator*, kPerspectives> Accumulators::sum(const chess::Position& position) {
    const FeatureSet& features = *net_.shape.features;
    const Planes planes = planes_of(position, features.includes_kings);
    Color perspective = position.side_to_move();
    for (Change& change : changes_) {
        const size_t faces_queen =
            features.variant.has_queen_buckets && has_queen(position, opposite(perspective)) ? 1 : 0;
        change.entry = &entries_[entry_by_king_[index_of(perspective)][faces_queen]
                                               [index_of(position.king(perspective))]];
        gather_pieces(position, planes, change);
        if (features.has_relations()) {
            gather_relations(position, perspective, change);
        }
        perspective = opposite(perspective);
    }
    for (const Change& change : changes_) {
        apply(change);
    }
    return {&changes_[0].entry->accumulator, &changes_[1].entry->accumulator};
}

}  // namespace plyline::nnue
