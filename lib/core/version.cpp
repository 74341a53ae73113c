#include "core/version.h"

namespace plyline {

std::string_view version() {
    return PLYLINE_VERSION;
}

}  // namespace plyline
