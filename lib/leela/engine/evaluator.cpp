#include "leela/engine/evaluator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/bytes.h"
#include "kernels/product.h"

namespace plyline::leela {

// The matrix is [tap][input] by [output], with zeros up to a whole panel of outputs.
struct Evaluator::PackedLayer {
    PackedLayer(const FloatNet& net, const Layer& layer);

    size_t inputs;
    size_t outputs;
    bool has_neighbours;  // A 3x3 convolution.
    kernels::PackedMatrix matrix;
    std::vector<float> biases;
};

struct Evaluator::PackedBlock {
    PackedLayer first;
    PackedLayer second;
    std::optional<PackedLayer> squeeze;
    std::optional<PackedLayer> excite;
};

struct Evaluator::PackedHead {
    PackedHead(const FloatNet& net, const HeadLayers& head)
        : convolution(net, head.convolution), hidden(net, head.hidden), output(net, head.output) {}

    PackedLayer convolution;
    PackedLayer hidden;
    PackedLayer output;
};

struct PackedNet {
    Evaluator::PackedLayer stem;
    Evaluator::PackedLayer policy_hidden;
    Evaluator::PackedLayer policy_output;
    Evaluator::PackedHead value;
    std::optional<Evaluator::PackedHead> moves_left;
    std::vector<Evaluator::PackedBlock> blocks;
    // The most columns that any layer reads or writes.
    size_t widest_board = 0;
    size_t widest_vector = 0;
};

namespace {

using kernels::MatrixView;

// Positions that pass a layer together, so that its weights are fetched into L2 once for all of them.
constexpr size_t kGroupSize = 8;
constexpr int kBoardSide = 8;
constexpr size_t kPatchSquares = 9;

MatrixView dense_view(const kernels::Matrix& room, size_t rows, size_t columns) {
    return kernels::view_of(room.view().floats(0), rows, columns);
}

// Gives each square a row that holds its 3x3 neighbourhood, with zeros beyond the board's edge.
void gather_patches(const MatrixView& board, size_t channels, float* patches) {
    for (int square = 0; square < kBoardSide * kBoardSide; ++square) {
        for (int tap = 0; std::cmp_less(tap, kPatchSquares); ++tap) {
            const int rank = square / kBoardSide + tap / 3 - 1;
            const int file = square % kBoardSide + tap % 3 - 1;
            const bool is_on_board = rank >= 0 && rank < kBoardSide && file >= 0 && file < kBoardSide;
            patches = is_on_board ? std::copy_n(board.floats(rank * kBoardSide + file), channels, patches)
                                  : std::fill_n(patches, channels, 0.0F);
        }
    }
}

void average_squares(const MatrixView& boards, const MatrixView& means) {
    for (size_t position = 0; position < means.rows; ++position) {
        const std::span<float> mean(means.floats(position), means.columns);
        std::ranges::fill(mean, 0.0F);
        kernels::add_column_sums(boards.row_range(position * kSquares, kSquares), mean.data());
        for (float& sum : mean) {
            sum /= kSquares;
        }
    }
}

std::array<float, 3> wdl_of(const float* logits) {
    std::array<float, 3> chances = {logits[0], logits[1], logits[2]};
    const float largest = std::ranges::max(chances);
    float total = 0;
    for (float& chance : chances) {
        chance = std::exp(chance - largest);
        total += chance;
    }
    for (float& chance : chances) {
        chance /= total;
    }
    return chances;
}

}  // namespace

Evaluator::PackedLayer::PackedLayer(const FloatNet& net, const Layer& layer)
    : inputs(layer.inputs), outputs(layer.outputs), has_neighbours(layer.side > 1) {
    LayerValues values = net[layer].folded(outputs);
    const size_t columns = round_up(outputs, kernels::kPanelColumns);
    const size_t taps = has_neighbours ? kPatchSquares : 1;
    std::vector<float> transposed(layer.fan_in() * columns);
    auto weight = values.weights.begin();
    for (size_t output = 0; output < outputs; ++output) {
        for (size_t input = 0; input < inputs; ++input) {
            for (size_t tap = 0; tap < taps; ++tap) {
                transposed[(tap * inputs + input) * columns + output] = *weight++;
            }
        }
    }
    matrix.pack(kernels::view_of(transposed.data(), layer.fan_in(), columns), kernels::Precision::float32);
    biases = std::move(values.biases);
    biases.resize(columns);
}

std::shared_ptr<const PackedNet> pack_net(const FloatNet& net) {
    const Layers layers = layers_of(net.shape);
    PackedNet packed = {.stem = {net, layers.stem},
                        .policy_hidden = {net, layers.policy_hidden},
                        .policy_output = {net, layers.policy_output},
                        .value = {net, layers.value}};
    if (layers.moves_left) {
        packed.moves_left.emplace(net, *layers.moves_left);
    }
    for (const BlockLayers& block : layers.blocks) {
        packed.blocks.push_back({.first = {net, block.first}, .second = {net, block.second}});
        if (block.squeeze) {
            packed.blocks.back().squeeze.emplace(net, *block.squeeze);
            packed.blocks.back().excite.emplace(net, *block.excite);
        }
    }
    for (const Layer* layer : layers.all()) {
        size_t& widest = layer->side > 0 ? packed.widest_board : packed.widest_vector;
        widest = std::max(widest, round_up(std::max(layer->inputs, layer->outputs), kernels::kPanelColumns));
    }
    return std::make_shared<const PackedNet>(std::move(packed));
}

Evaluator::Evaluator(const FloatNet& net, size_t /*threads*/)
    : net_(pack_net(net)),
      patches_(kSquares * kPatchSquares * net_->widest_board),
      gates_(net_->stem.outputs) {
    for (kernels::Matrix* board : {&trunk_, &boards_.front(), &boards_.back()}) {
        *board = kernels::Matrix(kGroupSize * kSquares, net_->widest_board, kernels::Precision::float32);
    }
    for (kernels::Matrix& vector : vectors_) {
        vector = kernels::Matrix(kGroupSize, net_->widest_vector, kernels::Precision::float32);
    }
}

size_t Evaluator::best_batch_size() const {
    return kGroupSize;
}

void Evaluator::evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    const std::scoped_lock lock(turn_);
    for (size_t first = 0; first < inputs.size(); first += kGroupSize) {
        const size_t count = std::min(kGroupSize, inputs.size() - first);
        evaluate_group(inputs.subspan(first, count), results.subspan(first, count));
    }
}

