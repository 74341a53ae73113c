#include "devices/subjects.h"

#include <map>

#include "bench/built_in_games.h"
#include "core/random.h"
#include "families/learners/back_ends.h"

namespace plyline {
namespace {

using Payload = std::vector<std::byte>;

constexpr size_t kSubjectSamples = 24;

// With Adam's usual epsilon, the rounding of a gradient near 0 would decide a whole step.
Options subject_options(const Subject& subject, const std::string& flags) {
    return options_from(
        "backend=reference precision=float32 epsilon=0.01 replay-size=100 max-plies=30 "
        "c-compute=0.1 terminal-weight=1 " +
            flags,
        subject.net);
}

// So that the heads say something, and tinychess's positions halt at different steps.
void roughen(train::Learner& learner, const std::map<std::string, double>& deviations) {
    Random random(1);
    for (const train::TensorInfo& tensor : learner.tensors()) {
        if (deviations.contains(tensor.name)) {
            Values values = tensor_in(learner, tensor);
            for (float& value : values) {
                value += static_cast<float>(deviations.at(tensor.name) * random.normal());
            }
            learner.write_tensor(tensor.name, values);
        }
    }
}

std::vector<Payload> streamed_payloads(const Subject& subject) {
    const Family& family = family_of(subject.net);
    const Options options = subject_options(subject, "");
    const InputFile games = bench::built_in_games(family, options);
    Log silent;
    const auto generator =
        family.encoder->open({.net = subject.net,
                              .files = {fmt::format("/proc/self/fd/{}", games.descriptor())},
                              .batch_size = kSubjectSamples},
                             options, silent);
    std::vector payloads(kSubjectBatches,
                         Payload(payload_bytes(family.catalogue->encoding(subject.net), kSubjectSamples)));
    for (Payload& payload : payloads) {
        generator->fill(payload);
    }
    return payloads;
}

std::vector<Payload> drawn_payloads(const Subject& subject) {
    const auto learner = subject.learner("cpu", "backend=tuned");
    const Payload played = subject.play("cpu", "backend=tuned");
    learner->replay()->absorb({.samples = kPlayedSamples, .payload = played});
    std::vector<Payload> payloads;
    while (payloads.size() < kSubjectBatches) {
        const stream::Batch batch = learner->replay()->draw({}).value();
        payloads.emplace_back(batch.payload.begin(), batch.payload.end());
    }
    return payloads;
}

}  // namespace

std::unique_ptr<train::Learner> Subject::blank_learner(const std::string& device,
                                                       const std::string& flags) const {
    const Options options = subject_options(*this, flags);
    return make_learner({.net = net,
                         .optimiser = train::parse_optimiser_settings(options),
                         .device = device,
                         .batch_size = kSubjectSamples},
                        options);
}

std::unique_ptr<train::Learner> Subject::learner(const std::string& device, const std::string& flags) const {
    std::unique_ptr<train::Learner> made = blank_learner(device, flags);
    made->initialise(1);
    roughen(*made,
            {{"board.weight", 0.05}, {"move.weight", 0.05}, {"halt.weight", 1}, {"value.weight", 0.1}});
    made->restart_optimiser();
    return made;
}

Payload Subject::play(const std::string& device, const std::string& flags) const {
    const auto actor =
        make_actor({.net = net, .batch_size = kPlayedSamples, .seed = 1, .games = 5, .device = device},
                   subject_options(*this, flags));
    const auto source = learner("cpu", "backend=tuned");
    std::map<std::string, Values> weights;
    selfplay::WeightsUpdate update;
    for (const train::TensorInfo& tensor : source->tensors()) {
        if (!tensor.is_optimiser_state()) {
            update.changed.push_back({tensor, weights[tensor.name] = tensor_in(*source, tensor)});
        }
    }
    actor->take_weights(update);
    while (!actor->has_batch()) {
        actor->advance();
    }
    Payload payload(payload_bytes(family_of(net).catalogue->encoding(net), kPlayedSamples));
    actor->write_batch(payload);
    return payload;
}

stream::Batch Subject::batch(size_t index) const {
    static std::map<std::string, std::vector<Payload>> payloads;
    if (!payloads.contains(net)) {
        payloads[net] = plays ? drawn_payloads(*this) : streamed_payloads(*this);
    }
    return {.samples = kSubjectSamples, .payload = payloads[net].at(index)};
}

const std::vector<Subject>& subjects() {
    static const std::vector<Subject> all = {
        {"leela", "leela:blocks=1,filters=8,value-channels=8,value-hidden=8,moves-left-hidden=8"},
        {"douzero", "douzero", true},
        {"tinychess", "tinychess", true}};
    return all;
}

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
    return stream << subject.name;
}

Values tensor_in(const train::Learner& learner, const train::TensorInfo& tensor) {
    Values values(tensor.size());
    learner.read_tensor(tensor.name, values);
    return values;
}

}  // namespace plyline
