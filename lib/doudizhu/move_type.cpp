#include "doudizhu/move_type.h"

#include <array>
#include <bit>

namespace plyline::doudizhu {
namespace {

int highest_rank(uint64_t ranks) {
    return (63 - std::countl_zero(ranks)) / 4;
}

bool has_run(uint64_t ranks, int length) {
    uint64_t starts = ranks & Cards::run(0, kAce + 1, 1).ranks_with(1);
    for (int step = 1; step < length; ++step) {
        starts &= starts >> 4;
    }
    return starts != 0;
}

MoveType classify_with_quad(int size, int key) {
    switch (size) {
        case 4:
            return {MoveKind::bomb, 1, key};
        case 6:
            return {MoveKind::quad_solo, 1, key};
        case 8:
            return {MoveKind::quad_pair, 1, key};
        default:
            return {MoveKind::unclassified};
    }
}

MoveType classify_with_trios(int size, uint64_t trios) {
    const int count = std::popcount(trios);
    const int key = highest_rank(trios);
    if (count == 1) {
        constexpr std::array kByKickers = {MoveKind::trio, MoveKind::trio_solo, MoveKind::trio_pair};
        return {kByKickers.at(size - 3), 1, key};
    }
    if (has_run(trios, count) && size % count == 0) {
        constexpr std::array kByKickers = {MoveKind::trio_chain, MoveKind::plane_solo, MoveKind::plane_pair};
        return {kByKickers.at(size / count - 3), count, key};
    }
    if (count == 4 && size == 12) {
        return {MoveKind::plane_solo, 3, key};
    }
    return {MoveKind::unclassified};
}

}  // namespace

MoveType classify(Cards move) {
    const int size = move.size();
    if (size == 0) {
        return {MoveKind::pass};
    }
    if (move == Cards::rocket()) {
        return {MoveKind::rocket, 1, kBigJoker};
    }
    if (const uint64_t quads = move.ranks_with(4); quads != 0) {
        return classify_with_quad(size, highest_rank(quads));
    }
    if (const uint64_t trios = move.ranks_with(3); trios != 0) {
        return classify_with_trios(size, trios);
    }
    const int key = highest_rank(move.ranks_with(1));
    if (move.ranks_with(2) != 0) {
        return {size == 2 ? MoveKind::pair : MoveKind::pair_chain, size / 2, key};
    }
    return {size == 1 ? MoveKind::solo : MoveKind::chain, size, key};
}

std::string_view name_of(MoveKind kind) {
    constexpr std::array kNames = {"pass",       "solo",       "pair",       "trio",
                                   "trio_solo",  "trio_pair",  "chain",      "pair_chain",
                                   "trio_chain", "plane_solo", "plane_pair", "quad_solo",
                                   "quad_pair",  "bomb",       "rocket",     "unclassified"};
    return kNames.at(static_cast<size_t>(kind));
}

bool is_explosive(Cards move) {
    return move == Cards::rocket() || (move.size() == 4 && move.ranks_with(4) != 0);
}

}  // namespace plyline::doudizhu
