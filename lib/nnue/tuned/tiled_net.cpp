#include "nnue/tuned/tiled_net.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace plyline::nnue::tuned {
namespace {

constexpr size_t kPieceFloats = 4096;

size_t gradient_parts_of(const Parameter& parameter, const Team& team) {
    switch (parameter.role) {
        case Role::transformer_factor:
        case Role::transformer_bias:
        case Role::psqt_factor:
            return team.sparse_shares();
        case Role::psqt_weight:
        case Role::relation_psqt:
            return 1;
        case Role::layer_weight:
            return parameter.layer == 0 ? team.sparse_shares() : team.head_shares();
        case Role::layer_bias:
            return team.head_shares();
        case Role::transformer_weight:
        case Role::relation_weight:
        case Role::shared_weight:
        case Role::shared_bias:
            break;
    }
    return 0;
}

// A fused step never touches a large gradient, which then takes no memory.
TiledTensor make_tensor(const LearnerSettings& settings, const Parameter& parameter, const Team& team) {
    const size_t size = tiled_size(settings.shape, parameter);
    const size_t parts = gradient_parts_of(parameter, team);
    TiledTensor tensor = {parameter, size, parts, PageBuffer<float>(parts * size)};
    for (size_t state = 0; state < tensor.states.size(); ++state) {
        tensor.states[state] =
            PageBuffer<float>(has_state(settings.optimiser, static_cast<State>(state)) ? size : 0);
    }
    return tensor;
}

bool is_row_table(const TiledTensor& tensor) {
    return tensor.parameter.role == Role::transformer_weight ||
           tensor.parameter.role == Role::relation_weight;
}

}  // namespace

TiledNet::TiledNet(const LearnerSettings& settings, Team& team, const Kernels& kernels)
    : settings_(settings), shape_(settings.shape), team_(team), kernels_(kernels) {
    for (const Parameter& parameter : parameters_of(shape_)) {
        tensors_.push_back(make_tensor(settings, parameter, team));
    }
    for (size_t index = 0; index < tensors_.size(); ++index) {
        TiledTensor& tensor = tensors_[index];
        if (is_row_table(tensor)) {
            tables_.emplace_back(tensor, tile_count(shape_), team, kernels);
        }
        for (size_t begin = 0; !is_row_table(tensor) && begin < tensor.size; begin += kPieceFloats) {
            pieces_.push_back({index, {begin, std::min(begin + kPieceFloats, tensor.size)}});
        }
    }
    for (size_t layer = 0; layer < shape_.layers.size(); ++layer) {
        const MatrixSet set = matrix_set(shape_, layer);
        const size_t matrices = shape_.stacks * set.per_stack;
        merged_.push_back({set, PageBuffer<float>(matrices * set.matrix_size()),
                           PageBuffer<float>(matrices * set.transposed_size()),
                           PageBuffer<float>(shape_.stacks * set.padded_outputs),
                           PageBuffer<Packed>(layer == 0 ? matrices * set.transposed_size() / 2 : 0),
                           PageBuffer<Packed>(layer == 0 ? matrices * set.paired_size() : 0),
                           PageBuffer<float>(layer == 0 ? matrices : 0)});
    }
}

TiledTensor* TiledNet::find(Role role, size_t layer) {
    const auto found = std::ranges::find_if(tensors_, [&](const TiledTensor& tensor) {
        return tensor.parameter.role == role && tensor.parameter.layer == layer;
    });
    return found == tensors_.end() ? nullptr : &*found;
}

void TiledNet::catch_up() {
    for (RowTable& table : tables_) {
        table.catch_up();
    }
}

void TiledNet::read(size_t parameter, State state, std::span<float> values) {
    catch_up();
    const float* tiled =
        state == State::gradient ? gradient_memory()[parameter].data() : tensors_[parameter].array(state);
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
    const State published = published_state(settings_.optimiser);
    const State follower = published == State::weights ? State::slow_weights : State::weights;
    for (TiledTensor& tensor : tensors_) {
        team_.run(team_.threads(), [&](size_t part, size_t /*thread*/) {
            const Range range = even_part(tensor.size, part, team_.threads());
            for (const State state : {State::first_moment, State::second_moment, State::other_moment}) {
                if (float* moment = tensor.array(state, range.begin)) {
                    std::fill_n(moment, range.size(), 0.0F);
                }
            }
            if (float* copy = tensor.array(follower, range.begin)) {
                std::copy_n(tensor.array(published, range.begin), range.size(), copy);
            }
        });
    }
}

// Copies part of one stack's own values, adding the same part of the shared ones if there are any.
void TiledNet::merge_values(Role own, Role shared, size_t layer, State weights, Range range, float* merged) {
    const std::span<float> values(merged + range.begin, range.size());
    std::copy_n(find(own, layer)->array(weights, range.begin), values.size(), values.begin());
    if (TiledTensor* tensor = find(shared, layer)) {
        const float* added = tensor->array(weights, range.begin % tensor->size);
        std::ranges::transform(values, std::span(added, values.size()), values.begin(), std::plus());
    }
    round_to_grid(values, settings_.weight_grid(own, layer));
}

