#include "core/error.h"

#include <system_error>

namespace plyline {

Error::Error(fmt::format_args values, fmt::string_view format)
    : std::runtime_error(fmt::vformat(format, values)) {}

void throw_system_error(std::string_view subject, std::string_view action, int code) {
    throw Error("{}: {}: {}", subject, action, std::generic_category().message(code));
}

}  // namespace plyline
