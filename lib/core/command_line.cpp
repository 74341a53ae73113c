#include "core/command_line.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <cxxopts.hpp>

#include "core/error.h"
#include "core/file_system.h"
#include "core/net_keys.h"
#include "core/recipe_file.h"
#include "core/recipe_stages.h"
#include "core/same_file.h"
#include "core/text.h"

namespace plyline {
namespace {

std::vector<std::string> flag_names(std::span<const Command> commands) {
    std::vector<std::string> names;
    for (const Command& command : commands) {
        for (const Flag& flag : command.flags) {
            names.push_back(flag.name);
        }
    }
    return names;
}

// Other trainers are one program, so their users often give a flag to the wrong side of the pipe.
std::string hint_for_unknown(const std::string& name, const Command& command,
                             std::span<const Command> all_commands) {
    std::string hint;
    for (const Command& other : all_commands) {
        if (name.size() > 1 && find_flag(other, name) != nullptr) {
            hint += (hint.empty() ? "; it is a flag of " : ", ") + other.name;
        }
    }
    return hint + suggest_nearest(name, flag_names({&command, 1}), "--");
}

// The other flags that give the same setting. Each names the next as its alternative, in a ring.
std::set<std::string> rivals_of(const Command& command, const Flag& flag) {
    std::set<std::string> rivals;
    const Flag* rival = find_flag(command, flag.alternative);
    while (rival != nullptr && rival->name != flag.name && rivals.insert(rival->name).second) {
        rival = find_flag(command, rival->alternative);
    }
    return rivals;
}

// Each of its names, with a dash or an underscore between any two words.
std::vector<std::string> spellings_of(const Command& command, const Flag& flag) {
    std::vector<std::string> names = {flag.name};
    std::ranges::copy_if(flag.aliases, std::back_inserter(names),
                         [&](const std::string& alias) { return find_flag(command, alias) == &flag; });
    for (size_t index = 0; index < names.size(); ++index) {
        const std::string name = names[index];
        for (size_t at = name.rfind('_') + 1; at < name.size(); ++at) {
            if (name[at] == '-') {
                names.emplace_back(name)[at] = '_';
            }
        }
    }
    return names;
}

// cxxopts would take the next flag for the value.
void refuse_missing_values(const Command& command, std::span<const std::string> words) {
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string& word = words[index];
        const Flag* flag = word.starts_with('-') ? find_flag(command, dashed_name(word)) : nullptr;
        if (!flag || flag->value.empty()) {
            continue;
        }
        ++index;
        if (index == words.size() || words[index].starts_with("--")) {
            throw UsageError("{} needs a value: {}", word, flag->value);
        }
    }
}

cxxopts::ParseResult parse_words(const Command& command, std::span<const std::string> words) {
    cxxopts::Options parser(command.name);
    parser.allow_unrecognised_options();
    for (const Flag& flag : command.flags) {
        const auto value = cxxopts::value<std::string>();
        parser.add_option("", "", spellings_of(command, flag), "",
                          flag.value.empty() ? value->implicit_value("true") : value, "");
    }
    std::vector<const char*> pointers = {command.name.c_str()};
    std::ranges::transform(words, std::back_inserter(pointers), &std::string::c_str);
    try {
        return parser.parse(static_cast<int>(pointers.size()), pointers.data());
    } catch (const cxxopts::exceptions::parsing& error) {
        throw UsageError("{}", error.what());
    }
}

// A recipe is part of the command line, so one that cannot be read is a mistake in that.
std::vector<RecipeLine> read_named_recipe(const std::string& path) {
    try {
        return read_recipe_file(path);
    } catch (const Error& error) {
        throw UsageError("{}", error.what());
    }
}

// A key counts under every name that any tool has for it. Null if it is none of this command's.
const Flag* flag_of_key(const Command& command, const std::string& key,
                        std::span<const Command> all_commands) {
    std::vector<std::string> names = {key};
    for (const Command& other : all_commands) {
        if (const Flag* theirs = find_flag(other, key)) {
            names.push_back(theirs->name);
            names.insert(names.end(), theirs->aliases.begin(), theirs->aliases.end());
        }
    }
    for (const std::string& name : names) {
        if (const Flag* flag = find_flag(command, name)) {
            return flag;
        }
    }
    return nullptr;
}

struct Recipe {
    std::string path;
    std::vector<RecipeLine> lines;
};

bool is_stage_heading(const RecipeLine& line) {
    return line.section == kStageSection && line.key == kStageHeading;
}

void take_stages(const Recipe& recipe, Options& options) {
    const std::vector<StageHeading> earlier = stages_of(options);
    for (const RecipeLine& heading : recipe.lines | std::views::filter(is_stage_heading)) {
        if (!earlier.empty()) {
            throw UsageError("{}: only one recipe may have stages, and another has them at {}", heading.where,
                             earlier.front().where);
        }
        add_stage(heading, options);
    }
}

// A command's keys, from each recipe's common ones and then its chosen stage. Later ones win.
class RecipeKeys {
public:
    RecipeKeys(const Command& command, Options typed, std::span<const Command> all_commands)
        : command_(command),
          all_commands_(all_commands),
          typed_(std::move(typed)),
          has_stages_(!stages_of(typed_).empty()),
          stage_(chosen_stage(typed_).value_or(StageHeading()).number) {}

