#include "leela/engine/inference.h"

#include "core/error.h"
#include "core/text.h"
#include "leela/engine/evaluator.h"

namespace plyline::leela {
namespace {

void require_only_choice(std::string_view what, std::string_view asked, std::string_view only) {
    if (asked != only) {
        throw UsageError("this net has only the {} {}, not {}", what, only, quote(asked));
    }
}

}  // namespace

std::shared_ptr<Inference> make_inference(const FloatNet& net, const search::NetOptions& options) {
    const search::NetOptions defaults;
    require_only_choice("policy head", options.policy_head, defaults.policy_head);
    require_only_choice("value head", options.value_head, defaults.value_head);
    if (options.device != "auto") {
        require_only_choice("device", options.device, defaults.device);
    }
    return std::make_shared<Evaluator>(net, options.threads);
}

}  // namespace plyline::leela
