#include "train/run/checkpoint_source.h"

namespace plyline::train {

uint64_t CheckpointSource::bytes() const {
    uint64_t values = 0;
    for (const TensorInfo& tensor : tensors) {
        values += tensor.size();
    }
    return values * sizeof(float);
}

CheckpointSource CheckpointSource::snapshot(std::shared_ptr<WeightCopy> copy) const {
    if (!copy || copy->tensors() != tensors) {
        copy = std::make_shared<WeightCopy>(tensors);
    }
    for (size_t tensor = 0; tensor < tensors.size(); ++tensor) {
        read(tensors[tensor], copy->values(tensor));
    }
    return {metadata, tensors, [copy](const TensorInfo& tensor, std::span<float> values) {
                copy->read_tensor(tensor.name, values);
            }};
}

}  // namespace plyline::train