    void take(const Recipe& recipe) {
        std::vector<RecipeLine> common;
        std::vector<RecipeLine> staged;
        size_t stage = 0;
        for (const RecipeLine& line : recipe.lines) {
            if (line.key == "config") {
                throw UsageError("{}: a recipe cannot name another; give --config twice instead", line.where);
            }
            if (line.section == kNetSection) {
                net_keys_.take_description(recipe.path);
            } else if (is_stage_heading(line)) {
                ++stage;
            } else if (line.section == kStageSection) {
                check_stage_key(line, stage);
                if (stage == stage_) {
                    take_key(line, staged);
                }
            } else if (!net_keys_.take(line)) {
                check_key(line);
                take_key(line, common);
            }
        }
        overlay(common);
        overlay(staged);
    }

    void add_to(Options& options) {
        for (const Flag& flag : command_.flags) {
            if (has_stages_ && typed_.given(flag.name)) {
                give_way_to(flag);
            }
        }
        for (const RecipeLine& line : settings_) {
            options.add(line.key, line.value, line.where);
            if (line.section == kStageSection && (line.key == kDataFlag || line.key == "files-from")) {
                options.add(kStageHasData, "true");
            }
        }
        if (find_flag(command_, "net") != nullptr) {
            net_keys_.apply(typed_.text("net"), options);
        }
    }

private:
    void check_key(const RecipeLine& line) const {
        const auto knows_key = [&](const Command& other) { return find_flag(other, line.key) != nullptr; };
        if (line.key == "stage") {
            throw UsageError("{}: a stage begins with the line [stage] or [stage NAME]", line.where);
        }
        if (!knows_key(command_) && std::ranges::none_of(all_commands_, knows_key)) {
            throw UsageError("{}: no tool knows the key {}{}", line.where, quote(line.key),
                             suggest_nearest(line.key, flag_names(all_commands_)));
        }
    }

    void check_stage_key(const RecipeLine& line, size_t stage) const {
        const auto takes_it = [&](const Command& other) {
            return find_flag(other, "stage") != nullptr &&
                   flag_of_key(other, line.key, all_commands_) != nullptr;
        };
        const bool is_of_run = NetKeys().take(line) || line.key == "run" || (line.key == "init" && stage > 1);
        if (!is_of_run) {
            check_key(line);
        }
        if (is_of_run || (!takes_it(command_) && std::ranges::none_of(all_commands_, takes_it))) {
            throw UsageError("{}: {} cannot differ from stage to stage; put it above the first section",
                             line.where, quote(line.key));
        }
    }

    void take_key(const RecipeLine& line, std::vector<RecipeLine>& lines) const {
        const Flag* flag = flag_of_key(command_, line.key, all_commands_);
        const auto is_typed = [&](const std::string& name) { return typed_.given(name); };
        if (flag == nullptr || is_typed(flag->name) ||
            std::ranges::any_of(rivals_of(command_, *flag), is_typed)) {
            return;
        }
        // Files on the command line replace the common data.
        if (flag->name != kDataFlag || !line.section.empty() || typed_.operands().empty()) {
            lines.push_back({flag->name, line.value, line.where, line.section});
        }
    }

