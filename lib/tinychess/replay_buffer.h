// Recent experience, from which batches are drawn at random until it is used up or its generation is too old.
#pragma once

#include <vector>

#include "tinychess/experience.h"
#include "tinychess/settings.h"
#include "train/learner.h"

namespace plyline::tinychess {

class ReplayBuffer final : public train::Replay {
public:
    ReplayBuffer(const ReplaySettings& settings, size_t batch_size, uint64_t seed);

    void absorb(const stream::Batch& batch) override;

    // In the stream's encoding, and with no sample twice.
    std::optional<stream::Batch> draw(train::RunPosition done) override;

    // The samples that grew too old before they were used up.
    uint64_t dropped() const { return dropped_; }

private:
    struct Entry {
        Experience sample;
        uint64_t generation = 0;
        uint64_t uses = 0;
    };

    ReplaySettings settings_;
    size_t batch_size_;
    uint64_t seed_;
    std::vector<Entry> entries_;
    uint64_t oldest_generation_ = 0;  // No entry is older.
    uint64_t dropped_ = 0;
    uint64_t draws_ = 0;
    std::vector<Experience> scratch_;
    std::vector<std::byte> payload_;
};

}  // namespace plyline::tinychess
