// Measures a learner's loss on samples that stay the same through a run.
#pragma once

#include <optional>
#include <string>

#include "core/log.h"
#include "stream/encoder.h"
#include "train/learner.h"
#include "train/loop/train_settings.h"
#include "train/loop/validation_samples.h"
#include "train/run/run_state.h"

namespace plyline::train {

// The samples that --validate names: the start of a saved stream, or a draw from a data file by `encoder`,
// which is null for a family that reads no files, under the training stream's `filters`.
stream::ValidationSource load_validation_set(const TrainSettings& settings, const stream::Encoder* encoder,
                                             const SettingsRecord& filters, Log& log);

class Validator {
public:
    // Keeps the different ones among the source's first `samples`. `name` is for messages. `validation_share`
    // is what the training must hold out for them to be unseen, and 0 if they come from elsewhere.
    Validator(stream::ValidationSource source, size_t samples, std::string name,
              const TrainSettings& settings, double validation_share = 0);

    double validation_share() const { return validation_share_; }
    const std::string& identity() const { return samples_.identity(); }
    size_t samples() const { return samples_.size(); }

    // How many different samples of a batch are among its own.
    size_t count_shared(const stream::Batch& batch) const { return samples_.count_shared(batch); }

    // Nothing if a stop signal cuts it short. Throws NotFinite.
    std::optional<Validation> measure(Learner& learner) const;

private:
    ValidationSamples samples_;
    double validation_share_;
};

}  // namespace plyline::train
