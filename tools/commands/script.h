// The command lines of the scripts in shell/, which have script-flags parse and check them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/log.h"
#include "core/options.h"

namespace plyline {

enum class FlagKind {
    text,
    texts,  // May be repeated.
    path,
    program,  // A path, or a name on the PATH.
    files,    // May be repeated, and takes several values at once.
    net,
    boolean,
    toggle,  // A boolean without a value.
    count,
    positive_count,
    bytes,
    amount,  // A real number from 0.
    share,   // From 0 to 1.
    seconds,
    timer,    // Seconds, which easy_train.py also takes as MM:SS.
    ignored,  // With a warning. Its help is the reason.
};

struct ScriptFlag {
    std::string name;
    FlagKind kind = FlagKind::text;
    std::string value;     // What --help calls its value.
    std::string fallback;  // The default. Empty if it has none, or if the script works one out.
    std::string help;
    std::vector<std::string> aliases;
    std::string alternative;  // As in Flag. If that one is given, this one has no default.
};

struct Script {
    std::string name;
    std::string summary;
    std::string usage;
    std::string example;
    std::vector<ScriptFlag> flags;
    bool takes_files = false;
    // If set, it checks the flags against one another, and adds those that follow from them.
    void (*complete)(Options&, Log&) = nullptr;
    // These steer one call. The script's folder keeps all others for the next.
    std::vector<std::string> passing_flags;
    // Of each group, a flag that is given displaces those that were kept.
    std::vector<std::vector<std::string>> rival_flags;
    // How the script worked when it recorded its flags in format 1, in today's flags.
    std::map<std::string, std::string> implied_by_format_1;
    // If set, the arguments go through it before they are parsed.
    std::vector<std::string> (*respell)(std::span<const std::string>) = nullptr;
    bool trains_stages = false;  // The others refuse a recipe that has stages.

    Command command() const;
};

// --forget, of the scripts whose folders keep their flags.
ScriptFlag forget_script_flag();

// --after-export and its folder, of the scripts that play their nets.
std::vector<ScriptFlag> after_export_flags();

Script climb_script();
Script distil_script();
Script easy_train_script();
Script leela_train_script();
Script quickstart_script();
Script recipe_train_script();
Script selfplay_train_script();

std::vector<Script> all_scripts();

}  // namespace plyline
