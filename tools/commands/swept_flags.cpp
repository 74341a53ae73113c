#include "commands/swept_flags.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "commands/commands.h"
#include "core/command_line.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/net_keys.h"
#include "core/recipe_file.h"
#include "core/text.h"
#include "families/families.h"
#include "train/loop/train_settings.h"
#include "train/optim/optimiser.h"

namespace plyline {
namespace {

constexpr size_t kMostSettings = 1000;
// As a value, it leaves its key as the rest of the command has it.
constexpr std::string_view kUnsweptValue = "default";
constexpr std::string_view kNetOptionPrefix = "net.";

// The keys that the script acts on itself.
constexpr auto kScriptKeys =
    std::to_array<std::string_view>({"training-dataset", "validation-share", "net", "features", "max-epoch",
                                     "epoch-size", "batch-size", "start-from-model", "start-from-experiment",
                                     "config", "additional-training-arg", "additional-stream-arg"});
// The flags of train-step that the script decides, or that must be the same for all runs.
constexpr auto kUnsweptKeys = std::to_array<std::string_view>(
    {"run", "forget", "listen", "device", "seed", "steps", "total-time", "more-steps", "max-time", "validate",
     "validation-size", "save-every", "keep-checkpoints", "json", "stage", "plan", "fresh-optimizer"});

// The place of the first comma outside brackets, or the text's size.
size_t end_of_bare_value(std::string_view text) {
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        depth += std::string_view("([{").find(text[at]) != std::string_view::npos ? 1 : 0;
        depth -= std::string_view(")]}").find(text[at]) != std::string_view::npos ? 1 : 0;
        if (text[at] == ',' && depth <= 0) {
            return at;
        }
    }
    if (depth > 0) {
        throw UsageError("--sweep: a bracket in {} is never closed; put the value in quotes", quote(text));
    }
    return text.size();
}

// Removes a value from the front of `text`, up to the comma that follows it.
std::string take_swept_value(std::string_view& text) {
    text = trim(text);
    if (!text.starts_with('"') && !text.starts_with('\'')) {
        const std::string_view value = text.substr(0, end_of_bare_value(text));
        text.remove_prefix(value.size());
        return std::string(trim(value));
    }
    const size_t end = text.find(text.front(), 1);
    const std::string_view rest = end == std::string_view::npos ? text : trim(text.substr(end + 1));
    if (!rest.empty() && !rest.starts_with(',')) {
        throw UsageError("--sweep: the quotes in {} do not enclose a value", quote(text));
    }
    return std::string(std::exchange(text, rest).substr(1, end - 1));
}

void add_swept_values(std::string_view list, std::map<std::string, std::vector<std::string>>& values_of) {
    const size_t equals = list.find('=');
    const std::string key = dashed_name(to_lower(trim(list.substr(0, equals))));
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    if (equals == std::string_view::npos || key.empty() || std::ranges::any_of(list, is_control)) {
        throw UsageError("--sweep: {} is not KEY=VALUE,VALUE... on one line", quote(list));
    }
    std::vector<std::string>& values = values_of[key];
    for (std::string_view text = list.substr(equals); !text.empty() && values.size() <= kMostSettings;) {
        text.remove_prefix(1);
        std::string value = take_swept_value(text);
        if (trim(value).empty()) {
            throw UsageError("--sweep: {} has an empty value", quote(list));
        }
        if (std::ranges::count(values, value) > 0) {
            throw UsageError("--sweep: {} has the value {} twice", quote(key), quote(value));
        }
        values.push_back(std::move(value));
    }
}

// A sweep continues from any folder, so its files are sought first where it began.
std::string found_in_sweep_folder(const std::string& value, const Options& options) {
    const std::filesystem::path path = std::filesystem::path(options.text("sweep-dir").value_or("")) / value;
    return path_exists(path) ? path.native() : value;
}

class SettingApplier {
public:
    SettingApplier(const Script& script, const Options& options)
        : script_(script), command_(script.command()), options_(options) {
        command_.add_flags(common_flags());
        for (const Flag& flag : command_.flags) {
            values_[flag.name] = options.all_texts(flag.name);
        }
    }

