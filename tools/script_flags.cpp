// script-flags: parses and checks the command line of a script in shell/, and prints it in one spelling.
#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "commands/commands.h"
#include "commands/flag_record.h"
#include "commands/foreign_flags.h"
#include "commands/script.h"
#include "commands/swept_flags.h"
#include "commands/tool_main.h"
#include "core/command_line.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/recipe_file.h"
#include "core/recipe_stages.h"
#include "core/text.h"
#include "families/families.h"
#include "script_actions.h"
#include "train/loop/train_settings.h"
#include "train/optim/optimiser.h"

namespace plyline {
namespace {

// The shell can multiply two of these within its 64 bits.
constexpr uint64_t kLargestScriptCount = 3'000'000'000;

Command script_flags_command() {
    return {.name = "script-flags",
            .summary = "internal helper that parses the flags and keeps the records of the scripts in shell/",
            .usage = "[--recall FILE [--setting N]] SCRIPT [ARGUMENT...] | ACTION OPERAND [NAME VALUE]...",
            .example = R"(script-flags climb --steps 10k | tr '\0' '\n')",
            .flags = {{"recall", "FILE",
                       "Take the flags that are left out from this record, if any, and give no warning."},
                      {"setting", "N", "Of a sweep, list the flags of this setting (default 0, the first)."},
                      {"help", "", "Show this help.", {"h"}},
                      {"version", "", "Show the version."}}};
}

// Respells "--data a b" as "--data a --data b".
std::vector<std::string> repeat_file_flags(const Script& script, std::span<const std::string> arguments) {
    std::vector<std::string> repeated;
    std::string open_flag;
    for (const std::string& argument : arguments) {
        if (argument.starts_with('-')) {
            const std::string typed = argument.substr(0, argument.find('='));
            const auto flag = std::ranges::find(script.flags, dashed_name(typed), &ScriptFlag::name);
            open_flag = flag != script.flags.end() && flag->kind == FlagKind::files ? typed : "";
        } else if (!open_flag.empty() && repeated.back() != open_flag) {
            repeated.push_back(open_flag);
        }
        repeated.push_back(argument);
    }
    return repeated;
}

// easy_train.py also takes one letter.
bool read_boolean(const Options& options, const std::string& name) {
    const std::string text = to_lower(options.required_text(name));
    return text == "t" || text == "y" || (text != "f" && text != "n" && options.is_on(name));
}

uint64_t read_seconds(const Options& options, const ScriptFlag& flag) {
    const std::string text = options.required_text(flag.name);
    const bool lacks_hours = flag.kind == FlagKind::timer && std::ranges::count(text, ':') == 1;
    const std::optional<double> seconds = parse_duration(lacks_hours ? "0:" + text : text);
    if (!seconds || *seconds > kLargestScriptCount) {
        options.refuse(flag.name, "a time, such as 90s, 30m or 1:30:00");
    }
    return static_cast<uint64_t>(std::ceil(*seconds));
}

class Listing {
public:
    Listing(const Script& script, const Options& options, Log& log)
        : script_(script), options_(options), log_(log) {}

    void add(const std::string& name, const auto& value) {
        text_ += fmt::format("{0}{2}{1}{2}", name, value, '\0');
        add_to_record(script_, name, fmt::format("{}", value), record_);
    }

    void add_each(const std::string& name) {
        for (const std::string& value : options_.all_texts(name)) {
            add(name, value);
        }
    }

