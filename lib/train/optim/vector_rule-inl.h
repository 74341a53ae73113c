// take_step() on SIMD vectors, for vector_rule.cpp and for kernels that update weights on their way. It has
// no include guard, since each instruction set needs its own copy, and follows kernels/real-inl.h.

HWY_BEFORE_NAMESPACE();
namespace plyline::train::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::HWY_NAMESPACE::kRealLanes;
using kernels::HWY_NAMESPACE::Real;
using kernels::HWY_NAMESPACE::RealTag;

// Kernel<form>::run. Each form so has a loop of its own, from which the compiler drops all others.
template <template <Form> typename Kernel>
HWY_INLINE auto kernel_for(Form form) {
    static constexpr auto kKernels = []<size_t... kForms>(std::index_sequence<kForms...>) {
        return std::array{&Kernel<static_cast<Form>(kForms)>::run...};
    }(std::make_index_sequence<static_cast<size_t>(Form::given) + 1>());
    return kKernels[static_cast<size_t>(form)];
}

// Calls work(rule) with its form in sight of the compiler. Most steps have neither a penalty, nor a relative
// decay, nor a lookahead, and get a copy of the work without a branch.
template <Form kForm, typename Work>
HWY_INLINE void with_known_form(HostRule rule, const Work& work) {
    rule.form = kForm;
    if (rule.penalty == 0 && rule.relative_decay == 0 && rule.lookahead_alpha == 0) {
        rule.penalty = rule.relative_decay = rule.lookahead_alpha = 0;
        work(rule);
    } else {
        work(rule);
    }
}

HWY_INLINE Real load_lanes(const float* values, size_t count) {
    return count == kRealLanes ? hn::LoadU(RealTag(), values) : hn::LoadN(RealTag(), values, count);
}

HWY_INLINE WeightState<Real> load_state(const SlotArrays& arrays, size_t offset, SlotSet slots,
                                        size_t count = kRealLanes) {
    const auto load = [&](Slot slot) HWY_ATTR __attribute__((always_inline)) {
        return (slots & set_of(slot)) != 0 ? load_lanes(arrays[slot] + offset, count) : Real(0);
    };
    return {load(Slot::weights), load(Slot::first_moment), load(Slot::second_moment),
            load(Slot::slow_weights), load(Slot::other_moment)};
}

HWY_INLINE void store_state(const WeightState<Real>& state, const SlotArrays& arrays, size_t offset,
                            SlotSet slots, size_t count = kRealLanes) {
    HWY_UNROLL(8)
    for (size_t slot = 0; slot < kStateSlots; ++slot) {
        if ((slots & set_of(slot)) != 0) {
            count == kRealLanes ? hn::StoreU(state[slot].vector, RealTag(), arrays[slot] + offset)
                                : hn::StoreN(state[slot].vector, RealTag(), arrays[slot] + offset, count);
        }
    }
}

// By value: no store can alias the copies, so they stay in registers.
HWY_INLINE void update_lanes(const HostRule rule, const SlotArrays arrays, size_t offset,
                             std::span<const float> gradient, const float* addends, size_t count) {
    for (size_t index = 0; index < gradient.size(); index += count) {
        WeightState<Real> state = load_state(arrays, offset + index, rule.reads(), count);
        take_step(rule, rule.norm, state, load_lanes(&gradient[index], count),
                  addends ? load_lanes(addends + index, count) : Real(0));
        store_state(state, arrays, offset + index, rule.writes(), count);
    }
}

// Updates whole vectors of weights from `offset` on.
template <Form kForm>
struct UpdateVectors {
    static void run(const HostRule& rule, const SlotArrays& arrays, size_t offset,
                    std::span<const float> gradient) {
        with_known_form<kForm>(rule, [&](const HostRule& known) HWY_ATTR __attribute__((always_inline)) {
            update_lanes(known, arrays, offset, gradient, nullptr, kRealLanes);
        });
    }
};

}  // namespace plyline::train::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
