// A small net of each family that trains through libtorch, with weights and batches for it.
#pragma once

#include <memory>
#include <ostream>

#include "devices/device_rig.h"
#include "selfplay/game.h"
#include "train/learner.h"

namespace plyline {

struct Subject {
    std::string name;
    std::string net;
    bool plays = false;

    // Unless `flags` say otherwise, the reference back end in float32. Its tensors are unset.
    std::unique_ptr<train::Learner> blank_learner(const std::string& device,
                                                  const std::string& flags = "") const;

    // The same with weights, which are alike for every device and back end.
    std::unique_ptr<train::Learner> learner(const std::string& device, const std::string& flags = "") const;

    // Its first batch, played with the weights of learner().
    std::vector<std::byte> play(const std::string& device, const std::string& flags = "") const;

    // One of kSubjectBatches batches that a step can take. Their payloads last.
    stream::Batch batch(size_t index) const;
};

inline constexpr size_t kSubjectBatches = 3;
inline constexpr size_t kPlayedSamples = 300;

// Leela, DouZero and tinychess.
const std::vector<Subject>& subjects();

std::ostream& operator<<(std::ostream& stream, const Subject& subject);

Values tensor_in(const train::Learner& learner, const train::TensorInfo& tensor);

}  // namespace plyline
