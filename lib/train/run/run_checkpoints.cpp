#include "train/run/run_checkpoints.h"

#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/numbers.h"

namespace plyline::train {
namespace {

constexpr std::string_view kCheckpointStem = "step-";
constexpr std::string_view kCheckpointExtension = ".safetensors";

std::string checkpoint_name(uint64_t step) {
    return fmt::format("{}{:09}{}", kCheckpointStem, step, kCheckpointExtension);
}

std::optional<uint64_t> step_in_name(std::string_view name) {
    if (!name.starts_with(kCheckpointStem) || !name.ends_with(kCheckpointExtension)) {
        return std::nullopt;
    }
    const size_t digits = name.size() - kCheckpointStem.size() - kCheckpointExtension.size();
    const std::optional<uint64_t> step = parse_count(name.substr(kCheckpointStem.size(), digits));
    return step && checkpoint_name(*step) == name ? step : std::nullopt;
}

std::vector<uint64_t> steps_in_folder(const std::string& folder) {
    std::error_code failure;
    const std::filesystem::directory_iterator entries(folder, failure);
    if (failure && failure != std::errc::no_such_file_or_directory && failure != std::errc::not_a_directory) {
        throw_system_error(folder, "cannot list", failure.value());
    }
    std::vector<uint64_t> steps;
    for (const std::filesystem::directory_entry& entry : entries) {
        if (const std::optional<uint64_t> step = step_in_name(entry.path().filename().native())) {
            steps.push_back(*step);
        }
    }
    std::ranges::sort(steps, std::greater());
    return steps;
}

// Nothing if the trainer has pruned it since the folder was listed.
std::optional<Checkpoint> open_unless_pruned(const std::string& path) {
    try {
        return Checkpoint(path);
    } catch (const Error&) {
        std::error_code ignored;
        if (std::filesystem::symlink_status(path, ignored).type() == std::filesystem::file_type::not_found) {
            return std::nullopt;
        }
        throw;
    }
}

// Those of one stage, up to a step, that have a loss on the validation set that was used last. They come best
// first, by their headers.
std::vector<BestWeights> rank_checkpoints(const std::string& run, uint64_t last_step) {
    std::vector<BestWeights> ranking;
    uint64_t last_stage = 0;
    for (const uint64_t step : checkpoint_steps(run)) {
        try {
            const std::optional<Checkpoint> checkpoint = open_unless_pruned(checkpoint_path(run, step));
            if (step > last_step || !checkpoint) {
                continue;
            }
            const uint64_t stage =
                checkpoint->metadata().contains(kStageKey) ? checkpoint->count(kStageKey) : 1;
            last_stage = std::max(last_stage, stage);
            if (stage < last_stage || !checkpoint->metadata().contains("validation_loss")) {
                continue;
            }
            const std::string& set = checkpoint->text("validation_set");
            const double loss = checkpoint->real("validation_loss");
            if (ranking.empty() || set == ranking.front().set) {
                ranking.push_back({step, set, loss, ranking.empty() ? loss : ranking.front().loss});
            }
        } catch (const DamagedCheckpoint&) {
            continue;  // Its loss is unknown, and it could not be used anyway.
        }
    }
    std::ranges::sort(ranking, {}, [](const BestWeights& best) { return std::pair(best.loss, best.step); });
    return ranking;
}

// The steps that answer a choice, in order of preference.
std::vector<uint64_t> candidate_steps(const std::string& run, const CheckpointChoice& choice,
                                      const std::optional<BestWeights>& best) {
    std::vector<uint64_t> steps = checkpoint_steps(run);
    if (steps.empty()) {
        throw Error("{}: there is no checkpoint in {}", run, checkpoint_folder(run));
    }
    if (choice.step) {
        if (!find_weights_path(run, *choice.step)) {
            throw Error("{}: there is no checkpoint of step {}; there are {}", run, *choice.step,
                        fmt::join(steps.rbegin(), steps.rend(), ", "));
        }
        return {*choice.step};
    }
    if (choice.wants_best) {
        if (!best) {
            throw Error("{}: no checkpoint has a validation loss, so none is best; train with --validate",
                        run);
        }
        steps = map_to_vector(rank_checkpoints(run, steps.front()), &BestWeights::step);
    }
    if (choice.wants_best || (best && best->is_clearly_better_than_last())) {
        std::erase(steps, best->step);
        steps.insert(steps.begin(), best->step);
    }
    return steps;
}

// Nothing if one was pruned meanwhile, which means that there is a newer one to consider.
std::optional<Checkpoint> first_sound_checkpoint(const std::string& run, const std::vector<uint64_t>& steps,
                                                 Log& log) {
    for (const uint64_t step : steps) {
        try {
            std::optional<Checkpoint> checkpoint =
                open_unless_pruned(find_weights_path(run, step).value_or(checkpoint_path(run, step)));
            if (checkpoint) {
                checkpoint->verify();
            }
            return checkpoint;
        } catch (const DamagedCheckpoint& damage) {
            if (step == steps.back()) {
                throw;
            }
            log.warn("{}; trying another checkpoint", damage.what());
        }
    }
    return std::nullopt;
}

}  // namespace

// A strong decay raises both losses as it smooths a net, which then plays better for all that. So a rise that
// the training loss shares is allowed for, up to a point.
bool BestWeights::is_clearly_better_than_last() const {
    constexpr double kNoise = 1.05;  // Of a small validation set.
    constexpr double kMostAllowed = 1.3;
    const double shared_rise = training_loss > 0 ? std::max(last_training_loss / training_loss, 1.0) : 1;
    return last_loss > std::min(kNoise * shared_rise, kMostAllowed) * loss;
}

void BestWeights::write_to(Metadata& metadata) const {
    metadata["best_step"] = fmt::to_string(step);
    metadata["best_set"] = set;
    metadata["best_loss"] = fmt::to_string(loss);
    metadata["last_validation_loss"] = fmt::to_string(last_loss);
    metadata["best_training_loss"] = fmt::to_string(training_loss);
    metadata["last_training_loss"] = fmt::to_string(last_training_loss);
}

std::string best_folder(const std::string& run) {
    return std::filesystem::path(run) / "best";
}

std::string best_path(const std::string& run, uint64_t step) {
    return best_folder(run) + "/" + checkpoint_name(step);
}

std::optional<std::string> find_weights_path(const std::string& run, uint64_t step) {
    std::error_code ignored;
    for (const std::string& path : {checkpoint_path(run, step), best_path(run, step)}) {
        if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
            return path;
        }
    }
    return std::nullopt;
}

