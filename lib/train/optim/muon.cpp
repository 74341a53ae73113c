#include "train/optim/muon.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/subnormals.h"
#include "kernels/product.h"
#include "train/optim/vector_rule.h"

namespace plyline::train {
namespace {

// Five turns of X = (a + b X X' + c (X X')^2) X take singular values between 0.002 and 1 to between 0.7
// and 1.2. X has no more rows than columns, and zeros pad both to whole panels.
void orthogonalise(std::vector<float>& x, size_t rows, size_t columns) {
    constexpr int kTurns = 5;
    constexpr float kLinear = 3.4445F;
    constexpr float kCubic = -4.775F;
    constexpr float kQuintic = 2.0315F;
    constexpr kernels::Precision kFloats = kernels::Precision::float32;
    thread_local kernels::PackedMatrix packed;
    const size_t side = x.size() / columns;
    std::vector<float> gram(rows * side);
    std::vector<float> factor(gram.size());
    const kernels::MatrixView wide = kernels::view_of(x.data(), side, columns);
    const kernels::MatrixView gram_view = kernels::view_of(gram.data(), rows, side);
    const kernels::MatrixView factor_view = kernels::view_of(factor.data(), rows, side);
    for (int turn = 0; turn < kTurns; ++turn) {
        packed.pack_transposed(wide, kFloats);
        multiply(wide.row_range(0, rows), packed, gram_view);
        packed.pack(gram_view, kFloats);
        multiply(gram_view.column_range(0, rows), packed, factor_view);
        std::ranges::transform(gram, factor, factor.begin(), [](float plain, float squared) {
            return kCubic * plain + kQuintic * squared;
        });
        for (size_t row = 0; row < rows; ++row) {
            factor[row * side + row] += kLinear;
        }
        packed.pack(wide.row_range(0, rows), kFloats);
        multiply(factor_view.column_range(0, rows), packed, wide.row_range(0, rows));
    }
}

}  // namespace

void muon_direction(const Rule& rule, const MatrixState& matrix) {
    constexpr double kSizeOfAdamWsStep = 0.2;  // Its usual root mean square, over the rate.
    const FlushSubnormals flush;
    const auto [fewer, more] = std::minmax(matrix.rows, matrix.columns);
    const size_t stride = round_up(more, kernels::kPanelColumns);
    std::vector<float> wide(round_up(fewer, kernels::kPanelColumns) * stride);
    const auto for_each_value = [&](const auto& visit) {
        const bool is_tall = matrix.rows > matrix.columns;
        for (size_t row = 0; row < matrix.rows; ++row) {
            for (size_t column = 0; column < matrix.columns; ++column) {
                visit(row * matrix.columns + column,
                      wide[is_tall ? column * stride + row : row * stride + column]);
            }
        }
    };
    for_each_value([&](size_t index, float& value) {
        value = move_first(rule, matrix.first_moment[index], matrix.gradient[index]);
        move_first(rule, value, matrix.gradient[index]);
    });
    const float shrink = 1 / std::max(static_cast<float>(std::sqrt(sum_of_squares(wide))), rule.epsilon);
    std::ranges::transform(wide, wide.begin(), [shrink](float value) { return shrink * value; });
    orthogonalise(wide, fewer, stride);
    const auto scale = static_cast<float>(kSizeOfAdamWsStep * std::sqrt(static_cast<double>(more)));
    for_each_value([&](size_t index, float value) { matrix.gradient[index] = scale * value; });
}

}  // namespace plyline::train
