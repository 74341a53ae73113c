#include "douzero/tuned/cell_kernels.h"

#include "douzero/parameters.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "douzero/tuned/cell_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plyline::douzero::tuned::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Floats = hn::Vec<Tag>;

constexpr size_t kLanes = hn::MaxLanes(Tag());

HWY_INLINE Floats load(const float* values) {
    return hn::LoadU(Tag(), values);
}

HWY_INLINE void store(Floats vector, float* values) {
    hn::StoreU(vector, Tag(), values);
}

HWY_INLINE Floats all(float value) {
    return hn::Set(Tag(), value);
}

HWY_INLINE Floats logistic(Floats sum) {
    constexpr float kSaturated = 30;
    return all(1) / (all(1) + hn::Exp(Tag(), hn::Clamp(hn::Neg(sum), all(-kSaturated), all(kSaturated))));
}

HWY_INLINE Floats squash(Floats sum) {
    return hn::MulSub(all(2), logistic(sum + sum), all(1));
}

// Short loops, so that the long chains of several exponentials overlap.
void forward_rows(const CellStep& step) {
    for (size_t row = 0; row < step.gates.rows; ++row) {
        float* gates = step.gates.floats(row);
        for (size_t index = 0; index < kGates; index += kLanes) {
            const Floats sum = load(gates + index);
            store(index / kCells == 2 ? squash(sum) : logistic(sum), gates + index);
        }
        for (size_t cell = 0; cell < kCells; cell += kLanes) {
            const float* gate = gates + cell;
            const Floats kept = load(gate + kCells) * load(step.earlier_memory.floats(row) + cell);
            const Floats memory = hn::MulAdd(load(gate), load(gate + 2 * kCells), kept);
            store(memory, step.memory.floats(row) + cell);
            store(load(gate + 3 * kCells) * squash(memory), step.output.floats(row) + cell);
        }
    }
}

void backward_rows(const CellStep& step, const kernels::MatrixView& output_gradient,
                   const kernels::MatrixView& memory_gradient) {
    const Floats one = all(1);
    for (size_t row = 0; row < step.gates.rows; ++row) {
        for (size_t cell = 0; cell < kCells; cell += kLanes) {
            float* gate = step.gates.floats(row) + cell;
            const Floats input = load(gate);
            const Floats forget = load(gate + kCells);
            const Floats candidate = load(gate + 2 * kCells);
            const Floats output = load(gate + 3 * kCells);
            const Floats squashed = squash(load(step.memory.floats(row) + cell));
            const Floats at_output = load(output_gradient.floats(row) + cell);
            const Floats at_memory =
                load(memory_gradient.floats(row) + cell) + at_output * output * (one - squashed * squashed);
            store(at_memory * candidate * input * (one - input), gate);
            store(at_memory * load(step.earlier_memory.floats(row) + cell) * forget * (one - forget),
                  gate + kCells);
            store(at_memory * input * (one - candidate * candidate), gate + 2 * kCells);
            store(at_output * squashed * output * (one - output), gate + 3 * kCells);
            store(at_memory * forget, memory_gradient.floats(row) + cell);
        }
    }
}

}  // namespace
}  // namespace plyline::douzero::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::douzero::tuned {

HWY_EXPORT(forward_rows);
HWY_EXPORT(backward_rows);

void cell_forward(const CellStep& step) {
    HWY_DYNAMIC_DISPATCH(forward_rows)(step);
}

void cell_backward(const CellStep& step, const kernels::MatrixView& output_gradient,
                   const kernels::MatrixView& memory_gradient) {
    HWY_DYNAMIC_DISPATCH(backward_rows)(step, output_gradient, memory_gradient);
}

}  // namespace plyline::douzero::tuned
#endif
