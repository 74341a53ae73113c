// The 1858 moves of a Leela policy, and where the heads keep each one's logit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "leela/transform.h"

namespace plyline::leela {

inline constexpr size_t kPolicySize = 1858;
inline constexpr size_t kPolicyHeadPlanes = 80;

// `move` is in true board squares. `transform` is that of the position's planes.
uint16_t policy_index(chess::Move move, chess::Color mover, Transform transform = {});

// The legal move that has this index, if any does.
std::optional<chess::Move> move_of_index(const chess::Position& position, size_t index,
                                         Transform transform = {});

// By policy index: 64 * plane + square in the head's [80, 8, 8] output.
const std::array<uint16_t, kPolicySize>& policy_head_offsets();

// By policy index, in the attention policy's output: 64 * from + to, or for a promotion to a queen, rook or
// bishop (0, 1, 2), 4096 + 24 * the pawn's file + 3 * the new piece's file + that piece.
const std::array<uint16_t, kPolicySize>& attention_policy_offsets();

}  // namespace plyline::leela
