// One decision of a finished game, and batches of them as they travel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "chess/position.h"
#include "stream/batch.h"

namespace plyline::tinychess {

enum class Outcome : uint8_t { mate, draw, adjudicated };

struct Experience {
    chess::Position position;  // A batch does not keep its clocks.
    chess::Move previous;      // The mover's own last move.
    chess::Move move;
    float log_probability = 0;  // Of the move, by the weights that chose it,
    float value = 0;            // and their value of the position.
    float target = 0;           // The return, for the mover.
    uint16_t plies_left = 0;    // 0 for the game's last move.
    Outcome outcome = Outcome::draw;
};

const stream::Encoding& batch_encoding();

void write_experience(std::span<const Experience> samples, std::span<std::byte> payload);

// Replaces `samples`. Throws Error for a position, a move or a number that cannot be.
void read_experience(const stream::Batch& batch, std::vector<Experience>& samples);

}  // namespace plyline::tinychess
