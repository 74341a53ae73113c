#include "datagen/label/input_game.h"

#include <array>
#include <bit>

#include <fmt/format.h>

#include "core/random.h"

namespace plyline::datagen {

uint64_t InputGame::key() const {
    uint64_t key = 0;
    for (const data::Entry& entry : entries) {
        const auto labels = std::bit_cast<uint64_t>(
            std::array{entry.move.bits(), static_cast<uint16_t>(entry.score), entry.ply,
                       static_cast<uint16_t>(4 * entry.result + static_cast<int>(entry.labels))});
        key = random_key(key ^ entry.position.key(), labels + entry.position.halfmove_clock());
    }
    return key;
}

std::optional<InputGame> NumberedGames::next() {
    InputGame game;
    if (!inputs_.next(game)) {
        return std::nullopt;
    }
    game.number = ++count_;
    return game;
}

void NumberedGames::add_notes(std::vector<std::string>& warnings) {
    for (const data::InputGames::Input& input : inputs_.finish()) {
        for (const std::string& note : input.notes) {
            warnings.push_back(fmt::format("{}: {}", input.tally.name, note));
        }
    }
}

}  // namespace plyline::datagen
