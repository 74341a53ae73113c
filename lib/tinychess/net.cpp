#include "tinychess/net.h"

#include <algorithm>
#include <cmath>

namespace plyline::tinychess {
namespace {

using kernels::MatrixView;
using kernels::Precision;

template <size_t Width>
void add_scaled(float* __restrict sums, const float* __restrict values, float factor = 1) {
    for (size_t unit = 0; unit < Width; ++unit) {
        sums[unit] += factor * values[unit];
    }
}

// In lanes, since the compiler may not reorder one running sum.
template <size_t Width>
float dot(const float* left, const float* right) {
    constexpr size_t kLanes = 4;
    std::array<float, kLanes> sums = {};
    for (size_t unit = 0; unit < Width; unit += kLanes) {
        for (size_t lane = 0; lane < kLanes; ++lane) {
            sums[lane] += left[unit + lane] * right[unit + lane];
        }
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

kernels::Matrix pass_matrix(size_t columns) {
    return {Pass::kMostPositions, columns, Precision::float32};
}

float* row_of(const kernels::Matrix& matrix, size_t row) {
    return matrix.view().floats(row);
}

void set_to_zero(const MatrixView& matrix) {
    std::fill_n(matrix.floats(0), matrix.rows * matrix.columns, 0.0F);
}

}  // namespace

void Net::pack() {
    for (const auto& [part, packed] :
         {std::pair(Part::up, &up), {Part::down, &down}, {Part::context, &context}}) {
        const std::vector<size_t>& shape = parameter_tensors()[static_cast<size_t>(part)].shape;
        const MatrixView matrix = kernels::view_of(weights[part].data(), shape[0], shape[1]);
        packed->forward.pack(matrix, Precision::float32);
        packed->backward.pack_transposed(matrix, Precision::float32);
    }
}

Pass::Pass(const Net& net)
    : net_(net),
      state_(pass_matrix(kStateWidth)),
      context_(pass_matrix(kMoveWidth)),
      state_delta_(pass_matrix(kStateWidth)),
      later_delta_(pass_matrix(kStateWidth)),
      output_delta_(pass_matrix(kStateWidth)),
      inner_delta_(pass_matrix(kInnerWidth)) {
    for (size_t step = 0; step < net.steps; ++step) {
        stages_.push_back({{}, pass_matrix(kStateWidth), pass_matrix(kInnerWidth), pass_matrix(kStateWidth)});
    }
    clear();
}

void Pass::clear() {
    board_rows_.clear();
    board_starts_.assign(1, 0);
    moves_.clear();
    move_starts_.assign(1, 0);
}

void Pass::add(const chess::Position& position, chess::Move previous, std::span<const chess::Move> moves) {
    add_board_features(position, board_rows_);
    board_starts_.push_back(board_rows_.size());
    add_move_features(position, previous, moves, moves_);
    move_starts_.push_back(moves_.size());
}

std::span<Outputs> Pass::forward() {
    outputs_.assign(board_starts_.size() - 1, {});
    for (Stage& stage : stages_) {
        stage.rows.clear();
    }
    const float* const table = net_.weights[Part::board].data();
    for (size_t position = 0; position < size(); ++position) {
        std::array<float, kStateWidth> sums = {};
        for (size_t index = board_starts_[position]; index < board_starts_[position + 1]; ++index) {
            add_scaled<kStateWidth>(sums.data(), table + board_rows_[index] * kStateWidth);
        }
        std::ranges::copy(sums, row_of(stages_[0].input, position));
        stages_[0].rows.push_back({position, 1});
    }
    set_to_zero(state_.top(size()));
    for (size_t step = 0; step < stages_.size() && !stages_[step].rows.empty(); ++step) {
        run_stage(step);
    }
    run_heads();
    return outputs_;
}

void Pass::run_stage(size_t step) {
    Stage& stage = stages_[step];
    const size_t rows = stage.rows.size();
    multiply(stage.input.top(rows), net_.up.forward, stage.inner.top(rows),
             {.bias = net_.weights[Part::up_bias].data(), .rectifies = true});
    multiply(stage.inner.top(rows), net_.down.forward, stage.output.top(rows),
             {.addend = stage.input.top(rows)});
    const float* const halt_weights = net_.weights[Part::halt].data();
    const float halt_bias = net_.weights[Part::halt_bias][0];
    for (size_t index = 0; index < rows; ++index) {
        Stage::Row& row = stage.rows[index];
        const float* const output = row_of(stage.output, index);
        const float halt = 1 / (1 + std::exp(-dot<kStateWidth>(output, halt_weights) - halt_bias));
        const float remainder = row.remainder * (1 - halt);
        if (step + 1 < stages_.size() && remainder >= kLeastRemainder) {
            row.halt = halt;
            Stage& next = stages_[step + 1];
            std::copy_n(output, kStateWidth, row_of(next.input, next.rows.size()));
            next.rows.push_back({row.position, remainder});
        }
        const float share = row.remainder * row.halt;
        add_scaled<kStateWidth>(row_of(state_, row.position), output, share);
        outputs_[row.position].steps += share * static_cast<float>(step + 1);
    }
}

void Pass::run_heads() {
    multiply(state_.top(size()), net_.context.forward, context_.top(size()));
    move_units_.resize(moves_.size());
    logits_.resize(moves_.size());
    const float* const table = net_.weights[Part::move].data();
    const float* const policy = net_.weights[Part::policy].data();
    for (size_t position = 0; position < size(); ++position) {
        const size_t first = move_starts_[position];
        const size_t end = move_starts_[position + 1];
        for (size_t move = first; move < end; ++move) {
            std::array<float, kMoveWidth> sums = {};
            add_scaled<kMoveWidth>(sums.data(), row_of(context_, position));
            for (const uint16_t row : moves_[move]) {
                add_scaled<kMoveWidth>(sums.data(), table + row * kMoveWidth);
            }
            std::ranges::transform(sums, move_units_[move].begin(),
                                   [](float sum) { return sum > 0 ? sum : 0; });
            logits_[move] = dot<kMoveWidth>(move_units_[move].data(), policy);
        }
        outputs_[position].logits = std::span(logits_).subspan(first, end - first);
        outputs_[position].value =
            dot<kStateWidth>(row_of(state_, position), net_.weights[Part::value].data()) +
            net_.weights[Part::value_bias][0];
    }
}

void Pass::backward(Parameters& gradient) {
    reverse_heads(gradient);
    set_to_zero(later_delta_.top(size()));
    remainder_delta_.assign(size(), 0);
    for (size_t step = stages_.size(); step-- > 0;) {
        if (!stages_[step].rows.empty()) {
            reverse_stage(step, gradient);
        }
    }
    float* const table = gradient[Part::board].data();
    for (size_t position = 0; position < size(); ++position) {
        for (size_t index = board_starts_[position]; index < board_starts_[position + 1]; ++index) {
            add_scaled<kStateWidth>(table + board_rows_[index] * kStateWidth, row_of(later_delta_, position));
        }
    }
}

// The context is no longer needed, so its gradient takes its place.
void Pass::reverse_heads(Parameters& gradient) {
    float* const table = gradient[Part::move].data();
    float* const policy_sums = gradient[Part::policy].data();
    const float* const policy = net_.weights[Part::policy].data();
    set_to_zero(context_.top(size()));
    for (size_t position = 0; position < size(); ++position) {
        for (size_t move = move_starts_[position]; move < move_starts_[position + 1]; ++move) {
            const std::array<float, kMoveWidth>& units = move_units_[move];
            const float logit_delta = logits_[move];
            std::array<float, kMoveWidth> deltas = {};
            for (size_t unit = 0; unit < kMoveWidth; ++unit) {
                deltas[unit] = (units[unit] > 0 ? logit_delta : 0) * policy[unit];
            }
            add_scaled<kMoveWidth>(policy_sums, units.data(), logit_delta);
            add_scaled<kMoveWidth>(row_of(context_, position), deltas.data());
            for (const uint16_t row : moves_[move]) {
                add_scaled<kMoveWidth>(table + row * kMoveWidth, deltas.data());
            }
        }
    }
    add_product(state_.top(size()), context_.top(size()), gradient[Part::context]);
    multiply(context_.top(size()), net_.context.backward, state_delta_.top(size()));
    for (size_t position = 0; position < size(); ++position) {
        const float delta = outputs_[position].value;
        add_scaled<kStateWidth>(row_of(state_delta_, position), net_.weights[Part::value].data(), delta);
        add_scaled<kStateWidth>(gradient[Part::value].data(), row_of(state_, position), delta);
        gradient[Part::value_bias][0] += delta;
    }
}

void Pass::reverse_stage(size_t step, Parameters& gradient) {
    const Stage& stage = stages_[step];
    const size_t rows = stage.rows.size();
    const float* const halt_weights = net_.weights[Part::halt].data();
    float* const halt_sums = gradient[Part::halt].data();
    float& halt_bias_sum = gradient[Part::halt_bias][0];
    for (size_t index = 0; index < rows; ++index) {
        const Stage::Row& row = stage.rows[index];
        const float* const output = row_of(stage.output, index);
        const float* const state_delta = row_of(state_delta_, row.position);
        const float share_delta = dot<kStateWidth>(state_delta, output) +
                                  outputs_[row.position].steps * static_cast<float>(step + 1);
        float& remainder_delta = remainder_delta_[row.position];
        const float halt_delta = row.remainder * (share_delta - remainder_delta) * row.halt * (1 - row.halt);
        remainder_delta = row.halt * share_delta + (1 - row.halt) * remainder_delta;
        add_scaled<kStateWidth>(halt_sums, output, halt_delta);
        halt_bias_sum += halt_delta;

        float* const delta = row_of(output_delta_, index);
        std::copy_n(row_of(later_delta_, row.position), kStateWidth, delta);
        add_scaled<kStateWidth>(delta, state_delta, row.remainder * row.halt);
        add_scaled<kStateWidth>(delta, halt_weights, halt_delta);
    }
    const MatrixView deltas = output_delta_.top(rows);
    const MatrixView inner_deltas = inner_delta_.top(rows);
    add_product(stage.inner.top(rows), deltas, gradient[Part::down]);
    multiply(deltas, net_.down.backward, inner_deltas, {.mask = stage.inner.top(rows)});
    add_product(stage.input.top(rows), inner_deltas, gradient[Part::up]);
    add_column_sums(inner_deltas, gradient[Part::up_bias].data());
    multiply(inner_deltas, net_.up.backward, deltas, {.addend = deltas});
    for (size_t index = 0; index < rows; ++index) {
        std::copy_n(deltas.floats(index), kStateWidth, row_of(later_delta_, stage.rows[index].position));
    }
}

void Pass::add_product(const MatrixView& inputs, const MatrixView& deltas, std::span<float> sums) {
    packed_inputs_.pack(inputs, Precision::float32);
    packed_deltas_.pack(deltas, Precision::float32);
    const MatrixView matrix = kernels::view_of(sums.data(), inputs.columns, deltas.columns);
    multiply_transposed(packed_inputs_, packed_deltas_, matrix, {.addend = matrix});
}

void log_softmax(std::span<float> logits) {
    const float largest = std::ranges::max(logits);
    float total = 0;
    for (float& logit : logits) {
        logit -= largest;
        total += std::exp(logit);
    }
    const float normaliser = std::log(total);
    for (float& logit : logits) {
        logit -= normaliser;
    }
}

}  // namespace plyline::tinychess
