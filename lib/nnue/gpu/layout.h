// Where an NNUE's parameters lie in the flat arrays on a GPU.
//
// A tensor is a series of runs, each padded with zeros to whole lanes. The padding gets no gradient, so it
// stays 0, and no kernel has a ragged edge. The piece rows, the relation rows and the bias come first, as one
// table; the PSQT rows of pieces and relations follow as another.
#pragma once

#include "core/bytes.h"
#include "nnue/gpu/inputs.h"
#include "nnue/parameters.h"

namespace plyline::nnue::on_gpu {

inline uint32_t padded(size_t count) {
    return static_cast<uint32_t>(round_up(count, kLaneColumns));
}

// The two halves of a pairwise row, and the two sides of the first layer's inputs, are runs of their own.
inline train::Layout padded_layout(const Shape& shape, const Parameter& parameter) {
    const bool is_wide = is_summed(parameter.role) || (is_matrix(parameter.role) && parameter.layer == 0);
    const size_t run_size = is_wide ? shape.activated_width() : parameter.tensor.shape.back();
    const size_t runs = parameter.tensor.size() / run_size;
    return train::strided_layout(runs * padded(run_size), {runs, run_size}, {padded(run_size), 1});
}

// Of the table.
struct Layout {
    explicit Layout(const Shape& shape)
        : columns(padded(shape.activated_width())),
          stride(shape.activation.is_pairwise() ? 2 * columns : columns),
          first_relation(static_cast<uint32_t>(shape.features->rows())),
          bias_row(static_cast<uint32_t>(shape.features->rows() + shape.features->relation_rows())) {}

    uint32_t columns = 0;  // Of a view's activations.
    uint32_t stride = 0;   // Of the table's rows.
    uint32_t first_relation = 0;
    uint32_t bias_row = 0;

    size_t table_size() const { return size_t{bias_row + 1} * stride; }
    // The forward pass's table has it after the bias. It is no parameter.
    uint32_t zero_row() const { return bias_row + 1; }
};

}  // namespace plyline::nnue::on_gpu
