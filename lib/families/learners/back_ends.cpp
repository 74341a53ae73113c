#include "families/learners/back_ends.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "douzero/actor.h"
#include "douzero/torch/reference.h"
#include "douzero/tuned/tuned_learners.h"
#include "douzero/tuned/tuned_nets.h"
#include "families/families.h"
#include "gpu/cuda_device.h"
#include "leela/torch/reference_learner.h"
#include "leela/tuned/tuned_learner.h"
#include "nnue/gpu/gpu_learner.h"
#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"
#include "tinychess/actor.h"
#include "tinychess/learner.h"
#include "tinychess/torch/reference.h"
#include "train/back_end.h"
#include "train/torch/device.h"

namespace plyline {
namespace {

using selfplay::ActorRequest;
using train::BackEnd;
using train::LearnerRequest;
using train::Precision;
using ActorPointer = std::unique_ptr<selfplay::Actor>;
using LearnerPointer = std::unique_ptr<train::Learner>;

LearnerPointer nnue_learner(const LearnerRequest& request, const Options& options, BackEnd back_end) {
    const nnue::LearnerSettings settings = nnue::parse_learner_settings(request, options);
    if (!back_end.is_tuned) {
        return nnue::make_reference_learner(settings, request.device);
    }
    if (request.device == "cpu") {
        return nnue::make_tuned_learner(settings);
    }
#ifdef PLYLINE_CUDA
    const int index = std::stoi(request.device.substr(request.device.find(':') + 1));
    return nnue::make_gpu_learner(settings, gpu::open_cuda_device(index), nnue::on_gpu::launch_on_cuda);
#else
    throw UsageError("this build has no kernels for {}; use --backend reference, or --device cpu",
                     request.device);
#endif
}

LearnerPointer leela_learner(const LearnerRequest& request, const Options& options, BackEnd back_end) {
    if (options.is_on("mixed-precision") && back_end.precision == Precision::automatic &&
        request.device == "cpu") {
        back_end.precision = Precision::bfloat16;
    }
    const leela::LearnerSettings settings = {leela::parse_shape(request.net), leela::parse_objective(options),
                                             back_end.precision, options.is_on("recompute")};
    const bool can_be_tuned = settings.shape.is_relu_resnet() && !settings.recomputes;
    if (back_end.is_tuned && !can_be_tuned && options.text("backend")) {
        throw UsageError("the tuned back end has no attention, Mish or --recompute; leave out --backend");
    }
    return (back_end.is_tuned && can_be_tuned ? leela::make_tuned_learner : leela::make_reference_learner)(
        request, settings);
}

LearnerPointer tinychess_learner(const LearnerRequest& request, const Options& options, BackEnd back_end) {
    if (request.batch_size == 0) {
        throw UsageError("tinychess needs --listen, or else a --batch-size");
    }
    const tinychess::Settings settings = tinychess::parse_settings(options);
    return back_end.is_tuned ? tinychess::make_tuned_learner(request, settings)
                             : tinychess::make_reference_learner(request, settings, back_end.precision);
}

ActorPointer tinychess_actor(const ActorRequest& request, const Options& options, BackEnd back_end) {
    const tinychess::PlaySettings settings = tinychess::parse_settings(options).play;
    return back_end.is_tuned
               ? tinychess::make_tuned_actor(request, settings)
               : tinychess::make_actor_with(tinychess::make_reference_net(request, back_end.precision),
                                            request, settings);
}

kernels::Precision kernel_precision(Precision asked) {
    if (asked == Precision::automatic) {
        return kernels::fastest_precision();
    }
    return asked == Precision::bfloat16 ? kernels::Precision::bfloat16 : kernels::Precision::float32;
}

LearnerPointer douzero_learner(const LearnerRequest& request, const Options& options, BackEnd back_end) {
    if (options.count("accumulate").value_or(1) > 1) {
        throw UsageError(
            "--accumulate: a step of douzero is one batch of one seat; raise --batch-size instead");
    }
    const douzero::Settings settings = douzero::parse_settings(options);
    return douzero::make_table_learner(
        back_end.is_tuned ? douzero::tuned::make_learners(
                                {kernel_precision(back_end.precision), request.threads}, request.optimiser)
                          : douzero::make_reference_learners(request, back_end.precision),
        settings, request.batch_size != 0 ? request.batch_size : settings.frames_sent_at_once());
}

ActorPointer douzero_actor(const ActorRequest& request, const Options& options, BackEnd back_end) {
    return douzero::make_greedy_actor(
        request, douzero::parse_settings(options),
        back_end.is_tuned
            ? douzero::tuned::make_nets({kernel_precision(back_end.precision), request.threads})
            : douzero::make_reference_nets(request.device, request.threads, back_end.precision));
}

struct BackEnds {
    std::string_view family;
    train::TunedKernels tuned;
    LearnerPointer (*make_learner)(const LearnerRequest&, const Options&, BackEnd) = nullptr;
    ActorPointer (*make_actor)(const ActorRequest&, const Options&, BackEnd) = nullptr;
};

constexpr std::array kBackEnds = {
    BackEnds{"nnue", {.has_cuda = true, .ignores_precision = true}, nnue_learner},
    BackEnds{"leela", {.has_bfloat16 = true}, leela_learner},
    BackEnds{"tinychess", {}, tinychess_learner, tinychess_actor},
    BackEnds{"douzero", {.has_bfloat16 = true}, douzero_learner, douzero_actor}};

const BackEnds& back_ends_of(const std::string& net) {
    return kBackEnds.at(std::ranges::find(kBackEnds, family_of(net).name, &BackEnds::family) -
                        kBackEnds.begin());
}

}  // namespace

LearnerPointer make_learner(const LearnerRequest& request, const Options& options) {
    const BackEnds& family = back_ends_of(request.net);
    LearnerRequest placed = request;
    placed.device = train::resolve_device(request.device);
    train::use_device(placed.device);
    LearnerPointer learner =
        family.make_learner(placed, options, train::choose_back_end(options, placed.device, family.tuned));
    const std::vector<train::TensorInfo> tensors = train::weights_among(learner->tensors());
    for (const train::OptimiserSettings::Group& group : request.optimiser.groups) {
        if (std::ranges::none_of(
                tensors, [&](const train::TensorInfo& tensor) { return group.matches(tensor.name); })) {
            throw UsageError("--optimizer-group: {} matches no tensor of {}, whose names run from {} to {}",
                             quote(group.pattern), request.net, tensors.front().name, tensors.back().name);
        }
    }
    return learner;
}

ActorPointer make_actor(const ActorRequest& request, const Options& options) {
    const BackEnds& family = back_ends_of(request.net);
    ActorRequest placed = request;
    placed.device = train::resolve_actor_device(request.device, request.games);
    return family.make_actor(placed, options,
                             train::choose_actor_back_end(options, placed.device, family.tuned));
}

}  // namespace plyline
