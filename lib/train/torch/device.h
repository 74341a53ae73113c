// Which of the machine's devices libtorch can use.
#pragma once

#include <string>

namespace plyline::train {

// From what parse_device() returns, to "cpu" or "cuda:N". Throws UsageError for a device that is absent.
std::string resolve_device(const std::string& name);

}  // namespace plyline::train
