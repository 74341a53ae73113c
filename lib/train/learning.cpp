#include "train/learning.h"

#include "core/error.h"

namespace plyline::train {

LearnResult learn_step(Learner& learner, std::span<const stream::Batch> batches, Step step,
                       const std::function<void()>& after_each, const RankSum& add_ranks) {
    step.is_fused = step.parts == 1 && !add_ranks;
    LearnResult learnt;
    for (; step.part < batches.size() && learnt.is_sound(); ++step.part) {
        try {
            learnt.loss += learner.gradient(batches[step.part], step);
        } catch (const Error& error) {
            learnt = {.refusal = describe_refusal(batches[step.part], error)};
        }
        if (after_each && learnt.is_sound()) {
            after_each();
        }
    }
    learnt.loss /= static_cast<double>(step.parts);
    learnt = add_ranks ? add_ranks(learnt) : learnt;
    if (learnt.is_sound()) {
        learner.apply(step);
    }
    return learnt;
}

double train_on(Learner& learner, const stream::Batch& batch, const Step& step) {
    const LearnResult learnt = learn_step(learner, {&batch, 1}, step);
    return learnt.refusal ? throw Error("{}", *learnt.refusal) : learnt.loss;
}

std::string describe_refusal(const stream::Batch& batch, const std::exception& error) {
    return fmt::format("batch {} of the stream: {}", batch.end.batches, error.what());
}

}  // namespace plyline::train
