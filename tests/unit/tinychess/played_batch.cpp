#include "tinychess/played_batch.h"

#include "tinychess/actor.h"
#include "tinychess/catalogue.h"

namespace plyline::tinychess {

Options options_with(const FlagValues& flags) {
    Options options;
    for (const auto& [name, value] : catalogue().recipe("tinychess")) {
        options.set_default(name, value);
    }
    for (const auto& [name, value] : flags) {
        options.add(name, value);
    }
    return options;
}

Parameters initial_parameters(uint64_t seed) {
    Parameters weights;
    for (const train::Parameter& parameter : stored_parameters()) {
        parameter.initialise(seed, weights[part_named(parameter.tensor.name)]);
    }
    return weights;
}

std::unique_ptr<selfplay::Actor> actor_with(const Parameters& weights, const selfplay::ActorRequest& request,
                                            const FlagValues& flags) {
    selfplay::WeightsUpdate update = {.generation = 7};
    for (const train::TensorInfo& tensor : parameter_tensors()) {
        update.changed.push_back({tensor, weights[part_named(tensor.name)]});
    }
    std::unique_ptr<selfplay::Actor> actor =
        make_tuned_actor(request, parse_settings(options_with(flags)).play);
    actor->take_weights(update);
    return actor;
}

PlayedBatch::PlayedBatch(selfplay::Actor& actor, size_t size)
    : payload(payload_bytes(batch_encoding(), size)) {
    while (!actor.has_batch()) {
        actor.advance();
    }
    generation = actor.write_batch(payload);
    read_experience({size, {}, payload}, samples);
}

}  // namespace plyline::tinychess
