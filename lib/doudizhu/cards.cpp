#include "doudizhu/cards.h"

#include "core/error.h"
#include "core/text.h"

namespace plyline::doudizhu {

Cards Cards::parse(std::string_view text) {
    Cards cards;
    if (text == "-") {
        return cards;
    }
    for (const char letter : text) {
        const size_t rank = kRankLetters.find(letter);
        cards += rank == std::string_view::npos ? Cards() : of(static_cast<int>(rank), 1);
        if (rank == std::string_view::npos || !deck().contains(cards)) {
            throw Error("{} is not a set of cards from one deck", quote(text));
        }
    }
    return cards;
}

std::string Cards::text() const {
    std::string letters;
    for (int rank = 0; rank < kRanks; ++rank) {
        letters.append(count(rank), kRankLetters[rank]);
    }
    return empty() ? "-" : letters;
}

}  // namespace plyline::doudizhu