    // A recipe goes first, since any key may override it, and the net before its options and its tools' keys.
    Options apply(SweptSetting setting) {
        std::erase_if(setting, [](const auto& swept) { return swept.second == kUnsweptValue; });
        if (const auto recipe = setting.extract("config")) {
            take_recipe(found_in_sweep_folder(recipe.mapped(), options_));
        }
        std::erase_if(setting, [&](const auto& swept) { return take_script_key(swept.first, swept.second); });
        values_["net"] = {with_net_options(net(), setting)};
        for (const auto& [key, value] : setting) {
            if (!key.starts_with(kNetOptionPrefix)) {
                take_tool_key(key, value);
            }
        }
        Options options;
        for (const auto& [name, values] : values_) {
            for (const std::string& value : values) {
                options.add(name, value);
            }
        }
        return options;
    }

private:
    std::string net() const {
        const std::vector<std::string>& nets = values_.at("net");
        return nets.empty() ? options_.required_text("net") : nets.back();
    }

    // One that names no net may still change the options of the command's.
    std::string net_of_recipe(const std::string& path) const {
        SweptSetting keys;
        for (const RecipeLine& line : read_recipe_file(path)) {
            if (line.key == "net" || line.section == kNetSection) {
                const std::vector<std::string> arguments = {"--config=" + path};
                return parse_command_line(command_, arguments, all_commands()).required_text("net");
            }
            keys[line.key] = line.value;
        }
        return with_net_options(net(), keys);
    }

    void take_recipe(const std::string& path) {
        const std::vector<std::string> arguments = {"--config=" + path, "--net=" + net()};
        const Options recipe = parse_command_line(command_, arguments, all_commands());
        for (const ScriptFlag& flag : script_.flags) {
            // The seeds and the games are the same for every setting.
            const bool is_of_training =
                std::ranges::count(kScriptKeys, flag.name) > 0 || is_of_a_tool(flag.name);
            if (recipe.given(flag.name) && is_of_training && flag.name != "net") {
                values_[flag.name] = recipe.all_texts(flag.name);
            }
        }
        values_["net"] = {net_of_recipe(path)};
        values_["config"].push_back(path);
        for (Command tool : tools()) {
            tool.add_flags(command_.flags);
            const Options theirs = parse_command_line(tool, arguments, all_commands());
            for (const Flag& flag : tool.flags) {
                if (theirs.given(flag.name)) {
                    values_.erase(flag.alternative);
                }
            }
        }
    }

    bool take_script_key(const std::string& key, const std::string& value) {
        const Flag* flag = find_flag(command_, key == "data" ? "training-dataset" : key);
        if (flag == nullptr || std::ranges::count(kScriptKeys, flag->name) == 0) {
            return false;
        }
        note_swept(flag->name);
        const FlagKind kind = std::ranges::find(script_.flags, flag->name, &ScriptFlag::name)->kind;
        const bool may_be_file = kind == FlagKind::files || kind == FlagKind::path ||
                                 (kind == FlagKind::net && value.find_first_of("./") != std::string::npos);
        if (kind != FlagKind::texts) {
            values_[flag->name].clear();
        }
        values_[flag->name].push_back(may_be_file ? found_in_sweep_folder(value, options_) : value);
        return true;
    }

    // Each by the script's flag that passes its arguments on, and with the flags that may be swept.
    std::vector<Command> tools() const {
        const Family& family = family_of(net());
        Command trainer = {.name = "additional-training-arg", .flags = train::training_flags()};
        trainer.add_flags(train::optimiser_flags());
        trainer.add_flags(family.catalogue->training_flags());
        std::erase_if(trainer.flags,
                      [](const Flag& flag) { return std::ranges::count(kUnsweptKeys, flag.name) > 0; });
        return {trainer,
                {.name = "additional-stream-arg",
                 .flags = family.encoder ? family.encoder->flags() : std::vector<Flag>()}};
    }