void TiledNet::merge_matrix(size_t layer, State weights, size_t matrix) {
    MergedLayer& merged = merged_[layer];
    const MatrixSet& set = merged.set;
    const size_t begin = matrix * set.matrix_size();
    merge_values(Role::layer_weight, Role::shared_weight, layer, weights, {begin, begin + set.matrix_size()},
                 merged.weights.data());
    float* transposed = &merged.transposed[matrix * set.transposed_size()];
    for (size_t output = 0; output < set.outputs; ++output) {
        const float* row = &merged.weights[begin + output * set.padded_inputs];
        for (size_t input = 0; input < set.padded_inputs; ++input) {
            transposed[input * set.padded_outputs + output] = row[input];
        }
    }
    if (layer == 0 && settings_.multiplies_integers()) {
        kernels_.pair_inputs(set, transposed, &merged.input_pairs[matrix * set.transposed_size() / 2]);
    }
    if (layer == 0 && set.outputs > 1) {
        merged.units[matrix] = kernels_.pair_outputs(set, &merged.weights[begin],
                                                     &merged.output_pairs[matrix * set.paired_size()]);
    }
}

void TiledNet::merge_layers(State weights) {
    team_.run(shape_.stacks, [&](size_t stack, size_t /*thread*/) {
        for (size_t layer = 0; layer < merged_.size(); ++layer) {
            const MatrixSet& set = merged_[layer].set;
            for (size_t matrix = 0; matrix < set.per_stack; ++matrix) {
                merge_matrix(layer, weights, stack * set.per_stack + matrix);
            }
            merge_values(Role::layer_bias, Role::shared_bias, layer, weights,
                         {stack * set.padded_outputs, (stack + 1) * set.padded_outputs},
                         merged_[layer].bias.data());
        }
    });
}

void TiledNet::clear_row_gradients() {
    for (RowTable& table : tables_) {
        table.clear_gradient();
    }
}

void TiledNet::sum_shared_gradient(Role own_role, Role shared_role, size_t layer) {
    if (TiledTensor* shared = find(shared_role, layer)) {
        kernels_.add_copies(find(own_role, layer)->array(State::gradient), shape_.stacks, shared->size,
                            {shared->array(State::gradient), shared->size}, false);
    }
}

void TiledNet::sum_gradients(bool keeps_sum) {
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        TiledTensor& tensor = tensors_[pieces_[task].tensor];
        const Range range = pieces_[task].range;
        if (tensor.part_count > 0) {
            kernels_.add_copies(tensor.gradient_part(0) + range.begin, tensor.part_count, tensor.size,
                                {tensor.array(State::gradient, range.begin), range.size()}, keeps_sum);
        }
    });
    for (size_t layer = 0; layer < merged_.size(); ++layer) {
        sum_shared_gradient(Role::layer_weight, Role::shared_weight, layer);
        sum_shared_gradient(Role::layer_bias, Role::shared_bias, layer);
    }
}

double TiledNet::gradient_norm() {
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        Piece& piece = pieces_[task];
        piece.squared_norm = kernels_.squared_norm(
            {tensors_[piece.tensor].array(State::gradient, piece.range.begin), piece.range.size()});
    });
    double squared_norm = 0;
    for (const Piece& piece : pieces_) {
        squared_norm += piece.squared_norm;
    }
    for (RowTable& table : tables_) {
        squared_norm += table.squared_gradient_norm();
    }
    return std::sqrt(squared_norm);
}

std::vector<std::span<float>> TiledNet::gradient_memory() {
    for (RowTable& table : tables_) {
        table.complete_gradient();
    }
    std::vector<std::span<float>> memory;
    memory.reserve(tensors_.size());
    for (TiledTensor& tensor : tensors_) {
        memory.emplace_back(tensor.array(State::gradient), tensor.size);
    }
    return memory;
}

void TiledNet::update(std::span<const Rule> rules, double gradient_scale) {
    const auto scale = static_cast<float>(gradient_scale);
    for (RowTable& table : tables_) {
        table.update(rules[&table.tensor() - tensors_.data()], scale);
    }
    team_.run(pieces_.size(), [&](size_t task, size_t /*thread*/) {
        const Piece& piece = pieces_[task];
        TiledTensor& tensor = tensors_[piece.tensor];
        Optimised arrays = tensor.optimised();
        if (tensor.parameter.role == Role::layer_weight &&
            shape_.layers[tensor.parameter.layer].has_shared_part) {
            arrays.limit = std::numeric_limits<float>::infinity();  // The limit is on the sum.
        }
        kernels_.update(arrays, rules[piece.tensor], piece.range.begin,
                        {tensor.array(State::gradient, piece.range.begin), piece.range.size()}, scale);
    });
    for (size_t layer = 0; layer < merged_.size(); ++layer) {
        if (shape_.layers[layer].has_shared_part) {
            limit_shared_sums(layer, rules.front().looks_ahead);
        }
    }
}

void TiledNet::limit_shared_sums(size_t layer, bool looks_ahead) {
    TiledTensor& own = *find(Role::layer_weight, layer);
    TiledTensor& shared = *find(Role::shared_weight, layer);
    team_.run(shape_.stacks, [&](size_t stack, size_t /*thread*/) {
        const float limit = own.parameter.limit;
        float* weights = own.array(State::weights, stack * shared.size);
        std::transform(weights, weights + shared.size, shared.array(State::weights), weights,
                       [limit](float weight, float added) {
                           return std::min(std::max(weight, -limit - added), limit - added);
                       });
        if (looks_ahead) {
            std::copy_n(weights, shared.size, own.array(State::slow_weights, stack * shared.size));
        }
    });
}

}  // namespace plyline::nnue::tuned
