#include "nnue/learner/loss.h"

namespace plyline::nnue {

LossSettings parse_loss_settings(const Options& options) {
    LossSettings settings;
    const std::optional<std::string> kind = options.choice("loss", {"power", "cross-entropy", "squared"});
    if (kind == "cross-entropy") {
        settings.kind = LossKind::cross_entropy;
    } else if (kind == "squared") {
        settings.kind = LossKind::squared;
    }
    const double lambda = options.real("lambda", 0, 1).value_or(1);
    settings.start_lambda = options.real("start-lambda", 0, 1).value_or(lambda);
    settings.end_lambda = options.real("end-lambda", 0, 1).value_or(lambda);
    return settings;
}

}  // namespace plyline::nnue
