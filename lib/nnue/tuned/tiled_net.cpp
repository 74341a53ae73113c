#include "nnue/tuned/tiled_net.h"

#include <algorithm>
#include <cmath>

namespace plyline::nnue::tuned {
namespace {

constexpr size_t kStretchFloats = 4096;

size_t gradient_parts_of(const Parameter& parameter, const Team& team) {
    const Role role = parameter.role;
    if (role == Role::layer_bias || (role == Role::layer_weight && parameter.layer > 0)) {
        return team.head_shares();
    }
    if (role == Role::layer_weight || role == Role::transformer_bias || role == Role::transformer_factor ||
        role == Role::psqt_factor) {
        return team.sparse_shares();
    }
    return role == Role::psqt_weight || role == Role::relation_psqt ? 1 : 0;
}

size_t table_count(const Shape& shape) {
    return shape.features->has_relations() ? 2 : 1;
}

}  // namespace

TiledNet::TiledNet(const LearnerSettings& settings, Team& team, const Kernels& kernels)
    : HostStore(
          settings.stored_parameters(), settings.optimiser,
          [&](size_t index) { return tiled_layout(settings.shape, Parameters(settings.shape)[index]); },
          team.pool(), [&](size_t index) { return index >= table_count(settings.shape); }),
      settings_(settings),
      shape_(settings.shape),
      parameters_(shape_),
      team_(team),
      kernels_(kernels) {
    for (size_t index = 0; index < parameters_.size(); ++index) {
        const size_t size = entries()[index].layout.size;
        const size_t count = gradient_parts_of(parameters_[index], team);
        parts_.push_back({count, PageBuffer<float>(count * size)});
        for (size_t begin = 0; count > 0 && begin < size; begin += kStretchFloats) {
            stretches_.emplace_back(index, Range{begin, std::min(begin + kStretchFloats, size)});
        }
        if (index < table_count(shape_)) {
            tables_.emplace_back(*this, index, tile_count(shape_), team, kernels);
        }
    }
    for (size_t layer = 0; layer < shape_.head.layers.size(); ++layer) {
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

const float* TiledNet::weights(Role role, size_t tile) {
    const std::optional<size_t> index = parameters_.index_of(role);
    return index
               ? &values(*index, read_slot(*index))[entries()[*index].layout.size / tile_count(shape_) * tile]
               : nullptr;
}

float* TiledNet::gradient_part(Role role, size_t share, size_t layer, size_t tile) {
    const std::optional<size_t> index = parameters_.index_of(role, layer);
    if (!index) {
        return nullptr;
    }
    const size_t size = entries()[*index].layout.size;
    return &parts_[*index]
                .values[(parts_[*index].count > 1 ? share * size : 0) + size / tile_count(shape_) * tile];
}

RowTile TiledNet::row_tile(Role role, size_t tile) {
    const auto table = static_cast<size_t>(role);
    const std::optional<HostRule>& rule = fused_rules_[table];
    RowTile rows = tables_[table].tile(tile, read_slot(table), rule ? &*rule : nullptr);
    rows.squared_norms = rule && !needs_norm() ? nullptr : rows.squared_norms;
    return rows;
}

// Copies part of one stack's own values, adding the same part of the shared ones if there are any.
void TiledNet::merge_values(Role role, size_t layer, Range range, float* merged) {
    const std::optional<size_t> own = parameters_.index_of(role, layer);
    if (!own) {
        return;
    }
    const std::span<float> sums(merged + range.begin, range.size());
    std::copy_n(&values(*own, read_slot(*own))[range.begin], sums.size(), sums.begin());
    if (const std::optional<size_t> shared = parameters_.addend_of(parameters_[*own])) {
        const std::span<const float> added = values(*shared, read_slot(*shared));
        std::ranges::transform(sums, added.subspan(range.begin % added.size()), sums.begin(), std::plus());
    }
    round_to_scale(sums, settings_.weight_scale(role, layer));
}

void TiledNet::merge_matrix(size_t layer, size_t matrix) {
    MergedLayer& merged = merged_[layer];
    const MatrixSet& set = merged.set;
    const size_t begin = matrix * set.matrix_size();
    merge_values(Role::layer_weight, layer, {begin, begin + set.matrix_size()}, merged.weights.data());
    float* transposed = &merged.transposed[matrix * set.transposed_size()];
    for (size_t output = 0; output < set.outputs; ++output) {
        const float* row = &merged.weights[begin + output * set.padded_inputs];
        for (size_t input = 0; input < set.padded_inputs; ++input) {
            transposed[input * set.padded_outputs + output] = row[input];
        }
    }
    if (layer == 0 && settings_.has_integer_products()) {
        kernels_.pair_inputs(set, transposed, settings_.weight_scale(Role::layer_weight),
                             &merged.input_pairs[matrix * set.transposed_size() / 2]);
    }
    if (layer == 0 && set.outputs > 1) {
        merged.units[matrix] = kernels_.pair_outputs(set, &merged.weights[begin],
                                                     &merged.output_pairs[matrix * set.paired_size()]);
    }
}

void TiledNet::prepare(bool is_training) {
    is_training_ = is_training;
    fused_rules_ = {};
    team_.run(shape_.stacks, [&](size_t stack, size_t /*thread*/) {
        for (size_t layer = 0; layer < merged_.size(); ++layer) {
            const MatrixSet& set = merged_[layer].set;
            for (size_t matrix = 0; matrix < set.per_stack; ++matrix) {
                merge_matrix(layer, stack * set.per_stack + matrix);
            }
            merge_values(Role::layer_bias, layer,
                         {stack * set.padded_outputs, (stack + 1) * set.padded_outputs},
                         merged_[layer].bias.data());
        }
    });
}

void TiledNet::begin_gradient(const train::Step& step) {
    set_rules(step.optimiser_step, step.learning_rate);
    for (size_t table = 0; table < tables_.size() && step.part == 0; ++table) {
        tables_[table].clear_gradient();
        if (step.is_fused && !needs_norm()) {
            fuse(table);
        }
    }
}

void TiledNet::fuse(size_t table) {
    tables_[table].make_room_for(fused_rules_[table].emplace(HostRule{entries()[table].rule}));
}

bool TiledNet::may_fuse_relations(const train::Step& step) const {
    return step.is_fused && needs_norm() && tables_.size() > 1 && entries()[1].rule.relative_decay == 0;
}

void TiledNet::fuse_relations_within(double squared_norm) {
    constexpr double kRoomForRounding = 1.01;
    const double limit = settings_.optimiser.clip_norm;
    if (limit == 0 || kRoomForRounding * std::sqrt(squared_gradient_norm() + squared_norm) < limit) {
        fuse(1);
    }
}

void TiledNet::sum_gradients(const train::Step& step) {
    team_.run(stretches_.size(), [&](size_t task, size_t /*thread*/) {
        const auto [index, range] = stretches_[task];
        const std::span<float> sum = values(index, Slot::gradient);
        kernels_.add_copies(&parts_[index].values[range.begin], parts_[index].count, sum.size(),
                            sum.subspan(range.begin, range.size()), step.part > 0);
    });
    for (size_t index = 0; index < parameters_.size(); ++index) {
        if (const auto shared = parameters_.addend_of(parameters_[index]);
            shared && is_dense(parameters_[index].role)) {
            const std::span<float> sum = values(*shared, Slot::gradient);
            kernels_.add_copies(values(index, Slot::gradient).data(), shape_.stacks, sum.size(), sum, false);
        }
    }
}

train::SharedMemory TiledNet::shared_memory() {
    std::ranges::for_each(tables_, &RowTable::complete_gradient);
    train::SharedMemory memory = HostStore::shared_memory();
    memory.may_round = settings_.rounds_exchange();
    return memory;
}

void TiledNet::lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) {
    for (size_t table = 0; table < tables_.size(); ++table) {
        if (offset == entries()[table].offset) {
            slot == Slot::gradient ? tables_[table].complete_gradient() : tables_[table].catch_up();
        }
    }
    HostStore::lend(slot, offset, size, access, visit);
}

double TiledNet::squared_gradient_norm() {
    double sum = HostStore::squared_gradient_norm();
    for (RowTable& table : tables_) {
        sum += table.squared_gradient_norm();
    }
    return sum;
}

void TiledNet::update() {
    for (size_t table = 0; table < tables_.size(); ++table) {
        tables_[table].update(rule_of(table));
    }
    HostStore::update();
}

}  // namespace plyline::nnue::tuned
