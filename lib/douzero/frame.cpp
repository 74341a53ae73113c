#include "douzero/frame.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "douzero/observation.h"

namespace plyline::douzero {
namespace {

constexpr size_t kFrameWords = 22;
static_assert(sizeof(Frame) == kFrameWords * sizeof(uint64_t) && std::is_trivially_copyable_v<Frame>);

bool is_from_one_deck(const doudizhu::View& view) {
    doudizhu::Cards left = doudizhu::Cards::deck();
    if (!std::ranges::all_of(view.recent, [&](doudizhu::Cards move) { return left.contains(move); })) {
        return false;
    }
    for (const doudizhu::Cards part : {view.hand, view.played[0], view.played[1], view.played[2]}) {
        if (!left.contains(part)) {
            return false;
        }
        left -= part;
    }
    return true;
}

bool is_possible(const Frame& frame) {
    const doudizhu::View& view = frame.view;
    return view.seat < doudizhu::kSeats && view.bombs < kBombInputs && is_from_one_deck(view) &&
           std::min({view.cards_left(0), view.cards_left(1), view.cards_left(2)}) > 0 &&
           view.hand.contains(frame.move) && std::isfinite(frame.target);
}

}  // namespace

stream::Encoding frame_encoding() {
    return {"douzero/1", {{"frames", stream::ElementType::u64, {kFrameWords}}}};
}

stream::Batch batch_of(std::span<const Frame> frames) {
    return {.samples = frames.size(), .payload = std::as_bytes(frames)};
}

std::span<const Frame> checked_frames(const stream::Batch& batch) {
    if (batch.payload.size() / sizeof(Frame) < batch.samples) {
        throw Error("{} bytes cannot hold {} frames", batch.payload.size(), batch.samples);
    }
    const std::span frames(reinterpret_cast<const Frame*>(batch.payload.data()), batch.samples);
    if (const auto wrong = std::ranges::find_if_not(frames, is_possible); wrong != frames.end()) {
        throw Error("frame {} is from no game of DouDizhu", wrong - frames.begin() + 1);
    }
    return frames;
}

}  // namespace plyline::douzero