    bool is_of_a_tool(const std::string& key) const {
        return std::ranges::any_of(tools(),
                                   [&](const Command& tool) { return find_flag(tool, key) != nullptr; });
    }

    void take_tool_key(const std::string& key, const std::string& value) {
        std::vector<std::string> known(kScriptKeys.begin(), kScriptKeys.end());
        for (const Command& tool : tools()) {
            if (const Flag* flag = find_flag(tool, key)) {
                pass_to_tool(tool, *flag, value);
                return;
            }
            std::ranges::transform(tool.flags, std::back_inserter(known), &Flag::name);
        }
        if (key == "seed") {
            throw UsageError("every setting gets the same seeds; give their number as --seeds");
        }
        if (find_flag(command_, key) != nullptr || std::ranges::count(kUnsweptKeys, key) > 0) {
            throw UsageError("{} is the same for all runs, so it cannot be swept", key);
        }
        throw UsageError("the training of this net has no key {}{}", quote(key), suggest_nearest(key, known));
    }

    // A flag that gives the same setting another way might win over it.
    void pass_to_tool(const Command& tool, const Flag& flag, const std::string& value) {
        note_swept(flag.name);
        values_.erase(flag.name);
        values_.erase(flag.alternative);
        std::vector<std::string>& arguments = values_[tool.name];
        for (const std::string& argument : arguments) {
            const Flag* other = find_flag(tool, dashed_name(argument.substr(0, argument.find('='))));
            if (argument.starts_with('-') && other != nullptr && other->name == flag.alternative) {
                throw UsageError("{} sets {} another way; leave it out", quote(argument), flag.name);
            }
        }
        arguments.push_back(fmt::format("--{}={}", flag.name, value));
    }

    void note_swept(const std::string& name) {
        if (!swept_.insert(name).second) {
            throw UsageError("{} is swept under two names", name);
        }
    }

    const Script& script_;
    Command command_;
    const Options& options_;
    std::map<std::string, std::vector<std::string>> values_;
    std::set<std::string> swept_;
};

}  // namespace

std::vector<SweptSetting> swept_settings(std::span<const std::string> lists) {
    std::map<std::string, std::vector<std::string>> values_of;
    for (const std::string& list : lists) {
        add_swept_values(list, values_of);
    }
    std::vector<SweptSetting> settings(1);
    for (const auto& [key, values] : values_of) {
        if (settings.size() * values.size() > kMostSettings) {
            throw UsageError("--sweep: the values combine to more than {} settings", kMostSettings);
        }
        for (const SweptSetting& shorter : std::exchange(settings, {})) {
            for (const std::string& value : values) {
                settings.push_back(shorter);
                settings.back()[key] = value;
            }
        }
    }
    return settings;
}

std::string setting_name(const SweptSetting& setting) {
    std::vector<std::string> words;
    for (const auto& [key, value] : setting) {
        const bool is_one_word = value.find_first_of(" \"") == std::string::npos;
        words.push_back(is_one_word ? fmt::format("{}={}", key, value) : fmt::format("{}={:?}", key, value));
    }
    return words.empty() ? std::string(kUnsweptValue) : fmt::format("{}", fmt::join(words, " "));
}

std::string with_net_options(const std::string& net, const SweptSetting& setting) {
    NetKeys keys;
    keys.take({"net", net});
    for (const auto& [key, value] : setting) {
        if (key.starts_with(kNetOptionPrefix) && value != kUnsweptValue) {
            keys.take({key, value, key});
        }
    }
    Options joined;
    keys.apply(std::nullopt, joined);
    return joined.required_text("net");
}

Options with_setting(const Script& script, const Options& options, const SweptSetting& setting) {
    return SettingApplier(script, options).apply(setting);
}

}  // namespace plyline
