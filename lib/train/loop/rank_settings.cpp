#include "train/loop/rank_settings.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/collect.h"
#include "core/error.h"

namespace plyline::train {
namespace {

// As CBOR, since a file's name need not be UTF-8.
std::vector<SettingsRecord> gather_records(parallel::Group& group, const SettingsRecord& own) {
    std::string bytes;
    nlohmann::json::to_cbor(nlohmann::json(own), bytes);
    return map_to_vector(group.gather_texts(bytes), [](const std::string& text) {
        return nlohmann::json::from_cbor(text).get<SettingsRecord>();
    });
}

}  // namespace

std::string choose_net_together(parallel::Group& group, Options& options, std::span<const Flag> flags,
                                const std::function<std::string()>& net_of_init) {
    SettingsRecord found;
    if (group.rank() == 0) {
        const Options typed = options;
        choose_net(options, net_of_init);
        for (const Flag& flag : flags) {
            if (options.given(flag.name) && !typed.given(flag.name)) {
                found[flag.name] = *options.text(flag.name);
            }
        }
    }
    found = gather_records(group, found).front();
    for (const auto& [name, value] : found) {
        if (!options.given(name)) {
            options.add(name, value, "rank 0");
        }
    }
    return options.required_text("net");
}

SettingsRecord kept_defaults_together(parallel::Group& group, const std::string& run) {
    return gather_records(group, group.rank() == 0 ? kept_defaults(run) : SettingsRecord()).front();
}

void check_same_settings(parallel::Group& group, const TrainSettings& settings) {
    SettingsRecord own = settings.record;
    own.erase("threads");
    own.erase("validate");  // Only rank 0 reads it.
    own["stage"] = std::to_string(settings.stage);
    own["device"] = settings.learner.device == "cpu" ? "cpu" : "cuda";
    const std::vector<SettingsRecord> records = gather_records(group, own);
    for (size_t rank = 1; rank < records.size(); ++rank) {
        if (const std::vector<std::string> changes = describe_changes(records.front(), records[rank]);
            !changes.empty()) {
            throw UsageError(
                "the ranks must have the same settings, but from rank 0 to rank {} these differ: {}", rank,
                fmt::join(changes, "; "));
        }
    }
}

}  // namespace plyline::train
