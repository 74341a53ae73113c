#include "devices/device_rig.h"

#include <dlfcn.h>

#include <cmath>

#include <c10/util/ScopeExit.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "families/families.h"

namespace plyline {
namespace {

// The one member of c10::cuda::warning_state(), whose header needs CUDA's.
int& sync_debug_mode() {
    void* const state = dlsym(RTLD_DEFAULT, "_ZZN3c104cuda13warning_stateEvE14warning_state_");
    if (!state) {
        throw Error("this libtorch does not show its sync debug mode");
    }
    return *static_cast<int*>(state);
}

}  // namespace

Options options_from(const std::string& flags, const std::string& net) {
    Options options = options_from(flags);
    for (const auto& [name, value] : family_of(net).catalogue->recipe(net)) {
        options.set_default(name, value);
    }
    return options;
}

testing::AssertionResult are_close(std::span<const float> found, std::span<const float> expected,
                                   double share) {
    double distance = 0;
    double length = 0;
    for (size_t index = 0; index < expected.size(); ++index) {
        distance += std::pow(found[index] - expected[index], 2);
        length += std::pow(expected[index], 2);
    }
    return testing::AssertionResult(std::sqrt(distance) <= share * std::sqrt(length) + 1e-7)
           << "a distance of " << std::sqrt(distance) << " at a length of " << std::sqrt(length);
}

testing::AssertionResult waits_for(const std::string& device, const std::function<void()>& work) {
    if (device == simulated_gpu) {
        const std::vector<std::string>& waits = (simulated_activity() = {}).waits;
        work();
        return testing::AssertionResult(!waits.empty()) << fmt::format("waits: {}", waits);
    }
    constexpr int kThrowOnSync = 2;
    const int before = std::exchange(sync_debug_mode(), kThrowOnSync);
    const auto restore = c10::make_scope_exit([&] { sync_debug_mode() = before; });
    try {
        work();
    } catch (const c10::Error& error) {
        if (error.msg().find("synchronizing CUDA operation") == std::string::npos) {
            throw;
        }
        return testing::AssertionSuccess() << error.what();
    }
    return testing::AssertionFailure() << "no wait";
}

}  // namespace plyline
