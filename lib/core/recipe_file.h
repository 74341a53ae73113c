// Recipe files: flags written as "key = value" lines, with # comments, and sections such as [net].
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plyline {

// The section that describes a net. Its values are as typed, quotes included, and go on over any lines that
// have no "=".
inline constexpr std::string_view kNetSection = "net";
// Any number of these follow, each perhaps with a name.
inline constexpr std::string_view kStageSection = "stage";
// The key of the line that stands for such a heading. Its value is the name, in lower case.
inline constexpr std::string_view kStageHeading = "[stage]";

struct RecipeLine {
    std::string key;  // As dashed_name() spells it.
    std::string value;
    std::string where;    // "FILE: line N".
    std::string section;  // The first word of the last heading above it, in lower case.
};

// A flag's name as typed, without dashes in front and with "-" for each "_".
std::string dashed_name(std::string_view typed);

std::vector<RecipeLine> read_recipe_file(const std::string& path);
// Of one that is part of the program.
std::vector<RecipeLine> read_recipe_text(std::string_view text, const std::string& name);

}  // namespace plyline
