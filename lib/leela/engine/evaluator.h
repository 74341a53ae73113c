// A ResNet's inference on the CPU: how a batch is shared among threads.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "leela/engine/inference.h"
#include "leela/engine/resnet_pass.h"

namespace plyline::leela {

// A position's answer depends neither on the others in the batch nor on the number of threads.
class Evaluator final : public Inference {
public:
    // With one thread, which is then the caller's own, callers need not take turns.
    Evaluator(const FloatNet& net, size_t threads);

    void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) override;
    size_t best_batch_size() const override;

private:
    void run_alone(std::span<const InputPlanes> inputs, std::span<Evaluation> results);

    PackedResNet net_;
    std::mutex team_mutex_;
    ResNetPass team_;
    std::mutex idle_mutex_;
    std::vector<std::unique_ptr<ResNetPass>> idle_passes_;  // Of one thread each.
};

}  // namespace plyline::leela
