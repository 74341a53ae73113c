#include "train/back_end.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace plyline::train {
namespace {

bool wants_tuned(const Options& options, const std::string& device, TunedKernels offered) {
    const bool can_run = device == "cpu" || offered.has_cuda;
    const std::optional<std::string> asked = options.choice("backend", {"tuned", "reference"});
    if (asked == "tuned" && !can_run) {
        throw UsageError("the tuned back end runs on the CPU, not on {}; use --backend reference",
                         quote(device));
    }
    return can_run && asked != "reference";
}

Precision asked_precision(const Options& options) {
    const std::string name =
        options.choice("precision", {kPrecisionNames.begin(), kPrecisionNames.end()}).value_or("auto");
    return static_cast<Precision>(std::ranges::find(kPrecisionNames, name) - kPrecisionNames.begin());
}

bool has_precision(TunedKernels offered, Precision precision) {
    return precision != Precision::float16 && (precision != Precision::bfloat16 || offered.has_bfloat16);
}

}  // namespace

std::vector<Flag> back_end_flags() {
    return {
        {"backend", "NAME", "tuned (the default on the CPU), or reference: plain libtorch."},
        {"precision", "NAME",
         "leela, douzero, tinychess: of the products; auto (the default), float32, bfloat16 or float16."}};
}

BackEnd choose_back_end(const Options& options, const std::string& device, TunedKernels offered) {
    const BackEnd asked = {wants_tuned(options, device, offered),
                           offered.ignores_precision ? Precision::automatic : asked_precision(options)};
    if (!asked.is_tuned || has_precision(offered, asked.precision)) {
        return asked;
    }
    if (options.text("backend")) {
        throw UsageError("--precision: this net's tuned back end has no {}; use --backend reference",
                         name_of(asked.precision));
    }
    return {false, asked.precision};
}

BackEnd choose_actor_back_end(Options options, const std::string& device, TunedKernels offered) {
    if (device != "cpu") {
        options.set_default("backend", "reference");
    }
    if (wants_tuned(options, device, offered) && !has_precision(offered, asked_precision(options))) {
        options.set_default("precision", "auto");
    }
    return choose_back_end(options, device, offered);
}

}  // namespace plyline::train