void Evaluator::evaluate_group(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    const MatrixView trunk = apply(net_->stem, expand(inputs), trunk_, true);
    for (const PackedBlock& block : net_->blocks) {
        apply_block(block, trunk);
    }
    const MatrixView hidden = apply(net_->policy_hidden, trunk, boards_[0], true);
    const MatrixView policy = apply(net_->policy_output, hidden, boards_[1], false);
    for (size_t position = 0; position < results.size(); ++position) {
        std::ranges::transform(policy_head_offsets(), results[position].logits.begin(), [&](size_t offset) {
            return policy.floats(position * kSquares + offset % kSquares)[offset / kSquares];
        });
    }
    const MatrixView value = apply_head(net_->value, trunk);
    for (size_t position = 0; position < results.size(); ++position) {
        results[position].wdl = wdl_of(value.floats(position));
        results[position].plies_left = 0;
    }
    if (net_->moves_left) {
        const MatrixView plies = apply_head(*net_->moves_left, trunk);
        for (size_t position = 0; position < results.size(); ++position) {
            results[position].plies_left = std::max(*plies.floats(position), 0.0F);
        }
    }
}

MatrixView Evaluator::expand(std::span<const InputPlanes> inputs) {
    const MatrixView planes = dense_view(boards_[0], inputs.size() * kSquares, kInputPlanes);
    std::fill_n(planes.floats(0), inputs.size() * kInputValues, 0.0F);
    for (size_t position = 0; position < inputs.size(); ++position) {
        const InputPlanes& input = inputs[position];
        for (size_t plane = 0; plane < kInputPlanes; ++plane) {
            const float value = plane == kRule50Plane ? input.rule50_value(Rule50Scale::trainer) : 1;
            for (const chess::Square square : chess::SquaresOf(input.bits[plane])) {
                planes.floats(position * kSquares + index_of(square))[plane] = value;
            }
        }
    }
    return planes;
}

// Returns the outputs, which are in `room`. One board's patches at a time stay in L2.
MatrixView Evaluator::apply(const PackedLayer& layer, const MatrixView& in, const kernels::Matrix& room,
                            bool rectifies, const MatrixView& addend) {
    const MatrixView out = dense_view(room, in.rows, layer.matrix.columns());
    kernels::Finish finish = {.bias = layer.biases.data(), .addend = addend, .rectifies = rectifies};
    if (!layer.has_neighbours) {
        kernels::multiply(in.column_range(0, layer.inputs), layer.matrix, out, finish);
        return out;
    }
    const MatrixView patches = kernels::view_of(patches_.data(), kSquares, layer.matrix.rows());
    for (size_t first = 0; first < in.rows; first += kSquares) {
        gather_patches(in.row_range(first, kSquares), layer.inputs, patches_.data());
        if (addend.data) {
            finish.addend = addend.row_range(first, kSquares);
        }
        kernels::multiply(patches, layer.matrix, out.row_range(first, kSquares), finish);
    }
    return out;
}

void Evaluator::apply_block(const PackedBlock& block, const MatrixView& trunk) {
    const MatrixView hidden = apply(block.first, trunk, boards_[0], true);
    if (!block.squeeze) {
        apply(block.second, hidden, trunk_, true, trunk);
        return;
    }
    const MatrixView change = apply(block.second, hidden, boards_[1], false);
    const MatrixView means = dense_view(vectors_[0], trunk.rows / kSquares, change.columns);
    average_squares(change, means);
    const MatrixView squeezed = apply(*block.squeeze, means, vectors_[1], true);
    const MatrixView excited = apply(*block.excite, squeezed, vectors_[0], false);

    const size_t filters = gates_.size();
    for (size_t position = 0; position < excited.rows; ++position) {
        const float* shifts = excited.floats(position) + filters;
        std::ranges::transform(std::span(excited.floats(position), filters), gates_.begin(),
                               [](float logit) { return 1 / (1 + std::exp(-logit)); });
        for (size_t row = position * kSquares; row < (position + 1) * kSquares; ++row) {
            float* sums = trunk.floats(row);
            const float* changes = change.floats(row);
            for (size_t filter = 0; filter < filters; ++filter) {
                sums[filter] =
                    std::max(sums[filter] + gates_[filter] * changes[filter] + shifts[filter], 0.0F);
            }
        }
    }
}

MatrixView Evaluator::apply_head(const PackedHead& head, const MatrixView& trunk) {
    const MatrixView boards = apply(head.convolution, trunk, boards_[0], true);
    const MatrixView flat = dense_view(vectors_[0], trunk.rows / kSquares, head.hidden.inputs);
    for (size_t row = 0; row < boards.rows; ++row) {
        for (size_t channel = 0; channel < head.convolution.outputs; ++channel) {
            flat.floats(row / kSquares)[channel * kSquares + row % kSquares] = boards.floats(row)[channel];
        }
    }
    return apply(head.output, apply(head.hidden, flat, vectors_[1], true), vectors_[0], false);
}

}  // namespace plyline::leela
