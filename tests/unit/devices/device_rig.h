// What lets one test body run on the CPU, on the simulated GPU and on a real one.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/options.h"
#include "devices/simulated_gpu.h"
#include "train/flag_words.h"
#include "train/torch/device.h"

namespace plyline {

using Values = std::vector<float>;

inline const std::string real_gpu = "cuda:0";

#define SKIP_IF_ABSENT(device)                                                     \
    if ((device) == real_gpu && ::plyline::train::resolve_device("auto") == "cpu") \
    GTEST_SKIP() << "there is no GPU"

// Over the net's recipe.
Options options_from(const std::string& flags, const std::string& net);

// In L2 distance, as a share of the expected length.
testing::AssertionResult are_close(std::span<const float> found, std::span<const float> expected,
                                   double share);

// Whether `work` makes the host wait for a GPU: by the simulated one's count, or by PyTorch's sync debug
// mode.
testing::AssertionResult waits_for(const std::string& device, const std::function<void()>& work);

}  // namespace plyline
