#include "datagen/label/game_scorer.h"

#include <algorithm>
#include <utility>

#include "chess/move_generation.h"
#include "core/signals.h"
#include "data/evaluation.h"
#include "datagen/game_history.h"

namespace plyline::datagen {
namespace {

// Enough for all the threads or a GPU, and few enough that a signal is soon seen.
size_t positions_in_batch(const search::NetOptions& options) {
    constexpr size_t kPositionsOfAThread = 64;
    constexpr size_t kPositionsOfAGpu = 1024;
    return options.device == "cpu" ? kPositionsOfAThread * options.threads : kPositionsOfAGpu;
}

}  // namespace

GameScorer::GameScorer(Teachers& teachers, const ScoreSettings& settings)
    : teachers_(teachers), settings_(settings) {
    if (teachers.settings().has_limit() || teachers.has_static_values()) {
        teacher_ = teachers.make();
    } else {
        batches_ = teachers.settings().net->make_batch_evaluator(teachers.settings().net_options);
    }
}

bool GameScorer::is_wanted(const data::Entry& entry) {
    const bool is_left = entry.score == data::kNoScore && !settings_.scores_unscored;
    counts_.left_unscored += is_left ? 1 : 0;
    return !is_left;
}

void GameScorer::store(data::Entry& entry, int16_t taught) {
    const bool had_score = entry.labels != data::LabelSet::result_only && entry.score != data::kNoScore;
    entry.score = had_score ? settings_.mix.blended(entry.score, taught) : taught;
    if (entry.labels == data::LabelSet::result_only) {
        entry.labels = data::LabelSet::both;
    }
    ++(taught == data::kNoScore ? counts_.unanswered : counts_.scored);
}

template <typename Ask>
void GameScorer::ask_with_history(std::span<data::Entry> game, const Ask& ask) {
    chess::Game history(game.front().position);
    for (size_t index = 0; index < game.size(); ++index) {
        follow_game(game, index, history);
        if (is_wanted(game[index])) {
            ask(game[index], history);
        }
    }
}

void GameScorer::score(std::span<data::Entry> game) {
    if (batches_) {
        ask_with_history(game, [&](data::Entry& entry, const chess::Game& history) {
            waiting_games_.push_back(history);
            waiting_entries_.push_back(&entry);
            if (waiting_games_.size() == positions_in_batch(teachers_.settings().net_options)) {
                score_batch();
            }
        });
    } else if (teachers_.settings().has_limit()) {
        has_started_game_ = false;
        const bool is_chess960 =
            std::ranges::any_of(game, &chess::Position::needs_chess960, &data::Entry::position);
        ask_with_history(game, [&](data::Entry& entry, const chess::Game& history) {
            store(entry, searched_score(history, is_chess960));
        });
    } else {
        for (data::Entry& entry : game) {
            if (is_wanted(entry)) {
                store(entry, teacher_->static_score(entry.position));
            }
        }
    }
}

int16_t GameScorer::searched_score(const chess::Game& history, bool is_chess960) {
    if (!has_legal_move(history.position())) {
        return data::Evaluation{.is_mate = history.position().in_check()}.stored(teachers_.pawn_score());
    }
    const auto search = [&] {
        if (!std::exchange(has_started_game_, true)) {
            teacher_->start_game(is_chess960);
        }
        return teachers_.stored(teacher_->think(history).thought);
    };
    try {
        return search();
    } catch (const match::EngineFault&) {
        has_started_game_ = false;
        return search();
    }
}

void GameScorer::score_batch() {
    throw_if_stopped();
    const std::vector<int> centipawns = batches_->centipawns(waiting_games_);
    for (size_t index = 0; index < centipawns.size(); ++index) {
        store(*waiting_entries_[index], data::Evaluation{centipawns[index]}.stored(teachers_.pawn_score()));
    }
    waiting_games_.clear();
    waiting_entries_.clear();
}

LabelCounts GameScorer::finish() {
    if (!waiting_games_.empty()) {
        score_batch();
    }
    return std::exchange(counts_, {});
}

}  // namespace plyline::datagen
