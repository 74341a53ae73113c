#include "bench/workload.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <numeric>

#include "bench/built_in_games.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/stopwatch.h"
#include "train/learning.h"

namespace plyline::bench {
namespace {

// Updates go round the batches that fit in this, and round fewer where games must be played for them.
constexpr size_t kWorkloadBytes = size_t{256} << 20;
constexpr size_t kPlayedBatches = 4;
// Long enough for a stream to decode more than the window that it starts with.
constexpr double kProducerSeconds = 1;
constexpr size_t kPayloadAlignment = 64;
// The host runs ahead of a GPU, as in training, so updates there are timed this many at once.
constexpr size_t kDeferredUpdates = 10;

double processor_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void hand_over_weights(const train::Learner& learner, selfplay::Actor& actor) {
    std::vector<std::vector<float>> values;
    selfplay::WeightsUpdate update;
    for (const train::TensorInfo& tensor : train::weights_among(learner.tensors())) {
        learner.read_tensor(tensor.name, values.emplace_back(tensor.size()));
        update.changed.push_back({tensor, values.back()});
    }
    actor.take_weights(update);
}

// Lets the arms start and end their timing under one another's load.
struct Gates {
    std::atomic<size_t> warm;
    std::atomic<size_t> done;
};

}  // namespace

// A learner, fed as the training loop would feed it.
class Workload::Trainee {
public:
    Trainee(const Workload& workload, const Point& point)
        : workload_(workload),
          learner_(workload.subject_.make_learner(point, workload.options_)),
          is_deferring_(learner_->defer_reports()) {}

    std::string description() const { return learner_->description(); }
    double fresh_samples() const {
        return static_cast<double>(taken_ * workload_.sent_samples_) / static_cast<double>(steps_);
    }

    // Returns milliseconds.
    double update() {
        const Stopwatch updating;
        const size_t updates = is_deferring_ ? kDeferredUpdates : 1;
        double losses = 0;
        for (size_t update = 0; update < updates; ++update) {
            const train::Step step = {.optimiser_step = steps_ + 1,
                                      .learning_rate = workload_.subject_.learning_rate,
                                      .steps_done = steps_};
            losses += train_on(*learner_, next_batch(), step);
            ++steps_;
        }
        if (!std::isfinite(is_deferring_ ? learner_->collect_report().loss_sum : losses)) {
            throw Error("the loss is not finite after {} updates; lower --lr", steps_ - 1);
        }
        return 1000 * updating.seconds() / static_cast<double>(updates);
    }

private:
    // As if played by the present weights.
    stream::Batch take() {
        return {
            workload_.sent_samples_, {.window = steps_}, workload_.payload(taken_++ % workload_.payloads_)};
    }

    stream::Batch next_batch() {
        train::Replay* replay = learner_->replay();
        if (!replay) {
            return take();
        }
        while (true) {
            if (const auto batch = replay->draw({steps_, steps_ * workload_.batch_})) {
                return *batch;
            }
            if (replay->is_finished()) {
                throw Error("the net's own limit on its training was reached after {} updates", steps_);
            }
            replay->absorb(take());
        }
    }

    const Workload& workload_;
    std::unique_ptr<train::Learner> learner_;
    bool is_deferring_;
    uint64_t steps_ = 0;
    size_t taken_ = 0;
};

Workload::Workload(const Subject& subject, size_t batch, Options options)
    : subject_(subject), options_(std::move(options)), batch_(batch) {
    const Family& family = *subject.family;
    options_.add("batch-size", std::to_string(batch));
    sent_samples_ = family.game ? family.game->batch_size(options_) : batch;
    payload_bytes_ = stream::payload_bytes(family.catalogue->encoding(subject.net), sent_samples_);
    const size_t wanted =
        family.game ? divide_up(kPlayedBatches * batch, sent_samples_) : subject.warm_up + subject.reps;
    payloads_ = std::clamp<size_t>(kWorkloadBytes / payload_bytes_, 1, wanted);
    try {
        memory_ = allocate_shared(payloads_ * round_up(payload_bytes_, kPayloadAlignment));
    } catch (const std::bad_alloc&) {
        return;
    }
    if (const auto answers =
            run_children(1, [&](size_t /*index*/) { return family.game ? play_games() : stream_files(); })) {
        producer_speed_ = answers->front().get<double>();
    }
}

std::span<std::byte> Workload::payload(size_t index) const {
    return {static_cast<std::byte*>(memory_.get()) + index * round_up(payload_bytes_, kPayloadAlignment),
            payload_bytes_};
}

// The first batch, with the start-up behind it, is not timed.
double Workload::time_producer(const std::function<void(std::span<std::byte>)>& fill) const {
    PageBuffer<std::byte> spare(payload_bytes_);
    fill(payload(0));
    const double start = processor_seconds();
    size_t filled = 1;
    for (; filled < payloads_ || processor_seconds() - start < kProducerSeconds; ++filled) {
        fill(filled < payloads_ ? payload(filled) : spare.span());
    }
    return static_cast<double>((filled - 1) * sent_samples_) / (processor_seconds() - start);
}

double Workload::stream_files() const {
    stream::StreamRequest request = {
        .net = subject_.net, .files = subject_.files, .batch_size = batch_, .seed = subject_.seed};
    std::optional<InputFile> built_in;
    if (request.files.empty()) {
        built_in = built_in_games(*subject_.family, options_);
        request.files = {fmt::format("/proc/self/fd/{}", built_in->descriptor())};
    }
    Log silent;
    const auto generator = subject_.family->encoder->open(request, options_, silent);
    return time_producer([&](std::span<std::byte> bytes) { generator->fill(bytes); });
}

double Workload::play_games() const {
    const auto actor =
        subject_.make_actor({.net = subject_.net,
                             .batch_size = sent_samples_,
                             .seed = subject_.seed,
                             .games = subject_.games.value_or(subject_.family->game->default_games())},
                            options_);
    hand_over_weights(*subject_.make_learner({.batch = batch_}, options_), *actor);
    return time_producer([&](std::span<std::byte> bytes) {
        while (!actor->has_batch()) {
            actor->advance();
        }
        actor->write_batch(bytes);
    });
}

std::optional<Timing> Workload::time(const Point& point) const {
    if (!producer_speed_) {
        return std::nullopt;
    }
    const auto shared = allocate_shared(sizeof(Gates));
    Gates& gates = *new (shared.get()) Gates();
    const auto answers = run_children(point.arms, [&](size_t /*arm*/) {
        Trainee trainee(*this, point);
        const auto work_until_all_reach = [&](std::atomic<size_t>& gate) {
            for (++gate; gate < point.arms;) {
                trainee.update();
            }
        };
        for (size_t update = 0; update < subject_.warm_up; ++update) {
            trainee.update();
        }
        work_until_all_reach(gates.warm);
        std::vector<double> times(subject_.reps);
        std::ranges::generate(times, [&] { return trainee.update(); });
        work_until_all_reach(gates.done);
        return nlohmann::json{
            {"times", times}, {"fresh", trainee.fresh_samples()}, {"learner", trainee.description()}};
    });
    if (!answers) {
        return std::nullopt;
    }
    std::vector<double> times;
    for (const nlohmann::json& answer : *answers) {
        std::ranges::copy(answer["times"].get<std::vector<double>>(), std::back_inserter(times));
    }
    const auto [median, spread] = median_and_spread(times);
    const double mean = std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
    return Timing{median, spread, answers->front()["fresh"], *producer_speed_, answers->front()["learner"],
                  mean};
}

}  // namespace plyline::bench
