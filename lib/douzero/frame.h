// One decision of one seat with the reward that its game ended in, and batches of those.
#pragma once

#include <span>

#include "doudizhu/game.h"
#include "stream/batch.h"

namespace plyline::douzero {

// It travels as it lies in memory. The learner makes the net's inputs from it.
struct Frame {
    doudizhu::View view;
    doudizhu::Cards move;
    float target = 0;
    uint32_t ends_episode = 0;  // 1 for the seat's last decision of a game.
};

stream::Encoding frame_encoding();

stream::Batch batch_of(std::span<const Frame> frames);

// Throws Error for a frame that the net has no inputs for.
std::span<const Frame> checked_frames(const stream::Batch& batch);

}  // namespace plyline::douzero
