#include "core/command_line.h"

#include <algorithm>
#include <set>
#include <utility>

#include <cxxopts.hpp>

#include "core/error.h"
#include "core/net_keys.h"
#include "core/recipe_file.h"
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

// Respells each flag by its main name, so that cxxopts sees no alias or underscore, and finds the mistakes
// for which its own messages would not help.
std::vector<std::string> respell_flags(const Command& command, std::span<const std::string> arguments,
                                       std::span<const Command> all_commands) {
    std::vector<std::string> respelt;
    for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
        if (*argument == "--") {
            respelt.insert(respelt.end(), argument, arguments.end());
            break;
        }
        if (argument->size() < 2 || argument->front() != '-') {
            respelt.push_back(*argument);
            continue;
        }
        const size_t equals = argument->find('=');
        const std::string typed = argument->substr(0, equals);
        const std::string name = dashed_name(typed);
        const Flag* flag = find_flag(command, name);
        if (!flag) {
            throw UsageError("unknown flag {}{}", quote(typed),
                             hint_for_unknown(name, command, all_commands));
        }
        respelt.push_back("--" + flag->name);
        if (equals != std::string::npos) {
            respelt.push_back(argument->substr(equals + 1));
        } else if (flag->value.empty()) {
            respelt.emplace_back("true");
        } else if (argument + 1 != arguments.end() && !argument[1].starts_with("--")) {
            respelt.push_back(*++argument);
        } else {
            throw UsageError("{} needs a value: {}", typed, flag->value);
        }
    }
    return respelt;
}

Options parse_arguments(const Command& command, std::span<const std::string> arguments,
                        std::span<const Command> all_commands) {
    cxxopts::Options parser(command.name);
    for (const Flag& flag : command.flags) {
        parser.add_options()(flag.name, flag.help, cxxopts::value<std::string>());
    }
    const std::vector<std::string> respelt = respell_flags(command, arguments, all_commands);
    std::vector<const char*> pointers = {command.name.c_str()};
    for (const std::string& argument : respelt) {
        pointers.push_back(argument.c_str());
    }
    const cxxopts::ParseResult result = parser.parse(static_cast<int>(pointers.size()), pointers.data());
    Options options;
    for (const cxxopts::KeyValue& flag : result.arguments()) {
        options.add(flag.key(), flag.value());
    }
    for (const std::string& operand : result.unmatched()) {
        options.add_operand(operand);
    }
    return options;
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

}  // namespace

const Flag* find_flag(const Command& command, const std::string& name) {
    const auto flag = std::ranges::find_if(command.flags, [&](const Flag& candidate) {
        return candidate.name == name ||
               std::ranges::find(candidate.aliases, name) != candidate.aliases.end();
    });
    return flag == command.flags.end() ? nullptr : &*flag;
}

Options parse_command_line(const Command& command, std::span<const std::string> arguments,
                           std::span<const Command> all_commands) {
    const Options typed = parse_arguments(command, arguments, all_commands);
    Options options = typed;
    NetKeys net_keys;
    std::vector<RecipeLine> settings;  // With their flags' main names.
    for (const std::string& path : typed.all_texts("config")) {
        std::vector<RecipeLine> earlier = std::exchange(settings, {});
        std::set<std::string> overridden;
        for (const RecipeLine& line : read_named_recipe(path)) {
            const auto knows_key = [&](const Command& other) {
                return find_flag(other, line.key) != nullptr;
            };
            if (line.key == "config") {
                throw UsageError("{}: a recipe cannot name another; give --config twice instead", line.where);
            }
            if (line.section == kNetSection) {
                net_keys.take_description(path);
                continue;
            }
            if (net_keys.take(line)) {
                continue;
            }
            if (const Flag* flag = flag_of_key(command, line.key, all_commands)) {
                std::set<std::string> rivals = rivals_of(command, *flag);
                const auto is_typed = [&](const std::string& name) { return typed.given(name); };
                if (!is_typed(flag->name) && std::ranges::none_of(rivals, is_typed)) {
                    settings.push_back({flag->name, line.value, line.where});
                    overridden.merge(rivals);
                }
            } else if (std::ranges::none_of(all_commands, knows_key)) {
                throw UsageError("{}: no tool knows the key {}{}", line.where, quote(line.key),
                                 suggest_nearest(line.key, flag_names(all_commands)));
            }
        }
        std::erase_if(earlier, [&](const RecipeLine& line) { return overridden.contains(line.key); });
        settings.insert(settings.begin(), earlier.begin(), earlier.end());
    }
    for (const RecipeLine& line : settings) {
        options.add(line.key, line.value, line.where);
    }
    if (find_flag(command, "net") != nullptr) {
        net_keys.apply(typed.text("net"), options);
    }
    return options;
}

}  // namespace plyline
