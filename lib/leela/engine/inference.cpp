#include "leela/engine/inference.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "leela/engine/evaluator.h"
#include "leela/engine/helper_inference.h"

namespace plyline::leela {
namespace {

template <typename Head>
void require_head(std::string_view kind, const std::string& asked, const std::vector<Head>& heads) {
    std::vector<std::string> names;
    std::ranges::transform(heads, std::back_inserter(names), &Head::name);
    if (std::ranges::find(names, asked) == names.end()) {
        throw UsageError("this net has only the {} head{} {}, not {}", kind, names.size() > 1 ? "s" : "",
                         fmt::join(names, ", "), quote(asked));
    }
}

}  // namespace

std::shared_ptr<Inference> make_inference(const FloatNet& net, const search::NetOptions& options) {
    const Shape& shape = net.shape;
    require_head("policy", options.policy_head,
                 shape.attention_policy ? shape.attention_policy->heads
                                        : std::vector<PolicyHeadShape>{{policy_head_names.front()}});
    require_head("value", options.value_head, shape.value_heads);
    if (!shape.is_relu_resnet() || options.device != "cpu") {
        auto helper = std::make_shared<HelperInference>(net, options);
        // Only libtorch can tell what "auto" comes to.
        if (!shape.is_relu_resnet() || !helper->is_on_cpu()) {
            return helper;
        }
    }
    return std::make_shared<Evaluator>(net, options.threads);
}

}  // namespace plyline::leela
