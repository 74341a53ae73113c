// One invocation of the trainer: lock the run, start or resume it, train, save.
#pragma once

#include <functional>
#include <memory>

#include "core/log.h"
#include "parallel/group.h"
#include "stream/batch_source.h"
#include "stream/encoder.h"
#include "train/learner.h"
#include "train/loop/play_source.h"
#include "train/loop/stage_order.h"
#include "train/loop/train_settings.h"
#include "train/net_formats.h"
#include "train/run/run_state.h"
#include "train/run/summary.h"

namespace plyline::train {

// What a net's family and the transport supply. Each is called only if there is work to do.
struct TrainerParts {
    // The settings of a new run, once it knows its data. Later learners are made by those.
    std::function<TrainSettings(const DataScale&)> fit_settings;
    std::function<std::unique_ptr<Learner>(const LearnerRequest&)> make_learner;
    std::function<FoundWeights()> find_initial_weights;
    std::function<stream::ValidationSource(const SettingsRecord& filters)> load_validation_set;
    std::function<std::unique_ptr<stream::BatchSource>(stream::SourceRequest)> open_source;
    // If set, it is used instead. The arguments outlive the result.
    std::function<std::unique_ptr<PlaySource>(const Learner&, const RunState&)> open_self_play;
    std::vector<RecipeStage> stages;  // All of the recipe's, if it has any.
};

stream::SourceRequest source_request(const TrainSettings& settings, std::vector<stream::Cursor> resume);

// Work is saved when it returns, also after a stop signal. With a group, the caller is its rank 0.
Summary train_run(const TrainSettings& settings, const TrainerParts& parts, Log& log,
                  parallel::Group* group = nullptr);

}  // namespace plyline::train
