#include "douzero/tuned/lstm_pass.h"

#include <algorithm>
#include <functional>

namespace plyline::douzero::tuned {

LstmPass::LstmPass(size_t most_rows, kernels::Precision precision)
    : zeros_(1, kCells), output_gradient_(most_rows, kCells), memory_gradient_(most_rows, kCells) {
    for (size_t round = 0; round < kRounds; ++round) {
        rounds_.push_back({.gates = Activations(most_rows, kGates, precision, Zeros::few),
                           .memory = PaddedMatrix(most_rows, kCells),
                           .output = Activations(most_rows, kCells, precision, Zeros::few)});
    }
}

void LstmPass::clear() {
    for (Round& round : rounds_) {
        round.inputs.clear();
    }
}

void LstmPass::add(const doudizhu::View& view) {
    for (size_t round = 0; round < kRounds; ++round) {
        add_round(view, round, rounds_[round].inputs);
        rounds_[round].inputs.end_row();
    }
}

CellStep LstmPass::cell_step(size_t round) const {
    const Round& now = rounds_[round];
    return {.gates = now.gates.view(),
            .earlier_memory =
                round == 0 ? zeros_.view().repeated_row(0, rows()) : rounds_[round - 1].memory.top(rows()),
            .memory = now.memory.top(rows()),
            .output = now.output.view()};
}

Activations& LstmPass::forward(const PackedNet& net) {
    std::array<float, kGates> bias{};
    std::transform(net.bias(kRoundBias), net.bias(kRoundBias) + kGates, net.bias(kRecurrentBias),
                   bias.begin(), std::plus());
    for (size_t round = 0; round < kRounds; ++round) {
        Round& now = rounds_[round];
        const kernels::MatrixView gates = now.gates.start(rows());
        kernels::multiply(now.inputs.view(), net.round_rows(), gates, {.bias = bias.data()});
        if (round > 0) {
            rounds_[round - 1].output.multiply(net.kernel(kRecurrentKernel), gates, {.addend = gates});
        }
        now.output.start(rows());
        cell_forward(cell_step(round));
    }
    return rounds_.back().output;
}

void LstmPass::backward(const kernels::PackedMatrix& transposed_recurrent, const TensorSpans& gradients,
                        Scratch& scratch) {
    const kernels::MatrixView memory_gradient = memory_gradient_.top(rows());
    kernels::convert(zeros_.view().repeated_row(0, rows()), memory_gradient);
    for (size_t round = kRounds; round-- > 0;) {
        Round& now = rounds_[round];
        cell_backward(cell_step(round), output_gradient(), memory_gradient);
        kernels::add_column_sums(now.gates.view(), gradients[kRoundBias].data());
        add_products(now.inputs, now.gates.view(), as_wide_kernel(gradients[kRoundKernel]), scratch);
        if (round > 0) {
            rounds_[round - 1].output.add_products(now.gates.view(),
                                                   as_wide_kernel(gradients[kRecurrentKernel]), scratch);
            now.gates.multiply(transposed_recurrent, output_gradient());
        }
    }
    std::ranges::copy(gradients[kRoundBias], gradients[kRecurrentBias].begin());
}

}  // namespace plyline::douzero::tuned
