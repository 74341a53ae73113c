#include "datagen/gen/game_maker.h"

#include <cstdlib>
#include <utility>

#include "chess/move_generation.h"
#include "core/error.h"
#include "match/referee.h"

namespace plyline::datagen {
namespace {

constexpr size_t kSeenPositions = 1 << 14;

// The opening's own positions have no scores, and are left out.
GameEntries entries_of(const match::PlayedGame& played, const match::Opening& opening,
                       const Teachers& teachers) {
    GameEntries entries;
    entries.reserve(played.thoughts.size());
    chess::Position position = opening.game.position();
    for (const chess::Move move : std::span(played.game.moves()).last(played.thoughts.size())) {
        entries.push_back({position, move, teachers.stored(played.thoughts[entries.size()]),
                           stored_ply(position), stored_result(played.result, position)});
        position.play(move);
    }
    return entries;
}

}  // namespace

uint16_t stored_ply(const chess::Position& position) {
    return static_cast<uint16_t>(std::min<int>(position.ply(), UINT16_MAX));
}

int8_t stored_result(chess::PgnResult result, const chess::Position& position) {
    if (result == chess::PgnResult::drawn) {
        return 0;
    }
    return result == match::result_with(position.side_to_move(), 1) ? 1 : -1;
}

GameMaker::GameMaker(Generator& generator) : generator_(generator), settings_(generator.settings()) {
    TreeListener listener;
    if (settings_.tree) {
        const double limit = settings_.tree->most_centipawns * generator.teachers().pawn_score() / 100;
        listener = {settings_.tree->score, [this, limit](const chess::Position& position, int16_t score) {
                        if (limit == 0 || std::abs(score) <= limit) {
                            add_tree_position(position, score);
                        }
                    }};
        seen_.resize(kSeenPositions);
    }
    teacher_ = generator.teachers().make(listener);
}

void GameMaker::begin(uint64_t game) {
    key_ = random_key(settings_.seed, settings_.shard.item(game));
    tree_.clear();
}

// A static value comes out the same each time, whereas a deeper search has something new to say.
void GameMaker::add_tree_position(const chess::Position& position, int16_t score) {
    const uint64_t key = scramble(position.key() ^ key_ ^ static_cast<uint16_t>(score));
    if (std::exchange(seen_[key % kSeenPositions], key) != key &&
        Random(key).uniform() < settings_.tree->share) {
        tree_.push_back({position, {}, score, stored_ply(position), 0, data::LabelSet::score_only});
    }
}

bool GameMaker::is_playable(const match::Opening& opening) {
    const OpeningCheck& check = settings_.check;
    if (opening.game.ending() != chess::Ending::none) {
        return false;
    }
    if (check.most_centipawns == 0) {
        return true;
    }
    teacher_->start_game(opening.is_chess960);
    const match::Turn turn =
        check.depth ? teacher_->think_to_depth(opening.game, *check.depth) : teacher_->think(opening.game);
    const std::optional<match::Score>& score = turn.thought.summary.score();
    return !score || std::abs(score->centipawns()) <= check.most_centipawns;
}

MadeGame GameMaker::play(uint64_t game) {
    begin(game);
    const match::Opening opening = generator_.opening(game);
    try {
        if (!is_playable(opening)) {
            return {.is_unplayable = true};
        }
    } catch (const match::EngineFault& fault) {
        return {.fault = fault.what()};
    }
    const match::PlayedGame played = play_game(opening, *teacher_, *teacher_, settings_.adjudication);
    if (played.fault) {
        return {.fault = played.fault_detail};
    }
    if (settings_.tree) {
        return {.entries = tree_};
    }
    GameEntries entries = entries_of(played, opening, generator_.teachers());
    if (std::ranges::all_of(entries,
                            [](const data::Entry& entry) { return entry.score == data::kNoScore; })) {
        return {.fault = "it reported no score"};
    }
    return {std::move(entries)};
}

MadeGame GameMaker::search_roots(uint64_t game, const GameEntries& roots) {
    begin(game);
    teacher_->start_game(false);
    for (const data::Entry& root : roots) {
        if (has_legal_move(root.position)) {
            teacher_->think(chess::Game(root.position));
        }
    }
    return {tree_};
}

}  // namespace plyline::datagen