    void add_flag(const ScriptFlag& flag) {
        const std::string& name = flag.name;
        if (options_.text(name)->empty()) {
            throw UsageError("--{} needs a value: {}", name, flag.value);
        }
        switch (flag.kind) {
            case FlagKind::text:
            case FlagKind::path:
            case FlagKind::program:
                add(name, *options_.text(name));
                break;
            case FlagKind::texts:
            case FlagKind::files:
                if (options_.given(name)) {
                    add_each(name);
                } else {
                    add(name, flag.fallback);
                }
                break;
            case FlagKind::net:
                add_net(*options_.text(name));
                break;
            case FlagKind::boolean:
            case FlagKind::toggle:
                add(name, read_boolean(options_, name));
                break;
            case FlagKind::count:
                add(name, *options_.count(name, 0, kLargestScriptCount));
                break;
            case FlagKind::positive_count:
                add(name, *options_.count(name, 1, kLargestScriptCount));
                break;
            case FlagKind::bytes:
                add(name, std::min<uint64_t>(*options_.bytes(name), INT64_MAX));
                break;
            case FlagKind::amount:
                add(name, *options_.real(name, 0));
                break;
            case FlagKind::share:
                add(name, *options_.real(name, 0, 1));
                break;
            case FlagKind::seconds:
            case FlagKind::timer:
                add(name, read_seconds(options_, flag));
                break;
            case FlagKind::ignored:
                log_.warn("--{} has no effect: {}", name, flag.help);
                break;
        }
    }

    const std::string& text() const { return text_; }
    const FlagRecord& record() const { return record_; }

private:
    void add_net(const std::string& typed) {
        const Family& family = family_of(typed);
        if (!family.encoder || !family.formats) {
            throw UsageError("--net: {} does not learn from data files; see selfplay-train", quote(typed));
        }
        const std::string net = family.catalogue->resolve(typed, options_);
        add("net", net);
        add("net-extension", family.formats->format_of(net).extension);
    }

