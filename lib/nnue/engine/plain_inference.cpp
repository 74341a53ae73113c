#include "nnue/engine/plain_inference.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <span>

#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

using WideValues = std::vector<int64_t>;

// -32768 fits in 16 bits just as 32767 does.
void raise_peak(int64_t& peak, int64_t value) {
    peak = std::max(peak, value < 0 ? -value - 1 : value);
}

class PlainPass {
public:
    PlainPass(const IntegerNet& net, const ActiveRows& rows)
        : net_(net),
          shape_(net.shape),
          fixed_(net.shape),
          rows_(rows),
          stack_(shape_.stack_of(rows.pieces)) {}

    PlainResult run() {
        WideValues values;
        for (const std::vector<uint16_t>& active : rows_.perspectives) {
            activate_transformer(accumulate(active), values);
        }
        int64_t bypass =
            hold_in_32_bits(sum_psqt(rows_.perspectives[0]) - sum_psqt(rows_.perspectives[1])) / 2;
        for (size_t index = 0; index < shape_.layers.size(); ++index) {
            WideValues sums = apply_layer(index, values);
            if (shape_.layers[index].has_skip) {
                raise_peak(peaks_.sum, sums.back() * fixed_.layers.back().sum_of_one);
                bypass += fixed_.skip_term(index, sums.back());
                sums.pop_back();
            }
            values = activate_layer(index, sums);
        }
        const int64_t total = hold_in_32_bits(values.front() + bypass);
        if (shape_.lineage == Lineage::bullet) {
            raise_peak(peaks_.sum, total * fixed_.score_scale);  // These engines multiply before they divide.
        }
        return {fixed_.value_of(total), peaks_};
    }

private:
    int64_t clip(int64_t value) const { return std::clamp<int64_t>(value, 0, fixed_.one); }

    int64_t hold_in_32_bits(int64_t value) {
        raise_peak(peaks_.sum, value);
        return static_cast<int32_t>(value);
    }

    WideValues accumulate(std::span<const uint16_t> active) {
        WideValues sums(net_.transformer_biases.begin(), net_.transformer_biases.end());
        for (const uint16_t row : active) {
            for (size_t unit = 0; unit < shape_.width; ++unit) {
                sums[unit] += net_.transformer_weights[row * shape_.width + unit];
            }
        }
        for (int64_t& sum : sums) {
            raise_peak(peaks_.accumulator, sum);
            sum = static_cast<int16_t>(sum);
        }
        return sums;
    }

    int64_t sum_psqt(std::span<const uint16_t> active) const {
        int64_t sum = 0;
        for (const uint16_t row : active) {
            sum += shape_.has_psqt ? net_.psqt_weights[row * shape_.stacks + stack_] : 0;
        }
        return sum;
    }

    void activate_transformer(const WideValues& sums, WideValues& outputs) const {
        for (size_t unit = 0; unit < shape_.activated_width(); ++unit) {
            int64_t value = clip(sums[unit]);
            if (shape_.activation == Activation::pairwise) {
                value = value * clip(sums[unit + shape_.width / 2]) >> fixed_.product_shift;
            } else if (shape_.activation == Activation::clipped_squared) {
                value *= value;
            }
            outputs.push_back(value);
        }
    }

    WideValues apply_layer(size_t index, const WideValues& inputs) {
        const DenseLayer& layer = shape_.layers[index];
        const IntegerLayer& integers = net_.layers[index];
        // Squares keep their extra factor of `one` until they have been summed.
        const bool takes_squares = index == 0 && shape_.activation == Activation::clipped_squared;
        WideValues sums;
        for (size_t row = stack_ * layer.outputs; row < (stack_ + 1) * layer.outputs; ++row) {
            int64_t sum = std::inner_product(inputs.begin(), inputs.end(),
                                             &integers.weights[row * layer.inputs], int64_t{0});
            if (takes_squares) {
                sum = hold_in_32_bits(sum) / fixed_.one;
            }
            sums.push_back(hold_in_32_bits(sum + integers.biases[row]));
        }
        return sums;
    }

    WideValues activate_layer(size_t index, const WideValues& sums) const {
        const Activation activation = shape_.layers[index].activation;
        WideValues outputs;
        if (activation == Activation::squared_and_clipped) {
            for (const int64_t sum : sums) {
                outputs.push_back(clip(sum * sum >> fixed_.layers[index].square_shift));
            }
        }
        for (const int64_t sum : sums) {
            outputs.push_back(activation == Activation::none ? sum : clip(sum >> fixed_.layers[index].shift));
        }
        return outputs;
    }

    const IntegerNet& net_;
    const Shape& shape_;
    FixedPoint fixed_;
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

int64_t accumulator_bound(const IntegerNet& net) {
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
