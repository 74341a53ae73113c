// Plays one game, or searches the positions of one, and gives the positions that are to be kept.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "chess/pgn_game.h"
#include "core/random.h"
#include "datagen/entry_encoder.h"
#include "datagen/gen/generator.h"

namespace plyline::datagen {

struct MadeGame {
    GameEntries entries;
    std::vector<std::byte> records;  // Spooled, if the settings have a writer of records.
    // Why it has none, if that is for one of these reasons.
    bool is_unplayable = false;
    std::string fault;
};

// As an entry of this position has them.
uint16_t stored_ply(const chess::Position& position);
int8_t stored_result(chess::PgnResult result, const chess::Position& position);

// For one thread.
class GameMaker {
public:
    explicit GameMaker(Generator& generator);
    GameMaker(const GameMaker&) = delete;
    GameMaker& operator=(const GameMaker&) = delete;

    MadeGame play(uint64_t game);
    MadeGame search_roots(uint64_t game, const GameEntries& roots);

private:
    void begin(uint64_t game);
    bool is_playable(const match::Opening& opening);
    void add_tree_position(const chess::Position& position, int16_t score);

    Generator& generator_;
    const GenerationSettings& settings_;
    std::unique_ptr<Teacher> teacher_;

    // Of the game in the making.
    GameEntries tree_;
    uint64_t key_ = 0;
    // Its positions, each mixed with that key, so that those of earlier games never match.
    std::vector<uint64_t> seen_;
};

}  // namespace plyline::datagen
