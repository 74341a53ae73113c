#include "commands/flag_record.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/file_system.h"
#include "core/line_reader.h"
#include "core/text.h"

namespace plyline {
namespace {

constexpr std::string_view kRecordHeading = "# plyline flags, format 2";
// It has one line for a flag, with ", " between its values, and escapes nothing.
constexpr std::string_view kFirstRecordHeading = "# plyline flags, format 1";
constexpr std::string_view kRecordSeparator = " = ";
// Each of the first is written as a backslash and its like in the second.
constexpr std::string_view kEscapedLetters = "\\\n\r";
constexpr std::string_view kEscapeCodes = "\\nr";

std::string escape_value(std::string_view value) {
    std::string text;
    for (const char letter : value) {
        if (const size_t code = kEscapedLetters.find(letter); code != std::string_view::npos) {
            text += {'\\', kEscapeCodes[code]};
        } else {
            text += letter;
        }
    }
    return text;
}

std::string unescape_value(std::string_view text, const LineReader& lines) {
    std::string value;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\\') {
            value += text[at];
            continue;
        }
        const size_t code = ++at < text.size() ? kEscapeCodes.find(text[at]) : std::string_view::npos;
        if (code == std::string_view::npos) {
            throw Error("{}: a backslash must be doubled in {}", lines.where(), quote(text));
        }
        value += kEscapedLetters[code];
    }
    return value;
}

std::vector<std::string> first_format_values(std::string_view text, FlagKind kind) {
    constexpr std::string_view kComma = ", ";
    std::vector<std::string> values;
    while ((kind == FlagKind::texts || kind == FlagKind::files) &&
           text.find(kComma) != std::string_view::npos) {
        values.emplace_back(text.substr(0, text.find(kComma)));
        text.remove_prefix(values.back().size() + kComma.size());
    }
    values.emplace_back(text);
    return values;
}

// Nothing for a flag that the script's folder does not keep.
std::optional<FlagKind> kept_kind(const Script& script, const std::string& name) {
    if (std::ranges::count(script.passing_flags, name) > 0) {
        return std::nullopt;
    }
    if (name == "config" || (name == "file" && script.takes_files)) {
        return FlagKind::files;
    }
    const auto flag = std::ranges::find(script.flags, name, &ScriptFlag::name);
    return flag == script.flags.end() ? std::nullopt : std::optional(flag->kind);
}

// A URL, and a program that is sought on the PATH, stay as they are.
std::string with_absolute_path(const std::string& value, FlagKind kind) {
    namespace fs = std::filesystem;
    const bool is_path = kind == FlagKind::files || kind == FlagKind::path ||
                         (kind == FlagKind::program && value.find('/') != std::string::npos);
    if (!is_path || !path_exists(value)) {
        return value;
    }
    // Where ".." leads depends on the links before it.
    const fs::path path = fs::absolute(value);
    return value.find("..") == std::string::npos ? path.lexically_normal() : path;
}

bool is_set_in_any_way(const Script& script, const std::string& name, const Options& options) {
    const auto is_given = [&](const std::string& other) { return options.given(other); };
    const auto has_given_rival = [&](const std::vector<std::string>& rivals) {
        return std::ranges::count(rivals, name) > 0 && std::ranges::any_of(rivals, is_given);
    };
    const auto flag = std::ranges::find(script.flags, name, &ScriptFlag::name);
    return is_given(name) || (name == "file" && !options.operands().empty()) ||
           (flag != script.flags.end() && is_given(flag->alternative)) ||
           std::ranges::any_of(script.rival_flags, has_given_rival);
}

}  // namespace

void add_to_record(const Script& script, const std::string& name, const std::string& value,
                   FlagRecord& record) {
    if (const std::optional<FlagKind> kind = kept_kind(script, name)) {
        record[name].push_back(with_absolute_path(value, *kind));
    }
}

std::string flag_record_text(const FlagRecord& record) {
    std::string text = fmt::format("{}\n", kRecordHeading);
    for (const auto& [name, values] : record) {
        for (const std::string& value : values) {
            text += fmt::format("{}{}{}\n", name, kRecordSeparator, escape_value(value));
        }
    }
    return text;
}

FlagRecord read_flag_record(const Script& script, const std::string& path) {
    LineReader lines(path);
    const std::string_view heading = trim(lines.next().value_or(""));
    const bool is_first_format = heading == kFirstRecordHeading;
    if (!is_first_format && heading != kRecordHeading) {
        throw Error("{}: not a record of flags in format 1 or 2; remove it, and give every flag again", path);
    }
    FlagRecord record;
    while (const std::optional<std::string_view> line = lines.next()) {
        if (trim(*line).empty() || line->starts_with('#')) {
            continue;
        }
        const size_t separator = line->find(kRecordSeparator);
        if (separator == std::string_view::npos || line->find('\0') != std::string_view::npos) {
            throw Error("{}: expected 'name = value' but found {}", lines.where(), quote(*line));
        }
        const std::string name(trim(line->substr(0, separator)));
        const std::string_view text = line->substr(separator + kRecordSeparator.size());
        if (!is_first_format) {
            add_to_record(script, name, unescape_value(text, lines), record);
        } else if (const std::optional<FlagKind> kind = kept_kind(script, name)) {
            for (const std::string& value : first_format_values(text, *kind)) {
                add_to_record(script, name, value, record);
            }
        }
    }
    if (is_first_format) {
        for (const auto& [name, value] : script.implied_by_format_1) {
            record.insert({name, {value}});
        }
    }
    return record;
}

std::set<std::string> recall_flags(const Script& script, const FlagRecord& record, const std::string& path,
                                   Options& options) {
    const Options typed = options;
    std::set<std::string> recalled;
    for (const auto& [name, values] : record) {
        if (is_set_in_any_way(script, name, typed)) {
            continue;
        }
        recalled.insert(name);
        for (const std::string& value : values) {
            if (name == "file") {
                options.add_operand(value);
            } else {
                options.add(name, value, path);
            }
        }
    }
    return recalled;
}

}  // namespace plyline