std::string checkpoint_folder(const std::string& run) {
    return std::filesystem::path(run) / "checkpoints";
}

std::string checkpoint_path(const std::string& run, uint64_t step) {
    return checkpoint_folder(run) + "/" + checkpoint_name(step);
}

std::vector<uint64_t> checkpoint_steps(const std::string& run) {
    return steps_in_folder(checkpoint_folder(run));
}

void set_aside_checkpoints(const std::string& run, uint64_t resumed_step) {
    for (const uint64_t step : checkpoint_steps(run)) {
        const std::string checkpoint = checkpoint_path(run, step);
        if (step > resumed_step && rename(checkpoint.c_str(), (checkpoint + ".damaged").c_str()) != 0) {
            throw_system_error(checkpoint, "cannot rename");
        }
    }
}

std::vector<uint64_t> best_steps(const std::string& run) {
    return steps_in_folder(best_folder(run));
}

std::optional<BestWeights> find_best_weights(const std::string& run, const Checkpoint& checkpoint) {
    if (checkpoint.metadata().contains("best_step") &&
        find_weights_path(run, checkpoint.count("best_step"))) {
        return BestWeights{checkpoint.count("best_step"),         checkpoint.text("best_set"),
                           checkpoint.real("best_loss"),          checkpoint.real("last_validation_loss"),
                           checkpoint.real("best_training_loss"), checkpoint.real("last_training_loss")};
    }
    const std::vector<BestWeights> ranking = rank_checkpoints(run, checkpoint.count("step"));
    return ranking.empty() ? std::nullopt : std::optional(ranking.front());
}

std::optional<BestWeights> best_of_run(const std::string& run) {
    for (const uint64_t step : checkpoint_steps(run)) {
        try {
            if (const std::optional<Checkpoint> checkpoint = open_unless_pruned(checkpoint_path(run, step))) {
                return find_best_weights(run, *checkpoint);
            }
        } catch (const DamagedCheckpoint&) {
            continue;
        }
    }
    return std::nullopt;
}

Checkpoint open_checkpoint(const std::string& source, const CheckpointChoice& choice, Log& log) {
    if (choice.step && choice.wants_best) {
        throw UsageError("ask for a step or for the best checkpoint, not both");
    }
    std::error_code ignored;
    if (!std::filesystem::is_directory(source, ignored)) {
        Checkpoint checkpoint(source);
        if (choice.wants_best || (choice.step && *choice.step != checkpoint.count("step"))) {
            throw UsageError("{} is one checkpoint, of step {}; name its run to choose another", source,
                             checkpoint.count("step"));
        }
        checkpoint.verify();
        return checkpoint;
    }
    while (true) {
        const bool may_take_best = choice.wants_best || (choice.avoids_overfit && !choice.step);
        const std::optional<BestWeights> best = may_take_best ? best_of_run(source) : std::nullopt;
        if (auto checkpoint = first_sound_checkpoint(source, candidate_steps(source, choice, best), log)) {
            if (!choice.wants_best && best && best->is_clearly_better_than_last() &&
                checkpoint->count("step") == best->step) {
                log.warn(
                    "{}: taking the best weights, of step {}: their validation loss is {:.4g}, and that of "
                    "the last is {:.4g}",
                    source, format_count(best->step), best->loss, best->last_loss);
            }
            return std::move(*checkpoint);
        }
    }
}

}  // namespace plyline::train
