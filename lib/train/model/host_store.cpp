#include "train/model/host_store.h"

#include <algorithm>
#include <numeric>

#include "core/subnormals.h"

namespace plyline::train {

HostStore::HostStore(std::span<const Parameter> parameters, const OptimiserSettings& optimiser,
                     const LayoutMaker& layout_of, ThreadPool& pool,
                     const std::function<bool(size_t)>& is_updated_here)
    : ParameterStore(parameters, optimiser, layout_of), pool_(pool) {
    constexpr size_t kPieceFloats = 8192;
    pieces_ = cut_into_pieces(kPieceFloats, is_updated_here);
    squares_.resize(pieces_.size());
    for (size_t slot = 0; slot < arrays_.size(); ++slot) {
        arrays_[slot] = PageBuffer<float>(size_of(static_cast<Slot>(slot)));
    }
}

SlotArrays HostStore::arrays_at(size_t offset) {
    SlotArrays arrays = {};
    for (size_t slot = 0; slot < kStateSlots; ++slot) {
        arrays[slot] = arrays_[slot].size() > 0 ? arrays_[slot].data() + offset : nullptr;
    }
    return arrays;
}

double HostStore::squared_gradient_norm() {
    pool_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        const FlushSubnormals flush;
        squares_[task] =
            sum_of_squares(all(Slot::gradient).subspan(pieces_[task].offset, pieces_[task].size));
    });
    return std::accumulate(squares_.begin(), squares_.end(), 0.0);
}

void HostStore::measure_gradient(const NormRule& rule) {
    norm_ = accept_norm(rule, static_cast<float>(std::sqrt(squared_gradient_norm())),
                        all(Slot::weights)[mean_offset()]);
}

void HostStore::update() {
    const auto middle =
        std::ranges::partition_point(pieces_, [](const Piece& piece) { return !piece.addend_offset; });
    for (const std::span<Piece> pieces :
         {std::span(pieces_.begin(), middle), std::span(middle, pieces_.end())}) {
        pool_.run(pieces.size(), [&](size_t task, size_t /*thread*/) {
            const FlushSubnormals flush;  // The moments of a row that is seldom used fade to those.
            const auto [entry, offset, size, addend] = pieces[task];
            update_floats(rule_of(entry), arrays_at(offset), all(Slot::gradient).subspan(offset, size),
                          addend ? &all(Slot::weights)[*addend] : nullptr);
        });
    }
}

}  // namespace plyline::train
