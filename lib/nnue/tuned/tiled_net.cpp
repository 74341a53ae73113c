#include "nnue/tuned/tiled_net.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace plyline::nnue::tuned {
namespace {

constexpr size_t kPieceFloats = 16384;

size_t gradient_copies_of(const Shape& shape, const Parameter& parameter, const Team& team) {
    switch (parameter.role) {
        case Role::transformer_weight:
        case Role::psqt_weight:
            return shape.features->buckets > 1 ? 1 : team.sparse_shares();
        case Role::transformer_factor:
        case Role::transformer_bias:
        case Role::psqt_factor:
        case Role::relation_weight:
        case Role::relation_psqt:
            return team.sparse_shares();
        case Role::layer_weight:
            return parameter.layer == 0 ? team.sparse_shares() : team.head_shares();
        case Role::layer_bias:
            return team.head_shares();
        case Role::shared_weight:
        case Role::shared_bias:
            break;
    }
    return 1;
}

bool is_shared_part(const TiledTensor& tensor) {
    return tensor.parameter.role == Role::shared_weight || tensor.parameter.role == Role::shared_bias;
}

// Copies part of one stack's own values, adding the same part of the shared ones if there are any.
void merge_values(TiledTensor& own, TiledTensor* shared, Range range, float* merged) {
    std::copy_n(own.weights() + range.begin, range.size(), merged + range.begin);
    if (shared) {
        const float* added = shared->weights() + range.begin % shared->size;
        std::transform(added, added + range.size(), merged + range.begin, merged + range.begin, std::plus());
    }
}

}  // namespace

TiledNet::TiledNet(const Shape& shape, bool has_slow_weights, Team& team, const Kernels& kernels)
    : shape_(shape), team_(team), kernels_(kernels), backlog_(shape.features->rows()) {
    for (const Parameter& parameter : parameters_of(shape)) {
        const size_t size = tiled_size(shape, parameter);
        const size_t copies = gradient_copies_of(shape, parameter, team);
        // A fused step never touches the large gradient, which then takes no memory.
        tensors_.push_back(
            {parameter,
             size,
             copies,
             {PageBuffer<float>(size), PageBuffer<float>(size), PageBuffer<float>(size),
              PageBuffer<float>(has_slow_weights ? size : 0), PageBuffer<float>(copies * size)}});
    }
    for (TiledTensor& tensor : tensors_) {
        for (size_t begin = 0; begin < tensor.size; begin += kPieceFloats) {
            pieces_.push_back({&tensor, {begin, std::min(begin + kPieceFloats, tensor.size)}});
        }
    }
    for (size_t layer = 0; layer < shape.layers.size(); ++layer) {
        const MatrixSet set = matrix_set(shape, layer);
        const size_t matrices = shape.stacks * set.per_stack;
        merged_.push_back({set, PageBuffer<float>(matrices * set.matrix_size()),
                           PageBuffer<float>(matrices * set.transposed_size()),
                           PageBuffer<float>(shape.stacks * set.padded_outputs)});
    }
}

TiledTensor* TiledNet::find(Role role, size_t layer) {
    const auto found = std::ranges::find_if(tensors_, [&](const TiledTensor& tensor) {
        return tensor.parameter.role == role && tensor.parameter.layer == layer;
    });
    return found == tensors_.end() ? nullptr : &*found;
}

void TiledNet::read(size_t parameter, State state, std::span<float> values) {
    catch_up();
    const float* tiled = tensors_[parameter].array(state);
    for_each_stretch(shape_, tensors_[parameter].parameter, [&](size_t plain, size_t offset, size_t length) {
        std::copy_n(tiled + offset, length, &values[plain]);
    });
}

void TiledNet::write(size_t parameter, State state, std::span<const float> values) {
    catch_up();
    float* tiled = tensors_[parameter].array(state);
    for_each_stretch(shape_, tensors_[parameter].parameter, [&](size_t plain, size_t offset, size_t length) {
        std::copy_n(&values[plain], length, tiled + offset);
    });
}

void TiledNet::restart_optimiser() {
    catch_up();
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        TiledTensor& tensor = *pieces_[task].tensor;
        const Range range = pieces_[task].range;
        std::fill_n(tensor.array(State::first_moment) + range.begin, range.size(), 0.0F);
        std::fill_n(tensor.array(State::second_moment) + range.begin, range.size(), 0.0F);
        if (float* slow = tensor.array(State::slow_weights)) {
            std::copy_n(tensor.weights() + range.begin, range.size(), slow + range.begin);
        }
    });
}

