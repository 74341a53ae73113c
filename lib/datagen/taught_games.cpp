#include "datagen/taught_games.h"

#include "chess/move_generation.h"
#include "datagen/game_history.h"

namespace plyline::datagen {

std::vector<TaughtGame> teach_games(Teachers& teachers, std::vector<GameEntries> games,
                                    uint64_t first_number) {
    std::vector<TaughtGame> taught(games.size());
    std::vector<chess::Game> waiting;
    std::vector<TaughtGame*> owners;
    const auto judge_waiting = [&] {
        std::vector<Verdict> verdicts = teachers.judge(waiting);
        for (size_t index = 0; index < verdicts.size(); ++index) {
            owners[index]->verdicts.push_back(std::move(verdicts[index]));
        }
        waiting.clear();
        owners.clear();
    };
    for (size_t number = 0; number < games.size(); ++number) {
        TaughtGame& game = taught[number];
        game.number = first_number + number;
        game.entries = std::move(games[number]);
        std::erase_if(game.entries, [](const data::Entry& entry) { return !has_legal_move(entry.position); });
        if (!game.entries.empty()) {
            game.opening = chess::Game(game.entries.front().position);
        }
        chess::Game history = game.opening;
        for (size_t index = 0; index < game.entries.size(); ++index) {
            follow_game(game.entries, index, history);
            waiting.push_back(history);
            owners.push_back(&game);
            if (waiting.size() == teachers.settings().policy->batch_size()) {
                judge_waiting();
            }
        }
    }
    if (!waiting.empty()) {
        judge_waiting();
    }
    return taught;
}

}  // namespace plyline::datagen
