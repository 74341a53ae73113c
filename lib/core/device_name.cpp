#include "core/device_name.h"

#include "core/text.h"

namespace plyline {

std::optional<std::string> parse_device_name(std::string_view text) {
    constexpr std::string_view kCuda = "cuda:";
    constexpr size_t kMostDigits = 2;
    const std::string name = to_lower(trim(text));
    if (name == "cuda") {
        return "cuda:0";
    }
    const std::string index = name.starts_with(kCuda) ? name.substr(kCuda.size()) : "";
    const bool is_numbered = !index.empty() && index.size() <= kMostDigits &&
                             index.find_first_not_of("0123456789") == std::string::npos;
    return name == "auto" || name == "cpu" || is_numbered ? std::optional(name) : std::nullopt;
}

}  // namespace plyline
