#include "nnue/engine/plain_inference.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <span>

#include "nnue/engine/bullet_head.h"
#include "nnue/engine/fixed_point.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

using PlainValues = std::vector<int32_t>;

class PlainPass {
public:
    PlainPass(const IntegerNet& net, const ActiveRows& rows)
        : net_(net),
          shape_(net.shape),
          transformer_(shape_),
          rows_(rows),
          stack_(shape_.stack_of(rows.pieces)) {}

    PlainResult run() {
        PlainValues values;
        for (const ActiveRows::View& view : rows_.perspectives) {
            activate_transformer(accumulate(view), values);
        }
        if (shape_.lineage == Lineage::stockfish) {
            const int32_t value = stockfish_head(std::move(values));
            return {value, peaks_};
        }
        BulletHead head(net_);
        const int32_t value = head.evaluate(values, stack_);
        return {value, {peaks_.accumulator, head.peaks().sum}};
    }

private:
    std::vector<int16_t> accumulate(const ActiveRows::View& view) {
        PlainValues sums(net_.transformer_biases.begin(), net_.transformer_biases.end());
        const auto add = [&](const auto& rows, const PageBuffer<int16_t>& weights) {
            for (const size_t row : rows) {
                std::ranges::transform(sums, weights.span().subspan(row * sums.size()), sums.begin(),
                                       std::plus());
            }
        };
        add(view.rows, net_.transformer_weights);
        add(view.relations, net_.relation_weights);
        std::vector<int16_t> wrapped;
        for (const int32_t sum : sums) {
            raise_peak(peaks_.accumulator, sum);
            wrapped.push_back(transformer_.wrap(sum));
        }
        return wrapped;
    }

    void activate_transformer(std::span<const int16_t> sums, PlainValues& outputs) const {
        const size_t count = shape_.activated_width();
        for (size_t unit = 0; unit < count; ++unit) {
            outputs.push_back(transformer_.activate(sums[unit], sums.last(count)[unit]));
        }
    }

    int64_t sum_psqt(const ActiveRows::View& view) const {
        if (!shape_.has_psqt) {
            return 0;
        }
        int64_t sum = 0;
        for (const size_t row : view.rows) {
            sum += net_.psqt_weights[row * shape_.stacks + stack_];
        }
        for (const size_t row : view.relations) {
            sum += net_.relation_psqt[row * shape_.stacks + stack_];
        }
        return sum;
    }

    int32_t stockfish_head(PlainValues values) {
        const StockfishArithmetic fixed(shape_);
        int64_t bypass = 0;
        PlainValues for_last;
        for (size_t index = 0; index + 1 < shape_.layers.size(); ++index) {
            const DenseLayer& layer = shape_.layers[index];
            PlainValues sums = apply_layer(index, values);
            if (layer.has_difference_skip) {
                bypass += fixed.skip_term(index, int64_t{sums[sums.size() - 2]} - sums.back());
            }
            if (layer.has_skip) {
                raise_peak(peaks_.sum, sums.back() * fixed.layers.back().sum_of_one);
                bypass += fixed.skip_term(index, sums.back());
                sums.pop_back();
            }
            values = activate_layer(layer.activation, fixed.layers[index], sums);
            if (layer.also_feeds_last) {
                for_last = values;
            }
        }
        std::ranges::copy(values, std::back_inserter(for_last));
        const int64_t last = apply_layer(shape_.layers.size() - 1, for_last).front();
        const int32_t psqt =
            peaks_.hold_in_32_bits(sum_psqt(rows_.perspectives[0]) - sum_psqt(rows_.perspectives[1])) / 2;
        raise_peak(peaks_.sum, last + bypass + psqt);
        return fixed.value_of(peaks_.hold_in_32_bits(last + bypass), psqt);
    }

    PlainValues apply_layer(size_t index, const PlainValues& inputs) {
        const DenseLayer& layer = shape_.layers[index];
        const IntegerLayer& integers = net_.layers[index];
        PlainValues sums;
        for (size_t row = stack_ * layer.outputs; row < (stack_ + 1) * layer.outputs; ++row) {
            sums.push_back(peaks_.hold_in_32_bits(std::inner_product(inputs.begin(), inputs.end(),
                                                                     &integers.weights[row * layer.inputs],
                                                                     int64_t{integers.biases[row]})));
        }
        return sums;
    }

    static PlainValues activate_layer(Activation activation, StockfishArithmetic::Layer shifts,
                                      const PlainValues& sums) {
        PlainValues outputs;
        const auto add_clipped = [&](int64_t value) {
            outputs.push_back(
                static_cast<int32_t>(std::clamp<int64_t>(value, 0, StockfishArithmetic::kCeiling)));
        };
        if (activation == Activation::squared_and_clipped) {
            for (const int64_t sum : sums) {
                add_clipped(sum * sum >> shifts.square_shift);
            }
        }
        for (const int64_t sum : sums) {
            add_clipped(sum >> shifts.shift);
        }
        return outputs;
    }

    const IntegerNet& net_;
    const Shape& shape_;
    TransformerArithmetic transformer_;
    const ActiveRows& rows_;
    size_t stack_;
    Peaks peaks_;
};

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
    return PlainPass(net, rows).run();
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
