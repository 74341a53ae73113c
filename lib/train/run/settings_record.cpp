#include "train/run/settings_record.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/file_system.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/recipe_file.h"
#include "core/text.h"
#include "train/run/run_checkpoints.h"
#include "train/run/run_state.h"

namespace plyline::train {
namespace {

constexpr std::string_view kSettingsHeading = "# plyline run, format ";
constexpr std::string_view kRunVersion = "1";

bool is_same_value(const std::string& one, const std::string& other) {
    const std::optional<uint64_t> count = parse_count(one);
    const std::optional<uint64_t> other_count = parse_count(other);
    // "30m" is a time and "30M" a count.
    if (count && other_count && one.ends_with('m') == other.ends_with('m')) {
        return count == other_count;
    }
    const std::optional<double> real = parse_real(one);
    return one == other || (real && real == parse_real(other));
}

std::string as_recipe_value(std::string value) {
    std::ranges::replace_if(value, [](char letter) { return letter == '\n' || letter == '\r'; }, '?');
    if (value.find_first_of(" \t#'\"~$") == std::string::npos) {
        return value;
    }
    return fmt::format("{0}{1}{0}", value.find('"') == std::string::npos ? '"' : '\'', value);
}

// The flag itself, and those that give the same setting another way.
std::vector<std::string> flags_of_setting(const std::string& name) {
    const std::vector<std::vector<std::string>> settings = {{"steps", "epochs", "total-time"},
                                                            {"schedule-epochs", "one-cycle-steps"},
                                                            {"lambda", "wdl"},
                                                            {"start-lambda", "start-wdl"},
                                                            {"end-lambda", "end-wdl"}};
    for (const std::vector<std::string>& flags : settings) {
        if (std::ranges::count(flags, name) > 0) {
            return flags;
        }
    }
    return {name};
}

bool is_overruled(const std::string& name, const Options& typed) {
    // A lambda for the whole run replaces both ends of a line.
    const bool is_lambda_end = name.starts_with("start-") || name.starts_with("end-");
    const auto is_typed = [&](const std::string& flag) { return typed.given(flag); };
    return std::ranges::any_of(flags_of_setting(name), is_typed) || is_forgotten(name, typed) ||
           (is_lambda_end && (typed.given("lambda") || typed.given("wdl")));
}

SettingsRecord read_defaults(const std::string& run) {
    SettingsRecord record;
    LineReader lines(settings_path(run));
    while (const std::optional<std::string_view> line = lines.next()) {
        const size_t equals = line->find(" = ");
        if (line->starts_with("# ") && equals != std::string_view::npos && equals > 2) {
            record[std::string(line->substr(2, equals - 2))] = trim(line->substr(equals + 3));
        }
    }
    return record;
}

// For a folder into which only the checkpoints were copied. They do not tell flags from defaults.
void recall_from_checkpoint(const std::string& run, Options& options) {
    Log silent;
    const Checkpoint checkpoint = open_checkpoint(run, {}, silent);
    const SettingsRecord settings = read_run_state(checkpoint).settings;
    const Options typed = options;
    for (const auto& [name, value] : settings) {
        const bool is_beside_wdl = name == "lambda" && settings.contains("wdl");
        if (!is_overruled(name, typed) && !is_beside_wdl && name != "threads" && name != "validate") {
            options.add(name, value, checkpoint.name());
        }
    }
}

}  // namespace

std::vector<std::string> describe_changes(const SettingsRecord& before, const SettingsRecord& after) {
    const auto value_in = [](const SettingsRecord& record, const std::string& name) {
        return record.contains(name) ? record.at(name) : "unset";
    };
    SettingsRecord both = before;
    both.insert(after.begin(), after.end());
    std::vector<std::string> changes;
    for (const auto& [name, unused] : both) {
        const std::string old_value = value_in(before, name);
        const std::string new_value = value_in(after, name);
        if (!is_same_value(old_value, new_value)) {
            changes.push_back(fmt::format("--{}: {} -> {}", name, old_value, new_value));
        }
    }
    return changes;
}

std::string settings_file_text(const SettingsRecord& record, const Options& options) {
    std::string given;
    std::string defaults;
    for (const auto& [name, value] : record) {
        const std::string line = fmt::format("{} = {}\n", name, as_recipe_value(value));
        if (options.given(name)) {
            given += line;
        } else {
            defaults += "# " + line;
        }
    }
    return fmt::format("{}{}\n{}\n# Defaults:\n{}", kSettingsHeading, kRunVersion, given, defaults);
}

std::string settings_path(const std::string& run) {
    return std::filesystem::path(run) / "settings";
}

bool is_settings_file(const std::string& path) {
    if (!is_file(path)) {
        return false;
    }
    LineReader lines(path);
    const std::string_view heading = trim(lines.next().value_or(""));
    if (!heading.starts_with(kSettingsHeading)) {
        return false;
    }
    const std::string_view version = heading.substr(kSettingsHeading.size());
    if (version != kRunVersion) {
        throw Error("{}: run format {} needs a later plyline; this one reads format {}", path, quote(version),
                    kRunVersion);
    }
    return true;
}

SettingsRecord read_settings(const std::string& run) {
    SettingsRecord record = read_defaults(run);
    const std::vector<RecipeLine> given = read_recipe_file(settings_path(run));
    for (const RecipeLine& line : given) {
        for (const std::string& flag : flags_of_setting(line.key)) {
            record.erase(flag);
        }
    }
    for (const RecipeLine& line : given) {
        record[line.key] = line.value;
    }
    return record;
}

void recall_settings(const std::string& run, Options& options) {
    const std::string path = settings_path(run);
    if (!path_exists(path)) {
        if (!checkpoint_steps(run).empty()) {
            recall_from_checkpoint(run, options);
        }
        return;
    }
    if (!is_settings_file(path)) {
        throw Error("{}: not a run's settings, which start with '{}{}'", path, kSettingsHeading, kRunVersion);
    }
    const Options typed = options;
    for (const RecipeLine& line : read_recipe_file(path)) {
        // A pipe, as from <(batch-stream ...), lasts for one invocation.
        const bool is_pipe = line.key == "validate" &&
                             (line.value.starts_with("/dev/fd/") || line.value.starts_with("/proc/"));
        if (!is_overruled(line.key, typed) && !is_pipe) {
            options.add(line.key, line.value, line.where);
        }
    }
}

void recall_for_stage(const std::string& run, Options& options) {
    if (checkpoint_steps(run).empty()) {
        return;
    }
    Log silent;
    const Checkpoint checkpoint = open_checkpoint(run, {}, silent);
    const SettingsRecord settings = read_run_state(checkpoint).settings;
    for (const char* name : {"net", "data-size", "pretrained"}) {
        if (settings.contains(name) && !options.given(name)) {
            options.add(name, settings.at(name), checkpoint.name());
        }
    }
}

SettingsRecord kept_defaults(const std::string& run) {
    const std::vector<uint64_t> steps = checkpoint_steps(run);
    if (steps.empty() || steps.front() == 0 || !is_settings_file(settings_path(run))) {
        return {};
    }
    SettingsRecord kept = read_defaults(run);
    kept.erase("threads");
    // The others were fitted to these two, whether they were given or not.
    if (const SettingsRecord all = read_settings(run); all.contains("data-size")) {
        kept["data-size"] = all.at("data-size");
        try {
            kept["batch-size"] = Checkpoint(checkpoint_path(run, steps.front())).text("batch_size");
        } catch (const Error&) {
            return kept;  // Resuming reports it.
        }
    }
    return kept;
}

std::vector<std::string> forgotten_flags(const Options& options) {
    std::vector<std::string> names;
    for (const std::string& list : options.all_texts("forget")) {
        for (std::string_view word : split(list, ',')) {
            word = trim(word);
            names.emplace_back(word.starts_with("--") ? word.substr(2) : word);
            std::ranges::replace(names.back(), '_', '-');
        }
    }
    return names;
}

bool is_forgotten(const std::string& name, const Options& options) {
    return std::ranges::any_of(forgotten_flags(options), [&](const std::string& forgotten) {
        return std::ranges::count(flags_of_setting(name), forgotten) > 0;
    });
}

}  // namespace plyline::train
