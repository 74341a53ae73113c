#include "douzero/torch/back_ends.h"

#include "core/error.h"
#include "douzero/actor.h"
#include "douzero/torch/reference.h"
#include "douzero/tuned/tuned_learners.h"
#include "douzero/tuned/tuned_nets.h"
#include "train/back_end.h"

namespace plyline::douzero {
namespace {

struct BackEnd {
    bool is_tuned = true;
    kernels::Precision precision = kernels::Precision::float32;

    bool is_mixed() const { return precision == kernels::Precision::bfloat16; }
};

BackEnd choose_back_end(const Options& options, const std::string& device) {
    BackEnd back_end = {.is_tuned = train::wants_tuned_back_end(options, device)};
    const std::string precision =
        options.choice("precision", {"auto", "float32", "bfloat16"}).value_or("auto");
    if (precision == "bfloat16") {
        back_end.precision = kernels::Precision::bfloat16;
    } else if (precision == "auto" && back_end.is_tuned) {
        back_end.precision = kernels::fastest_precision();
    }
    return back_end;
}

SeatNets make_nets(const BackEnd& back_end, const std::string& device, size_t threads) {
    return back_end.is_tuned ? tuned::make_nets({back_end.precision, threads})
                             : make_reference_nets(device, threads, back_end.is_mixed());
}

}  // namespace

std::unique_ptr<train::Learner> make_learner(const train::LearnerRequest& request, const Options& options) {
    if (options.count("accumulate").value_or(1) > 1) {
        throw UsageError(
            "--accumulate: a step of douzero is one batch of one seat; raise --batch-size instead");
    }
    const Settings settings = parse_settings(options);
    const BackEnd back_end = choose_back_end(options, request.device);
    SeatLearners learners =
        back_end.is_tuned ? tuned::make_learners({back_end.precision, request.threads}, request.optimiser)
                          : make_reference_learners(request, back_end.is_mixed());
    const size_t batch_size = request.batch_size != 0 ? request.batch_size : settings.frames_sent_at_once();
    return make_table_learner(std::move(learners), settings, batch_size);
}

std::unique_ptr<selfplay::Actor> make_actor(const selfplay::ActorRequest& request, const Options& options) {
    return make_greedy_actor(
        request, parse_settings(options),
        make_nets(choose_back_end(options, request.device), request.device, request.threads));
}

SeatNets make_exact_nets(const std::string& device, size_t threads) {
    return make_nets({.is_tuned = device == "cpu"}, device, threads);
}

}  // namespace plyline::douzero
