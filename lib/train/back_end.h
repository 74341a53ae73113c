// What --backend and --device together ask of a family that has a tuned back end and a reference one.
#pragma once

#include <string>

#include "core/error.h"
#include "core/options.h"
#include "core/text.h"

namespace plyline::train {

inline bool wants_tuned_back_end(const Options& options, const std::string& device) {
    const bool is_on_cpu = device == "cpu";
    const bool is_tuned =
        options.choice("backend", {"tuned", "reference"}).value_or(is_on_cpu ? "tuned" : "reference") ==
        "tuned";
    if (is_tuned && !is_on_cpu) {
        throw UsageError("the tuned back end runs on the CPU, not on {}; use --backend reference",
                         quote(device));
    }
    return is_tuned;
}

}  // namespace plyline::train
