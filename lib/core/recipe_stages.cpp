#include "core/recipe_stages.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace plyline {
namespace {

// No flag has such a name.
constexpr const char* kStageNames = "[stage name]";
constexpr const char* kStagePlaces = "[stage place]";

}  // namespace

Flag stage_flag() {
    return {"stage", "N", "Take the keys of this [stage] of the recipe, by its number or its name."};
}

void add_stage(const RecipeLine& heading, Options& options) {
    constexpr size_t kMostStages = 256;
    if (options.all_texts(kStageNames).size() == kMostStages) {
        throw UsageError("{}: a recipe may have at most {} stages", heading.where, kMostStages);
    }
    options.add(kStageNames, heading.value);
    options.add(kStagePlaces, heading.where);
}

std::vector<StageHeading> stages_of(const Options& options) {
    const std::vector<std::string> places = options.all_texts(kStagePlaces);
    std::vector<StageHeading> stages;
    for (const std::string& name : options.all_texts(kStageNames)) {
        stages.push_back({stages.size() + 1, name, places[stages.size()]});
    }
    return stages;
}

std::optional<StageHeading> chosen_stage(const Options& options) {
    if (!options.given("stage")) {
        return std::nullopt;
    }
    const std::vector<StageHeading> stages = stages_of(options);
    if (stages.empty()) {
        throw UsageError("--stage needs a recipe that has a [stage]; give it with --config");
    }
    const std::string typed = to_lower(options.required_text("stage"));
    for (const StageHeading& stage : stages) {
        if (typed == std::to_string(stage.number)) {
            return stage;
        }
    }
    if (std::ranges::count(stages, typed, &StageHeading::name) != 1) {
        options.refuse("stage",
                       fmt::format("a number from 1 to {}, or the name of one stage", stages.size()));
    }
    return *std::ranges::find(stages, typed, &StageHeading::name);
}

void refuse_unchosen_stages(const Options& options, const std::string& advice) {
    if (options.given(kStagePlaces) && !options.given("stage")) {
        throw UsageError("{}: the recipe has stages; {}", stages_of(options).front().where, advice);
    }
}

void check_in_stage(const Options& options, const std::function<void()>& check) {
    const std::optional<StageHeading> stage = chosen_stage(options);
    try {
        check();
    } catch (const Error& error) {
        const std::string_view cause = error.what();
        if (!stage || cause.starts_with(stage->where.substr(0, stage->where.rfind(' ')))) {
            throw;
        }
        const std::string message = fmt::format("{}: in stage {}: {}", stage->where, stage->number, cause);
        if (dynamic_cast<const UsageError*>(&error) != nullptr) {
            throw UsageError("{}", message);
        }
        throw Error("{}", message);
    }
}

}  // namespace plyline
