#include "train/run/run_state.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/text.h"
#include "stream/cursor.h"
#include "train/precision.h"

namespace plyline::train {
namespace {

constexpr std::string_view kSettingPrefix = "setting.";

std::string cursors_text(const std::vector<stream::Cursor>& cursors) {
    return fmt::to_string(fmt::join(map_to_vector(cursors, stream::format_cursor), " "));
}

std::vector<stream::Cursor> read_cursors(const Checkpoint& checkpoint) {
    std::vector<stream::Cursor> cursors;
    for (const std::string_view word : split_words(checkpoint.text("cursors"))) {
        const std::optional<stream::Cursor> cursor = stream::parse_cursor(word);
        if (!cursor) {
            throw Error("{}: {} is not a cursor", checkpoint.name(), quote(word));
        }
        cursors.push_back(*cursor);
    }
    return cursors;
}

std::string stage_key_prefix(size_t number) {
    return fmt::format("stage.{}.", number);
}

SettingsRecord record_under(std::string_view prefix, const Checkpoint& checkpoint) {
    SettingsRecord record;
    for (const auto& [key, value] : checkpoint.metadata()) {
        if (key.starts_with(prefix)) {
            record[key.substr(prefix.size())] = value;
        }
    }
    return record;
}

void write_stages(const RunState& state, Metadata& metadata) {
    const StageMark& stage = state.stage;
    metadata[kStageKey] = fmt::to_string(stage.number);
    metadata["stages"] = fmt::to_string(stage.count);
    metadata["stage_name"] = stage.name;
    metadata["stage_start_samples"] = fmt::to_string(stage.start.samples);
    metadata["stage_start_seconds"] = fmt::to_string(stage.start_seconds);
    for (size_t number = 1; number <= stage.number; ++number) {
        metadata[fmt::format("stage_start.{}", number)] =
            fmt::to_string(number > 1 ? state.stage_ends[number - 2] : 0);
        for (const auto& [name, value] : state.stage_keys[number - 1]) {
            metadata[stage_key_prefix(number) + name] = value;
        }
    }
}

void read_stages(const Checkpoint& checkpoint, RunState& state) {
    StageMark& stage = state.stage;
    stage = {.number = checkpoint.count(kStageKey),
             .count = checkpoint.count("stages"),
             .name = checkpoint.text("stage_name"),
             .start = {.samples = checkpoint.count("stage_start_samples")},
             .start_seconds = checkpoint.real("stage_start_seconds")};
    for (size_t number = 1; number <= stage.number; ++number) {
        stage.start.steps = checkpoint.count(fmt::format("stage_start.{}", number));
        if (number > 1) {
            state.stage_ends.push_back(stage.start.steps);
        }
        state.stage_keys.push_back(record_under(stage_key_prefix(number), checkpoint));
    }
}

// The source is a Checkpoint or a Weights.
template <typename Source>
void load_tensors(const Source& source, std::span<const TensorInfo> tensors, Learner& learner) {
    PageBuffer<float> room = room_for_largest(tensors);
    for (const TensorInfo& tensor : tensors) {
        const std::span<float> values = room.span().first(tensor.size());
        source.read(tensor, values);
        learner.write_tensor(tensor.name, values);
    }
}

template <typename Source>
void load_weights_alone(const Source& source, Learner& learner) {
    load_tensors(source, weights_among(learner.tensors()), learner);
    learner.restart_optimiser();
}

}  // namespace

CheckpointSource checkpoint_of(const RunState& state, const Learner& learner) {
    Metadata metadata = {
        {"net", state.settings.at("net")},
        {"step", fmt::to_string(state.done.steps)},
        {"samples", fmt::to_string(state.done.samples)},
        {"optimizer_steps", fmt::to_string(state.optimiser_steps)},
        {"batch_size", fmt::to_string(state.batch_size)},
        {"seconds", fmt::to_string(state.seconds)},
        {"cursors", cursors_text(state.cursors)},
    };
    for (const auto& [name, value] : state.settings) {
        metadata[std::string(kSettingPrefix) + name] = value;
    }
    if (state.stage.number > 0) {
        write_stages(state, metadata);
    }
    if (state.ranks > 1) {
        metadata["ranks"] = fmt::to_string(state.ranks);
    }
    if (state.rate_factor != 1) {
        metadata["lr_factor"] = fmt::to_string(state.rate_factor);
    }
    if (state.validation) {
        metadata["validation_set"] = state.validation->set;
        metadata["validation_loss"] = fmt::to_string(state.validation->loss);
    }
    if (state.best) {
        state.best->write_to(metadata);
    }
    if (state.passes) {
        metadata["passes"] = fmt::to_string(*state.passes);
    }
    if (state.validation_share) {
        metadata[kValidationShareKey] = fmt::to_string(*state.validation_share);
    }
    std::vector<TensorInfo> tensors = learner.tensors();
    if (state.average.count() > 0) {
        metadata[kAveragedKey] = fmt::to_string(state.average.count());
        std::ranges::copy(state.average.tensors(), std::back_inserter(tensors));
    }
    return {metadata, tensors, [&](const TensorInfo& tensor, std::span<float> values) {
                if (tensor.name.starts_with(kAveragePrefix)) {
                    state.average.read_tensor(tensor.name, values);
                } else {
                    learner.read_tensor(tensor.name, values);
                }
            }};
}

RunState read_run_state(const Checkpoint& checkpoint) {
    RunState state = {.done = {.steps = checkpoint.count("step"), .samples = checkpoint.count("samples")},
                      .optimiser_steps = checkpoint.count("optimizer_steps"),
                      .batch_size = checkpoint.count("batch_size"),
                      .seconds = checkpoint.real("seconds"),
                      .cursors = read_cursors(checkpoint)};
    state.settings = record_under(kSettingPrefix, checkpoint);
    if (checkpoint.metadata().contains(kStageKey)) {
        read_stages(checkpoint, state);
    }
    if (checkpoint.metadata().contains("ranks")) {
        state.ranks = checkpoint.count("ranks");
    }
    if (checkpoint.metadata().contains("lr_factor")) {
        state.rate_factor = checkpoint.real("lr_factor");
    }
    if (checkpoint.metadata().contains("validation_loss")) {
        state.validation = {checkpoint.text("validation_set"), checkpoint.real("validation_loss")};
    }
    if (checkpoint.metadata().contains("passes")) {
        state.passes = checkpoint.real("passes");
    }
    if (checkpoint.metadata().contains(kValidationShareKey)) {
        state.validation_share = checkpoint.real(kValidationShareKey);
    }
    return state;
}

void load_all_tensors(const Checkpoint& checkpoint, Learner& learner) {
    std::vector<TensorInfo> tensors = learner.tensors();
    std::erase_if(tensors, [&](const TensorInfo& tensor) {
        return tensor.name.starts_with(kLossScaleName) &&
               std::ranges::count(checkpoint.tensors(), tensor) == 0;
    });
    load_tensors(checkpoint, tensors, learner);
}

void load_weights(const Checkpoint& checkpoint, Learner& learner) {
    load_weights_alone(checkpoint, learner);
}

void load_weights(const Weights& weights, Learner& learner) {
    load_weights_alone(weights, learner);
}

void check_net(const FoundWeights& found, const LearnerRequest& request) {
    if (found.weights.net != request.net) {
        throw Error("{}: holds the net {}, not {}", found.file, found.weights.net, request.net);
    }
}

void start_weights(const std::optional<FoundWeights>& found, const LearnerRequest& request,
                   Learner& learner) {
    if (!found) {
        learner.initialise(request.seed);
        learner.restart_optimiser();
        return;
    }
    check_net(*found, request);
    load_weights(found->weights, learner);
}

}  // namespace plyline::train
