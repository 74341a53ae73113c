#include "nnue/engine/plain_inference.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "nnue/engine/integer_head.h"

namespace plyline::nnue {
namespace {

// The bias, or zeros, plus a view's rows of pieces and of relations.
template <typename Number>
std::vector<int64_t> sum_rows(const ActiveRows::View& view, std::vector<int64_t> sums, const Number* pieces,
                              const Number* relations) {
    const auto add = [&](const auto& rows, const Number* weights) {
        for (const size_t row : rows) {
            std::transform(sums.begin(), sums.end(), weights + row * sums.size(), sums.begin(), std::plus());
        }
    };
    add(view.rows, pieces);
    add(view.relations, relations);
    return sums;
}

constexpr size_t kBoardSquares = 64;

// For each square and unit, the furthest that any piece there moves the unit in the direction of `sign`.
// In every feature set, two rows of a bucket are on the same square if they are a multiple of 64 apart.
std::vector<int32_t> furthest_by_square(const IntegerNet& net, size_t bucket, int sign) {
    const size_t width = net.shape.width;
    const size_t rows = net.shape.features->bucket_rows;
    std::vector<int32_t> furthest(kBoardSquares * width);
    for (size_t row = 0; row < rows; ++row) {
        const int16_t* weights = &net.transformer_weights[(bucket * rows + row) * width];
        int32_t* square = &furthest[row % kBoardSquares * width];
        for (size_t unit = 0; unit < width; ++unit) {
            square[unit] = std::max(square[unit], sign * weights[unit]);
        }
    }
    return furthest;
}

}  // namespace

PlainResult evaluate_plainly(const IntegerNet& net, const ActiveRows& rows) {
    const Shape& shape = net.shape;
    const TransformerArithmetic transformer(shape);
    const size_t stack = shape.stack_of(rows.material);
    Peaks peaks;
    std::vector<int32_t> activations;
    for (const ActiveRows::View& view : rows.perspectives) {
        const std::vector<int64_t> sums =
            sum_rows(view, {net.transformer_biases.begin(), net.transformer_biases.end()},
                     net.transformer_weights.data(), net.relation_weights.data());
        std::ranges::for_each(sums, [&](int64_t sum) { raise_peak(peaks.accumulator, sum); });
        for (size_t unit = 0, partner = shape.width - shape.activated_width(); partner < shape.width;
             ++unit, ++partner) {
            activations.push_back(
                transformer.activate(transformer.wrap(sums[unit]), transformer.wrap(sums[partner])));
        }
    }
    const auto psqt_of = [&](const ActiveRows::View& view) {
        return sum_rows(view, std::vector<int64_t>(shape.stacks), net.psqt_weights.data(),
                        net.relation_psqt.data())[stack];
    };
    const int32_t psqt =
        shape.has_psqt
            ? peaks.hold_in_32_bits(psqt_of(rows.perspectives[0]) - psqt_of(rows.perspectives[1])) / 2
            : 0;
    IntegerHead head(net);
    const int32_t value = head.evaluate(activations, stack, psqt);
    return {value, {peaks.accumulator, std::max(peaks.sum, head.peaks().sum), head.peaks().square}};
}

std::optional<int64_t> accumulator_bound(const IntegerNet& net) {
    if (net.shape.features->has_relations()) {
        return std::nullopt;
    }
    const size_t width = net.shape.width;
    int64_t bound = 0;
    for (size_t bucket = 0; bucket < net.shape.features->buckets; ++bucket) {
        for (const int sign : {1, -1}) {
            const std::vector<int32_t> furthest = furthest_by_square(net, bucket, sign);
            for (size_t unit = 0; unit < width; ++unit) {
                std::array<int32_t, kBoardSquares> squares{};
                for (size_t square = 0; square < kBoardSquares; ++square) {
                    squares[square] = furthest[square * width + unit];
                }
                std::ranges::nth_element(squares, squares.begin() + kMostPieces, std::greater());
                const int32_t reach = std::accumulate(squares.begin(), squares.begin() + kMostPieces, 0);
                raise_peak(bound, net.transformer_biases[unit] + sign * reach);
            }
        }
    }
    return bound;
}

}  // namespace plyline::nnue
