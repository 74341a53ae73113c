// The names that --device takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plyline {

// For messages.
inline constexpr std::string_view kDeviceNames = "auto, cpu or cuda:N";

// The one spelling, such as "cuda:0" for "CUDA". Nothing if it is no such name.
std::optional<std::string> parse_device_name(std::string_view text);

}  // namespace plyline
