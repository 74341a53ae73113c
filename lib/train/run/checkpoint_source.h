// What is to go into a checkpoint file, either straight from a learner or from a copy.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "train/run/weight_copy.h"

namespace plyline::train {

struct CheckpointSource {
    Metadata metadata;
    std::vector<TensorInfo> tensors;
    std::function<void(const TensorInfo&, std::span<float>)> read;

    uint64_t bytes() const;
    void write(const std::string& path) const { write_checkpoint(path, metadata, tensors, read); }

    // Copies the tensors, so that what they came from may change while the result is written. It uses `copy`
    // if that has the same tensors.
    CheckpointSource snapshot(std::shared_ptr<WeightCopy> copy) const;
};

}  // namespace plyline::train
