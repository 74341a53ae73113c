// How far one spelling is from another.
#pragma once

#include <cstddef>
#include <string_view>

namespace plyline {

// The fewest bytes to insert, delete or replace. It takes time in the product of the two lengths.
size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace plyline
