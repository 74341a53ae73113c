#include "leela/data/short_term.h"

#include <algorithm>

#include "leela/data/packed_record.h"

namespace plyline::leela {

std::vector<ShortTerm> short_term_values(std::span<const TailPlace> game) {
    constexpr float kLaterShare = 5.0F / 6;  // lczero-training's.
    std::vector<ShortTerm> values(game.size());
    for (size_t ply = game.size(); ply-- > 0;) {
        const auto& [bytes, layout] = game[ply];
        const RecordTail tail = RecordTail::load(bytes, layout);
        const bool has_search = layout.version >= 4 && is_outcome(tail.root_q, tail.root_d);
        ShortTerm value =
            has_search ? ShortTerm{tail.root_q, tail.root_d} : ShortTerm{tail.result_q, tail.result_d};
        if (ply + 1 < game.size()) {
            value.q = (1 - kLaterShare) * value.q - kLaterShare * values[ply + 1].q;
            value.d = std::max((1 - kLaterShare) * value.d + kLaterShare * values[ply + 1].d, 0.0F);
        }
        if (layout.version >= 7) {
            const ShortTerm stored = {tail.short_term_q, load_little<float>(bytes + sizeof tail)};
            value = is_outcome(stored.q, stored.d) ? stored : value;
        }
        values[ply] = value;
    }
    return values;
}

}  // namespace plyline::leela