    const Script& script_;
    const Options& options_;
    Log& log_;
    std::string text_;
    FlagRecord record_;
};

// Drops the flags of --forget from the record, and lists those of them that train-step keeps too.
void forget_flags(const Command& command, const Options& options, FlagRecord& record, Listing& listing) {
    Command trainer = {.flags = train::training_flags()};
    trainer.add_flags(train::optimiser_flags());
    trainer.add_flags(all_training_flags());
    for (const std::string& list : options.all_texts("forget")) {
        for (const std::string_view typed : split(list, ',')) {
            std::vector<std::string> names = {dashed_name(trim(typed))};
            if (const Flag* own = find_flag(command, names.front())) {
                names = own->aliases;
                names.insert(names.begin(), own->name);
            } else if (names.front() != "file" && find_flag(trainer, names.front()) == nullptr) {
                throw UsageError("--forget: {} is no flag of {} or train-step", quote(typed), command.name);
            }
            record.erase(names.front());
            for (const std::string& name : names) {
                if (const Flag* theirs = find_flag(trainer, name)) {
                    listing.add("trainer-forgets", theirs->name);
                }
            }
        }
    }
}

std::string describe_values(const FlagRecord& record, const std::string& name) {
    return record.contains(name) ? fmt::format("{}", fmt::join(record.at(name), " ")) : "none";
}

void list_differences(const Script& script, const FlagRecord& earlier, const FlagRecord& record,
                      const std::set<std::string>& recalled, Listing& listing) {
    FlagRecord both = record;
    both.insert(earlier.begin(), earlier.end());
    for (const auto& [name, unused] : both) {
        const std::string before = describe_values(earlier, name);
        const std::string now = describe_values(record, name);
        const auto flag = std::ranges::find(script.flags, name, &ScriptFlag::name);
        if (before != now) {
            listing.add("change", fmt::format("--{}: {} -> {}", name, before, now));
            listing.add("earlier-" + name, before);
        } else if (recalled.contains(name) && (flag == script.flags.end() || flag->fallback != now)) {
            listing.add("recalled", name);
        }
    }
    listing.add("earlier-record", flag_record_text(earlier));
}

// Gives `options` the defaults too.
Listing list_values(const Script& script, Options& options, Log& log) {
    Listing listing(script, options, log);
    for (const ScriptFlag& flag : script.flags) {
        if (!flag.fallback.empty() && !options.given(flag.alternative)) {
            options.set_default(flag.name, flag.fallback);
        }
        if (options.text(flag.name)) {
            listing.add_flag(flag);
        }
    }
    listing.add("quiet", options.is_on("quiet"));
    listing.add_each("config");
    for (const std::string& operand : options.operands()) {
        listing.add("file", operand);
    }
    return listing;
}

std::string values_of_setting(const Script& script, const Options& options, const SweptSetting& setting) {
    try {
        Log silent;  // The flags have had their warnings.
        Options changed = with_setting(script, options, setting);
        Listing listing = list_values(script, changed, silent);
        // The net's spelling leaves out an option that is at its default, and a recipe might then set it.
        if (changed.given("config")) {
            listing.add("swept-net", with_net_options(listing.record().at("net").front(), setting));
        }
        return listing.text();
    } catch (const UsageError& error) {
        throw UsageError("--sweep {}: {}", setting_name(setting), error.what());
    }
}

// Names every setting in `notes`, and returns the values of the chosen one.
std::string list_sweep(const Script& script, const Options& options, size_t chosen, Listing& notes) {
    const std::vector<SweptSetting> settings = swept_settings(options.all_texts("sweep"));
    if (chosen >= settings.size()) {
        throw UsageError("--setting: the sweep has only {}", format_count(settings.size(), "setting"));
    }
    for (const SweptSetting& setting : settings) {
        notes.add("setting", setting_name(setting));
    }
    return values_of_setting(script, options, settings[chosen]);
}

int list_flags(const Script& script, const std::optional<std::string>& record_path, size_t setting,
               std::span<const std::string> arguments, Log& log) {
    Command command = script.command();
    command.add_flags(common_flags());
    Options options = parse_command_line(
        command, script.respell ? script.respell(arguments) : repeat_file_flags(script, arguments),
        all_commands());
    if (answer_help_or_version(command, options)) {
        return 0;
    }
    if (!script.trains_stages) {
        refuse_unchosen_stages(options, "this script cannot train them, but recipe-train can");
    }
    if (!script.takes_files && !options.operands().empty()) {
        throw UsageError("unexpected {}; see --help", quote(options.operands().front()));
    }
    // A script asks for its recalled flags after it has had the plain ones, and their warnings.
    log.set_quiet(options.is_on("quiet") || record_path);
    if (script.complete) {
        script.complete(options, log);
    }
    Listing notes(script, options, log);
    const std::string path = record_path.value_or("");
    const FlagRecord earlier = path.empty() ? FlagRecord() : read_flag_record(script, path);
    FlagRecord kept = earlier;
    forget_flags(command, options, kept, notes);
    const std::set<std::string> recalled = recall_flags(script, kept, path, options);
    const Listing listing = list_values(script, options, log);
    // Until a script has recalled its flags, it may lack the net that the swept keys are for.
    const bool is_swept = record_path && (options.given("sweep") || options.given("seeds"));
    const std::string values = is_swept ? list_sweep(script, options, setting, notes) : listing.text();
    if (!path.empty()) {
        list_differences(script, earlier, listing.record(), recalled, notes);
    }
    notes.add("record", flag_record_text(listing.record()));
    print_output(values + notes.text());
    return 0;
}

int act_or_explain(std::span<const std::string> arguments, Log& log) {
    const Command command = script_flags_command();
    if (!run_script_action(arguments, log) &&
        !answer_help_or_version(command, parse_command_line(command, arguments, {}))) {
        throw UsageError(
            "name a script: climb, distil, easy-train, leela-train, quickstart, recipe-train or "
            "selfplay-train");
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    std::optional<std::string> record_path;
    if (argc > 3 && argv[1] == std::string_view("--recall")) {
        record_path = argv[2];
        argc -= 2;
        argv += 2;
    }
    size_t setting = 0;
    if (record_path && argc > 3 && argv[1] == std::string_view("--setting")) {
        setting = plyline::parse_count(argv[2]).value_or(SIZE_MAX);
        argc -= 2;
        argv += 2;
    }
    for (const plyline::Script& script : plyline::all_scripts()) {
        if (argc > 1 && script.name == argv[1]) {
            return plyline::raw_tool_main(
                script.name, argc - 1, argv + 1, [&](auto arguments, plyline::Log& log) {
                    return plyline::list_flags(script, record_path, setting, arguments, log);
                });
        }
    }
    return plyline::raw_tool_main("script-flags", argc, argv, plyline::act_or_explain);
}
