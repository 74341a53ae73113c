// The learner's newest weights in shared memory, for any number of actors to copy.
//
// It is a sequence lock: the learner never waits, and an actor writes nothing, so no process can hold up
// another by being stopped or killed. An actor that was overtaken while it copied uses none of that copy.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "selfplay/game.h"
#include "stream/shared_memory.h"
#include "train/learner.h"

namespace plyline::selfplay {

// The layout, which follows from the tensors alone.
class WeightBoard {
public:
    static size_t total_bytes(std::span<const train::TensorInfo> tensors);

    WeightBoard(const Descriptor& memory, std::vector<train::TensorInfo> tensors);

    const std::vector<train::TensorInfo>& tensors() const { return tensors_; }
    std::span<float> values(size_t tensor) const { return values_[tensor]; }

    // Odd while the learner writes.
    std::atomic_ref<uint64_t> sequence() const { return word(0); }
    std::atomic_ref<uint64_t> generation() const { return word(1); }
    // The sequence number that followed the tensor's last change; 0 during one.
    std::atomic_ref<uint64_t> version(size_t tensor) const { return word(kLeadingWords + tensor); }

private:
    static constexpr size_t kLeadingWords = 2;

    std::atomic_ref<uint64_t> word(size_t index) const;

    std::vector<train::TensorInfo> tensors_;
    stream::Mapping mapping_;
    std::vector<std::span<float>> values_;
};

class WeightWriter {
public:
    // For all of the learner's tensors but the optimiser's. The learner must outlive it.
    explicit WeightWriter(const train::Learner& learner);

    const Descriptor& memory() const { return memory_; }
    const std::vector<train::TensorInfo>& tensors() const { return board_.tensors(); }

    void publish(uint64_t generation);

private:
    const train::Learner& learner_;
    Descriptor memory_;
    WeightBoard board_;
    std::vector<float> scratch_;
};

class WeightReader {
public:
    WeightReader(const Descriptor& memory, std::vector<train::TensorInfo> tensors);

    // Nothing if there are no newer weights, or if the learner is writing. Valid until the next call.
    std::optional<WeightsUpdate> take_newer();

private:
    struct Copy {
        std::vector<float> values;
        uint64_t version = 0;  // 0 unless the values are whole.
        uint64_t delivered_version = 0;
    };

    void refresh(size_t tensor);

    WeightBoard board_;
    std::vector<Copy> copies_;
    uint64_t delivered_sequence_ = 0;
};

}  // namespace plyline::selfplay
