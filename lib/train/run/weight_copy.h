// A set of a learner's weights, kept apart from it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/page_buffer.h"
#include "train/formats/checkpoint.h"
#include "train/learner.h"

namespace plyline::train {

class WeightCopy {
public:
    WeightCopy() = default;

    // All 0.
    explicit WeightCopy(std::vector<TensorInfo> tensors);
    explicit WeightCopy(const Learner& learner) : WeightCopy(weights_among(learner.tensors())) {}

    const std::vector<TensorInfo>& tensors() const { return tensors_; }
    std::span<float> values(size_t tensor) { return values_[tensor].span(); }
    void read_tensor(const std::string& name, std::span<float> values) const;

    // Has the system supply the pages now. That takes several times as long as filling them.
    void touch_pages();

    void take(const Learner& learner);

    // The checkpoint's names have `prefix` in front.
    void load(const Checkpoint& checkpoint, std::string_view prefix);

    // Calls `work` while the learner holds these weights, if there are any, and then puts its own back.
    void lend_to(Learner& learner, const std::function<void()>& work);

private:
    void exchange(Learner& learner);

    std::vector<TensorInfo> tensors_;
    std::vector<PageBuffer<float>> values_;
};

}  // namespace plyline::train
