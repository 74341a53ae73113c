#include "train/failure.h"

#include <algorithm>
#include <array>
#include <new>
#include <system_error>

#include "core/error.h"
#include "train/device_memory.h"

namespace plyline::train {

std::string describe_failure(const std::exception& failure) {
    constexpr std::array kLacksOfDeviceMemory = {
        "CUDA out of memory",   "CUDA error: out of memory", "CUDA driver error: out of memory",
        "_STATUS_ALLOC_FAILED", "DEVICE_ALLOCATION_FAILED",  "allowed memory. (out of memory)"};
    const std::string_view text = failure.what();
    if (dynamic_cast<const Error*>(&failure)) {
        return std::string(text);
    }
    const auto says = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
    if (dynamic_cast<const std::bad_alloc*>(&failure) || says("can't allocate memory")) {
        return "out of memory";
    }
    // That is how std::thread and std::async fail, and the system's text says nothing of it.
    if (const auto* refusal = dynamic_cast<const std::system_error*>(&failure);
        refusal != nullptr && refusal->code() == std::errc::resource_unavailable_try_again) {
        return "cannot start a thread: out of memory, or too many processes";
    }
    if (std::ranges::any_of(kLacksOfDeviceMemory, says)) {
        return DeviceOutOfMemory().what();
    }
    return std::string(says("\nException raised from ") ? text.substr(0, text.find('\n')) : text);
}

bool is_out_of_memory(const std::exception& failure) {
    const std::string text = describe_failure(failure);
    return text.find("allocate memory") != std::string::npos ||
           text.find("out of memory") != std::string::npos;
}

}  // namespace plyline::train
