#include "leela/data/convert/played_record.h"

#include <algorithm>
#include <limits>

#include "chess/move_generation.h"
#include "core/bytes.h"
#include "leela/batch.h"

namespace plyline::leela {
namespace {

using chess::PgnResult;

// With no search behind the game, every value is its result. `result` is for the mover.
RecordTail played_tail(const InputPlanes& planes, uint16_t played, float result, size_t plies_left) {
    const PlaneScalars& scalars = planes.scalars;
    RecordTail tail = {.castling = scalars.castling,
                       .mover_or_en_passant = static_cast<uint8_t>(scalars.is_black_to_move),
                       .rule50 = static_cast<uint8_t>(std::min<int>(scalars.rule50, UINT8_MAX)),
                       .visits = 1,
                       .played_index = played,
                       .best_index = played};
    if (is_canonical(scalars.format)) {
        tail.mover_or_en_passant = scalars.en_passant_mask;
        tail.flags = static_cast<uint8_t>(planes.transform.steps |
                                          (scalars.is_black_to_move ? RecordTail::kBlackToMove : 0));
    }
    tail.result_q = tail.root_q = tail.best_q = tail.played_q = result;
    tail.result_d = tail.root_d = tail.best_d = tail.played_d = result == 0 ? 1 : 0;
    tail.plies_left = tail.root_m = tail.best_m = tail.played_m =
        played == kPolicySize ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(plies_left);
    tail.orig_q = tail.orig_d = tail.orig_m = std::numeric_limits<float>::quiet_NaN();
    return tail;
}

}  // namespace

void write_record_planes(std::span<const uint64_t, kHistoryPlanes> planes, InputFormat format,
                         std::byte* record) {
    std::array<uint64_t, kHistoryPlanes> stored_planes;
    std::ranges::transform(planes, stored_planes.begin(), reverse_files);
    store_little(record, kWrittenLayout.version);
    store_little(record + sizeof(uint32_t), static_cast<uint32_t>(format));
    store_little(record + kWrittenLayout.planes_offset(), stored_planes);
}

bool write_played_record(const History& history, chess::Move move, InputFormat format, PgnResult result,
                         size_t plies_left, std::byte* record) {
    const chess::Color mover = history.position().side_to_move();
    const InputPlanes planes = history.planes(format, HistoryFill::no);
    const chess::MoveList legal = legal_moves(history.position());
    const uint16_t played =
        move.is_none() ? uint16_t{kPolicySize} : policy_index(move, mover, planes.transform);
    const auto set_share = [&](size_t index, float share) {
        store_little(record + kWrittenLayout.policy_offset() + index * sizeof(float), share);
    };
    for (size_t index = 0; index < kPolicySize; ++index) {
        set_share(index, -1);
    }
    for (const chess::Move other : legal) {
        set_share(policy_index(other, mover, planes.transform), 0);
    }
    if (!move.is_none()) {
        set_share(played, 1);
    }

    float for_mover = 0;
    if (result == PgnResult::white_won || result == PgnResult::black_won) {
        for_mover = (result == PgnResult::white_won) == (mover == chess::Color::white) ? 1 : -1;
    }
    write_record_planes(std::span(planes.bits).first<kHistoryPlanes>(), format, record);
    store_little(record + kWrittenLayout.tail_offset(), played_tail(planes, played, for_mover, plies_left));
    return legal.size() <= kMostMoves;
}

}  // namespace plyline::leela
