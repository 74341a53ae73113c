// What a Leela net makes of a position: its legal moves' chances, its result and its length.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "leela/engine/inference.h"
#include "search/chess_net.h"

namespace plyline::leela {

struct MoveChance {
    chess::Move move;
    uint16_t index = 0;  // In the policy.
    float logit = 0;
    double chance = 0;  // A softmax over the legal moves.
};

struct Reading {
    std::vector<MoveChance> moves;  // The likeliest first.
    std::array<float, 3> wdl = {};
    float value = 0;
    std::optional<float> plies_left;
};

// These throw Error if the net's arithmetic overflows. `transform` is that of the position's planes.
Reading reading_of(const Evaluation& evaluation, const Shape& shape, const chess::Position& position,
                   Transform transform);
std::vector<Reading> read_positions(Inference& inference, const Shape& shape,
                                    std::span<const search::Question> questions,
                                    const search::NetOptions& options);
std::vector<Reading> read_positions(const FloatNet& net, std::span<const search::Question> questions);

search::Answer answer_of(const Reading& reading, const search::Question& question);

}  // namespace plyline::leela
