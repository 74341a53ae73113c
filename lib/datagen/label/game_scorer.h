// Asks a teacher for the scores of games' positions: one by one, in batches, or by a search.
#pragma once

#include <memory>
#include <span>

#include "datagen/label/labelling.h"
#include "datagen/label/score_mix.h"
#include "datagen/teacher.h"

namespace plyline::datagen {

struct ScoreSettings {
    ScoreMix mix;
    bool scores_unscored = false;  // Those marked with data::kNoScore.
};

// For one thread.
class GameScorer {
public:
    // The teachers must outlive this. Without limits they need static values or batches.
    GameScorer(Teachers& teachers, const ScoreSettings& settings);

    // The entries must stay where they are until finish(). Throws match::EngineFault if an engine fails
    // twice.
    void score(std::span<data::Entry> game);

    // Scores what is waiting for a batch. Returns the counts since the last call.
    LabelCounts finish();

private:
    bool is_wanted(const data::Entry& entry);
    void store(data::Entry& entry, int16_t taught);
    template <typename Ask>
    void ask_with_history(std::span<data::Entry> game, const Ask& ask);
    int16_t searched_score(const chess::Game& history, bool is_chess960);
    void score_batch();

    Teachers& teachers_;
    ScoreSettings settings_;
    std::unique_ptr<Teacher> teacher_;
    std::unique_ptr<search::BatchEvaluator> batches_;  // One of these two is null.
    std::vector<chess::Game> waiting_games_;
    std::vector<data::Entry*> waiting_entries_;
    bool has_started_game_ = false;
    LabelCounts counts_;
};

}  // namespace plyline::datagen