    void overlay(const std::vector<RecipeLine>& lines) {
        for (const RecipeLine& line : lines) {
            give_way_to(*find_flag(command_, line.key));
        }
        settings_.insert(settings_.end(), lines.begin(), lines.end());
    }

    // Where there are stages, a key that repeats starts a new list, and a value replaces both ends of a ramp.
    void give_way_to(const Flag& flag) {
        std::set<std::string> names = rivals_of(command_, flag);
        if (has_stages_) {
            names.insert(flag.name);
            for (const std::string& name : std::set(names)) {
                names.insert({"start-" + name, "end-" + name});
            }
        }
        std::erase_if(settings_, [&](const RecipeLine& line) { return names.contains(line.key); });
    }

    const Command& command_;
    std::span<const Command> all_commands_;
    Options typed_;
    bool has_stages_;
    size_t stage_;  // 0 if none is chosen.
    NetKeys net_keys_;
    std::vector<RecipeLine> settings_;  // With their flags' main names.
};

// --net takes only the section [net] of a recipe. Its name may also be that of a net and of some other file.
void refuse_ignored_keys(const Command& command, const Options& typed,
                         std::span<const Command> all_commands) {
    const std::string net = typed.text("net").value_or("");
    const std::string path = net.substr(0, net.find(':'));
    const std::vector<std::string> recipes = typed.all_texts("config");
    if (!is_file(path) || std::ranges::any_of(recipes, [&](const std::string& recipe) {
            return name_one_file(recipe, path);
        })) {
        return;
    }
    std::vector<RecipeLine> lines;
    try {
        lines = read_recipe_file(path);
    } catch (const Error&) {
        return;  // If it is meant, reading the net will say so.
    }
    const auto is_of_net = [](const RecipeLine& line) { return line.section == kNetSection; };
    for (const RecipeLine& line : lines) {
        if (!is_of_net(line) && flag_of_key(command, line.key, all_commands) &&
            std::ranges::any_of(lines, is_of_net)) {
            throw UsageError("{}: --net would ignore the key {}; give this file as --config", line.where,
                             quote(line.key));
        }
    }
}

}  // namespace

const Flag* find_flag(const Command& command, const std::string& name) {
    const auto flag = std::ranges::find_if(command.flags, [&](const Flag& candidate) {
        return candidate.name == name ||
               std::ranges::find(candidate.aliases, name) != candidate.aliases.end();
    });
    return flag == command.flags.end() ? nullptr : &*flag;
}

Options parse_typed_flags(const Command& command, std::span<const std::string> arguments,
                          std::span<const Command> all_commands) {
    const auto flags_end = std::ranges::find(arguments, "--");
    refuse_missing_values(command, {arguments.begin(), flags_end});
    const cxxopts::ParseResult result = parse_words(command, {arguments.begin(), flags_end});
    Options options;
    for (const cxxopts::KeyValue& flag : result.arguments()) {
        options.add(flag.key(), flag.value());
    }
    for (const std::string& word : result.unmatched()) {
        if (word.size() > 1 && word.starts_with('-')) {
            const std::string typed = word.starts_with("--") ? word.substr(0, word.find('=')) : word;
            throw UsageError("unknown flag {}{}", quote(typed),
                             hint_for_unknown(dashed_name(typed), command, all_commands));
        }
        options.add_operand(word);
    }
    for (const std::string& word : std::span(flags_end, arguments.end()) | std::views::drop(1)) {
        options.add_operand(word);
    }
    return options;
}

Options parse_command_line(const Command& command, std::span<const std::string> arguments,
                           std::span<const Command> all_commands) {
    Options options = parse_typed_flags(command, arguments, all_commands);
    std::vector<Recipe> recipes;
    for (const std::string& path : options.all_texts("config")) {
        recipes.push_back({path, read_named_recipe(path)});
        take_stages(recipes.back(), options);
    }
    refuse_ignored_keys(command, options, all_commands);
    RecipeKeys keys(command, options, all_commands);
    for (const Recipe& recipe : recipes) {
        keys.take(recipe);
    }
    keys.add_to(options);
    return options;
}

}  // namespace plyline
