// The store of every tuned back end on the CPU: arrays in the host's memory, and a step on all threads.
#pragma once

#include <functional>

#include "core/page_buffer.h"
#include "core/thread_pool.h"
#include "train/model/parameter_store.h"
#include "train/optim/vector_rule.h"

namespace plyline::train {

class HostStore : public ParameterStore {
public:
    // The pool must outlive it. A subclass may update some parameters itself: those not `is_updated_here`.
    HostStore(std::span<const Parameter> parameters, const OptimiserSettings& optimiser,
              const LayoutMaker& layout_of, ThreadPool& pool,
              const std::function<bool(size_t)>& is_updated_here = {});

    std::span<float> all(Slot slot) { return arrays_[slot].span(); }
    // In the parameter's layout.
    std::span<float> values(size_t parameter, Slot slot) {
        return all(slot).subspan(entries()[parameter].offset, entries()[parameter].layout.size);
    }
    SlotArrays arrays_at(size_t offset);

protected:
    HostRule rule_of(size_t parameter) const { return {entries()[parameter].rule, norm_}; }
    virtual double squared_gradient_norm();
    void lend(Slot slot, size_t offset, size_t size, Access /*access*/, const Visitor& visit) override {
        visit(all(slot).subspan(offset, size));
    }
    ThreadPool* pool() override { return &pool_; }
    void update() override;
    float* array(Slot slot) override { return all(slot).data(); }
    void measure_gradient(const NormRule& rule) override;
    std::optional<float> gradient_scale() override { return norm_.gradient_scale; }

private:
    ThreadPool& pool_;
    std::array<PageBuffer<float>, kStateSlots + 1> arrays_;  // Pages that no step touches take no memory.
    std::vector<Piece> pieces_;
    std::vector<double> squares_;  // By piece, so that the sum is the same for any number of threads.
    NormEffects<float> norm_ = {1, 1};
};

}  // namespace plyline::train
