#include "train/run/weight_copy.h"

#include <algorithm>

namespace plyline::train {

WeightCopy::WeightCopy(std::vector<TensorInfo> tensors) : tensors_(std::move(tensors)) {
    for (const TensorInfo& tensor : tensors_) {
        values_.emplace_back(tensor.size());
    }
}

void WeightCopy::read_tensor(const std::string& name, std::span<float> values) const {
    const auto tensor = std::ranges::find(tensors_, name, &TensorInfo::name);
    std::ranges::copy(values_.at(tensor - tensors_.begin()).span(), values.begin());
}

void WeightCopy::touch_pages() {
    constexpr size_t kPageFloats = 1024;
    for (PageBuffer<float>& values : values_) {
        for (size_t index = 0; index < values.size(); index += kPageFloats) {
            values[index] = 0;
        }
    }
}

void WeightCopy::take(const Learner& learner) {
    for (size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
        learner.read_tensor(tensors_[tensor].name, values(tensor));
    }
}

void WeightCopy::load(const Checkpoint& checkpoint, std::string_view prefix) {
    for (size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
        checkpoint.read({std::string(prefix) + tensors_[tensor].name, tensors_[tensor].shape},
                        values(tensor));
    }
}

void WeightCopy::lend_to(Learner& learner, const std::function<void()>& work) {
    while_exchanged([&] { exchange(learner); }, work);
}

void WeightCopy::exchange(Learner& learner) {
    if (tensors_.empty()) {
        return;
    }
    PageBuffer<float> room = room_for_largest(tensors_);
    for (size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
        const std::span<float> own = room.span().first(tensors_[tensor].size());
        learner.read_tensor(tensors_[tensor].name, own);
        learner.write_tensor(tensors_[tensor].name, values(tensor));
        std::ranges::copy(own, values_[tensor].data());
    }
}

}  // namespace plyline::train
