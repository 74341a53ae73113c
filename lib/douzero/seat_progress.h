// How far one seat's training has come, and the figures that the log gives for it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "douzero/frame.h"
#include "train/figures.h"

namespace plyline::douzero {

struct SeatCounts {
    // A checkpoint holds only float32, so each count is stored as four digits of 16 bits.
    static constexpr size_t kStoredValues = 8;

    uint64_t frames = 0;
    uint64_t optimiser_steps = 0;

    void store(std::span<float> values) const;
    void load(std::span<const float> values);
};

// Of this invocation.
class SeatFigures {
public:
    static constexpr size_t kCount = 4;

    static std::array<train::Figure, kCount> names(doudizhu::Seat seat);

    void add_step(std::span<const Frame> frames);

    // Loss, return, frames and speed. `loss` is not finite if the last step was another seat's.
    void write(double loss, uint64_t frames, double seconds, std::span<train::Figure> figures) const;

private:
    // As in DouZero, the return is that of the episodes that ended in the latest steps.
    static constexpr size_t kRememberedSteps = 100;

    struct Episodes {
        double count = 0;
        double returns = 0;
    };

    std::array<Episodes, kRememberedSteps> recent_{};
    uint64_t steps_ = 0;
    uint64_t frames_ = 0;
};

}  // namespace plyline::douzero
