#include "leela/data/convert/played_moves.h"

#include <unordered_set>

#include "chess/move_generation.h"
#include "core/error.h"
#include "leela/data/convert/entries.h"

namespace plyline::leela {
namespace {

// Plays the one move, if any, that it takes to reach `goal`. False if there is no such move.
bool advance_to(const chess::Position& goal, chess::Game& game) {
    if (game.position().side_to_move() == goal.side_to_move()) {
        return game.position().board() == goal.board();
    }
    for (const chess::Move move : legal_moves(game.position())) {
        if (game.position().after(move).board() == goal.board()) {
            game.play(move);
            return true;
        }
    }
    return false;
}

PlayedGame replay_records(const PackedGame& stored, const StoredGames& source) {
    PlayedGame played;
    chess::Game game;
    for (const PackedRecord record : stored.records) {
        const std::optional<chess::Position> position = position_of(record);
        if (!position) {
            throw Error("{}: a record's planes are not a legal position", source.where());
        }
        if (!advance_to(*position, game) || game.position().castling_rooks() != position->castling_rooks()) {
            game = chess::Game(*position);
        }
        if (const std::optional<chess::Move> move = move_of(record, game.position())) {
            played.push_back({game, *move});
            game.play(*move);
        }
    }
    return played;
}

}  // namespace

std::vector<PlayedGame> read_held_out_moves(const std::string& path, double validation_share,
                                            size_t enough_moves) {
    Log silent;
    StoredGames source({path}, false, silent);
    std::vector<PlayedGame> games;
    std::unordered_set<uint64_t> keys;
    size_t moves = 0;
    while (const PackedGame* stored = moves < enough_moves ? source.next() : nullptr) {
        if (is_held_out(stored->key, validation_share) && keys.insert(stored->key).second) {
            games.push_back(replay_records(*stored, source));
            moves += games.back().size();
        }
    }
    std::erase_if(games, [](const PlayedGame& game) { return game.empty(); });
    return games;
}

}  // namespace plyline::leela
