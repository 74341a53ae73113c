#include "leela/batch.h"

#include <algorithm>

namespace plyline::leela {

stream::Encoding batch_encoding(bool has_short_term) {
    using enum stream::ElementType;
    stream::Encoding encoding = {"leela/112-planes",
                                 {{"planes", u64, {kInputPlanes}},
                                  {"rule50", f32, {}},
                                  {"input_formats", u8, {}},
                                  {"known", u8, {}},
                                  {"move_counts", u8, {}},
                                  {"moves", u16, {kMostMoves}},
                                  {"probabilities", f32, {kMostMoves}},
                                  {"result", f32, {2}},
                                  {"best", f32, {2}},
                                  {"plies_left", f32, {}}}};
    if (has_short_term) {
        encoding.name += "+short-term";
        encoding.tensors.push_back({"short_term", f32, {2}});
    }
    return encoding;
}

template <typename Byte>
BatchTensors<Byte>::BatchTensors(std::span<Byte> payload, size_t samples, bool has_short_term) {
    static const stream::Encoding encoding = batch_encoding(true);
    const auto place = [&]<typename Item>(std::span<Item>& view, std::string_view name, size_t width) {
        Byte* start = payload.data() + stream::tensor_offset(encoding, samples, name);
        view = {reinterpret_cast<Item*>(start), samples * width};
    };
    place(planes, "planes", kInputPlanes);
    place(rule50, "rule50", 1);
    place(input_formats, "input_formats", 1);
    place(known, "known", 1);
    place(move_counts, "move_counts", 1);
    place(moves, "moves", kMostMoves);
    place(probabilities, "probabilities", kMostMoves);
    place(result, "result", 2);
    place(best, "best", 2);
    place(plies_left, "plies_left", 1);
    if (has_short_term) {
        place(short_term, "short_term", 2);
    }
}

template <typename Byte>
void BatchTensors<Byte>::expand_policy(size_t sample, std::span<float, kPolicySize> policy) const {
    std::ranges::fill(policy, (known[sample] & kKnowsLegalMoves) != 0 ? -1.0F : 0.0F);
    for (size_t slot = sample * kMostMoves; slot < (sample + 1) * kMostMoves; ++slot) {
        if (moves[slot] < kPolicySize) {
            policy[moves[slot]] = probabilities[slot];
        }
    }
}

template class BatchTensors<const std::byte>;
template class BatchTensors<std::byte>;

}  // namespace plyline::leela