void TiledNet::merge_matrix(size_t layer, size_t matrix) {
    MergedLayer& merged = merged_[layer];
    const MatrixSet& set = merged.set;
    const size_t begin = matrix * set.matrix_size();
    merge_values(*find(Role::layer_weight, layer), find(Role::shared_weight, layer),
                 {begin, begin + set.matrix_size()}, merged.weights.data());
    float* transposed = &merged.transposed[matrix * set.transposed_size()];
    for (size_t output = 0; output < set.outputs; ++output) {
        const float* row = &merged.weights[begin + output * set.padded_inputs];
        for (size_t input = 0; input < set.padded_inputs; ++input) {
            transposed[input * set.padded_outputs + output] = row[input];
        }
    }
}

void TiledNet::merge_layers() {
    team_.run(shape_.stacks, [&](size_t stack, size_t /*thread*/) {
        for (size_t layer = 0; layer < merged_.size(); ++layer) {
            const MatrixSet& set = merged_[layer].set;
            for (size_t matrix = 0; matrix < set.per_stack; ++matrix) {
                merge_matrix(layer, stack * set.per_stack + matrix);
            }
            merge_values(*find(Role::layer_bias, layer), find(Role::shared_bias, layer),
                         {stack * set.padded_outputs, (stack + 1) * set.padded_outputs},
                         merged_[layer].bias.data());
        }
    });
}

double TiledNet::sum_shared_gradient(Role own_role, Role shared_role, size_t layer) {
    TiledTensor* shared = find(shared_role, layer);
    if (!shared) {
        return 0;
    }
    return kernels_.add_copies(find(own_role, layer)->gradient(0), shape_.stacks, shared->size,
                               {shared->gradient(0), shared->size});
}

double TiledNet::sum_gradients(const TiledTensor* skipped) {
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        Piece& piece = pieces_[task];
        TiledTensor& tensor = *piece.tensor;
        float* first = tensor.gradient(0) + piece.range.begin;
        if (&tensor != skipped && !is_shared_part(tensor)) {
            piece.squared_norm =
                kernels_.add_copies(first, tensor.gradient_copies, tensor.size, {first, piece.range.size()});
        }
    });
    double squared_norm = 0;
    for (const Piece& piece : pieces_) {
        squared_norm += piece.tensor == skipped ? 0 : piece.squared_norm;
    }
    for (size_t layer = 0; layer < merged_.size(); ++layer) {
        squared_norm += sum_shared_gradient(Role::layer_weight, Role::shared_weight, layer);
        squared_norm += sum_shared_gradient(Role::layer_bias, Role::shared_bias, layer);
    }
    return std::sqrt(squared_norm);
}

void TiledNet::catch_up() {
    if (backlog_.is_empty()) {
        return;
    }
    TiledTensor& rows = *find(Role::transformer_weight);
    const FeatureSet& features = *shape_.features;
    const size_t tiles = tile_count(shape_);
    team_.run(tiles * features.buckets, [&](size_t task, size_t /*thread*/) {
        kernels_.catch_up(rows.optimised(task / features.buckets * rows.size / tiles), backlog_,
                          even_part(features.rows(), task % features.buckets, features.buckets));
    });
    backlog_.clear();
}

void TiledNet::update(const Rule& rule, double gradient_scale, const TiledTensor* skipped) {
    if (skipped != find(Role::transformer_weight)) {
        catch_up();
    }
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        TiledTensor& tensor = *pieces_[task].tensor;
        if (&tensor == skipped) {
            return;
        }
        Optimised arrays = tensor.optimised();
        if (tensor.parameter.role == Role::layer_weight &&
            shape_.layers[tensor.parameter.layer].has_shared_part) {
            arrays.limit = std::numeric_limits<float>::infinity();  // The limit is on the sum.
        }
        const Range range = pieces_[task].range;
        kernels_.update(arrays, rule, range.begin, {tensor.gradient(0) + range.begin, range.size()},
                        static_cast<float>(gradient_scale));
    });
    for (size_t layer = 0; layer < merged_.size(); ++layer) {
        if (shape_.layers[layer].has_shared_part) {
            limit_shared_sums(layer);
        }
    }
}

void TiledNet::limit_shared_sums(size_t layer) {
    TiledTensor& own = *find(Role::layer_weight, layer);
    TiledTensor& shared = *find(Role::shared_weight, layer);
    team_.run(shape_.stacks, [&](size_t stack, size_t /*thread*/) {
        const float limit = own.parameter.limit;
        float* weights = own.weights() + stack * shared.size;
        std::transform(weights, weights + shared.size, shared.weights(), weights,
                       [limit](float weight, float added) {
                           return std::min(std::max(weight, -limit - added), limit - added);
                       });
    });
}

}  // namespace plyline::nnue::tuned
