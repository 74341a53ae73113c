// Real batches of one size, made once and shared by every measurement, and the timing of updates on them.
#pragma once

#include <functional>
#include <memory>

#include "bench/children.h"
#include "bench/results.h"
#include "families/families.h"
#include "train/learner.h"

namespace plyline::bench {

struct Subject {
    const Family* family = nullptr;
    std::string net;
    std::vector<std::string> files;  // Empty for the built-in games.
    std::optional<size_t> games;     // That an actor plays at once.
    uint64_t seed = 0;
    double learning_rate = 0;
    size_t warm_up = 0;  // Updates that are not timed.
    size_t reps = 0;
    // Gives a learner that has its weights. `options` has the batch size.
    std::function<std::unique_ptr<train::Learner>(const Point&, const Options& options)> make_learner;
    selfplay::ActorFactory make_actor = nullptr;
};

class Workload {
public:
    // Runs and times the producer. `subject` must outlive it.
    Workload(const Subject& subject, size_t batch, Options options);

    // Nothing if the learners, or the producer, ran out of memory.
    std::optional<Timing> time(const Point& point) const;

private:
    class Trainee;

    std::span<std::byte> payload(size_t index) const;
    // Each returns samples for a second of one core.
    double stream_files() const;
    double play_games() const;
    double time_producer(const std::function<void(std::span<std::byte>)>& fill) const;

    const Subject& subject_;
    Options options_;
    size_t batch_;
    size_t sent_samples_;  // In a payload. An actor's batches have a size of their own.
    size_t payload_bytes_;
    size_t payloads_ = 0;
    std::unique_ptr<void, PageReleaser> memory_;
    std::optional<double> producer_speed_;
};

}  // namespace plyline::bench
