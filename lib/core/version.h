// The release of plyline that this program belongs to.
#pragma once

#include <string_view>

namespace plyline {

std::string_view version();

}  // namespace plyline
