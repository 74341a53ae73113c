// The form in which players' names are compared.
#pragma once

#include <string>
#include <string_view>

namespace plyline::rating {

// Unicode's composed form, NFC, so that an accent may be a character of its own or not. Bytes that are not
// UTF-8 stay as they are.
std::string normal_name(std::string_view name);

// The end of a message about a name that is not UTF-8. Empty for any other.
std::string encoding_hint(std::string_view name);

}  // namespace plyline::rating
