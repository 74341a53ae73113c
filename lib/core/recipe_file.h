// Recipe files: flags written as "key = value" lines, with # comments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plyline {

struct RecipeLine {
    std::string key;  // As dashed_name() spells it.
    std::string value;
    std::string where;  // "FILE: line N".
};

// A flag's name as typed, without dashes in front and with "-" for each "_".
std::string dashed_name(std::string_view typed);

std::vector<RecipeLine> read_recipe_file(const std::string& path);

}  // namespace plyline
