#include "train/toy_family.h"

#include <fcntl.h>

#include <array>
#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/bytes.h"
#include "core/command_line.h"
#include "core/random.h"
#include "core/text.h"
#include "train/model/host_store.h"
#include "train/run/run_checkpoints.h"

namespace plyline::train {
namespace {

stream::Encoding toy_encoding() {
    return {"toy", {{"sample", stream::ElementType::f32}}};
}

class ToyCatalogue final : public NetCatalogue {
public:
    std::vector<std::string> names() const override { return {"toy"}; }
    std::string resolve(const std::string& typed, const Options& /*options*/) const override { return typed; }
    stream::Encoding encoding(const std::string& /*net*/) const override { return toy_encoding(); }
    std::vector<std::pair<std::string, std::string>> recipe(const std::string& /*net*/) const override {
        return {{"lr", "0.05"}, {"epochs", "1"}};
    }
    std::vector<Flag> training_flags() const override { return {}; }
    std::string validation_measure(const Options& /*options*/) const override { return ""; }
};

// NOLINTNEXTLINE(misc-multiple-inheritance): both are interfaces, with a few defaults.
class ToyLearner : public StoredLearner, public Replay {
public:
    explicit ToyLearner(const LearnerRequest& request)
        : store_(
              std::array{Parameter{{"weight", {1}}}}, request.optimiser,
              [](size_t /*index*/) { return plain_layout({"weight", {1}}, 1); }, pool_),
          is_replaying_(request.net == "toy:replay") {}

    std::string description() const override { return "toy"; }

    double gradient(const stream::Batch& batch, const Step& step) override {
        float& sum = value_in(Slot::gradient);
        sum = (step.part == 0 ? 0 : sum) +
              static_cast<float>(2 * miss(batch) / static_cast<double>(step.parts));
        return validate(batch);
    }

    double validate(const stream::Batch& batch) override {
        figures_[0].value = value_in(Slot::weights);
        return miss(batch) * miss(batch);
    }

    std::span<const Figure> figures() const override {
        return std::span(figures_).first(is_replaying_ ? 1 : 0);
    }
    Replay* replay() override { return is_replaying_ ? this : nullptr; }

    // Every second batch is trained on three times, and the others not at all.
    void absorb(const stream::Batch& batch) override {
        kept_.assign(batch.payload.begin(), batch.payload.end());
        uses_left_ = batch.end.batches % 2 == 0 ? 3 : 0;
    }

    std::optional<stream::Batch> draw(RunPosition /*done*/) override {
        if (uses_left_ == 0) {
            return std::nullopt;
        }
        --uses_left_;
        return stream::Batch{.samples = 1, .payload = kept_};
    }

private:
    HostStore& store() const override { return store_; }
    float& value_in(Slot slot) const { return store_.all(slot).front(); }

    double miss(const stream::Batch& batch) const {
        return value_in(Slot::weights) - load_little<float>(batch.payload.data());
    }

    ThreadPool pool_ = ThreadPool(1);
    mutable HostStore store_;
    bool is_replaying_;
    std::vector<std::byte> kept_;
    int uses_left_ = 0;
    std::array<Figure, 1> figures_ = {{{"weight"}}};
};

class LateToyLearner final : public ToyLearner {
public:
    LateToyLearner(const LearnerRequest& request, std::vector<uint64_t>& collected_after)
        : ToyLearner(request), collected_after_(collected_after) {}

    bool defer_reports() override { return true; }

    double gradient(const stream::Batch& batch, const Step& step) override {
        late_.loss_sum += ToyLearner::gradient(batch, step) / static_cast<double>(step.parts);
        ++late_.batches;
        sums_.add(ToyLearner::figures());
        steps_ = step.steps_done + 1;
        has_figures_ = false;
        return 0;
    }

    double validate(const stream::Batch& batch) override {
        has_figures_ = true;
        return ToyLearner::validate(batch);
    }

    std::span<const Figure> figures() const override {
        return has_figures_ ? ToyLearner::figures() : std::span<const Figure>();
    }

    LateReport collect_report() override {
        collected_after_.push_back(steps_);
        late_.figures = std::exchange(sums_, {}).results();
        return std::exchange(late_, {});
    }

private:
    std::vector<uint64_t>& collected_after_;
    LateReport late_;
    FigureSums sums_;
    uint64_t steps_ = 0;
    bool has_figures_ = false;
};

class ToySource final : public stream::BatchSource {
public:
    ToySource(ToyStream stream, const stream::SourceRequest& request)
        : stream_(std::move(stream)),
          cursor_{.fingerprint = stream_.fingerprint},
          payload_(stream::payload_bytes(toy_encoding(), stream_.batch_size)) {
        for (const stream::Cursor& cursor : request.resume) {
            cursor_ = cursor.fingerprint == cursor_.fingerprint ? cursor : cursor_;
        }
    }

    std::optional<stream::Batch> next(std::chrono::milliseconds /*patience*/) override {
        if (stream_.on_request) {
            stream_.on_request(cursor_.batches);
        }
        has_ended_ = cursor_.batches == stream_.batches;
        if (has_ended_ && stream_.breaks) {
            throw Error("the toy stream broke");
        }
        if (has_ended_) {
            return std::nullopt;
        }
        ++cursor_.batches;
        const double sample = 0.5 + Random(random_key(cursor_.fingerprint, cursor_.batches)).uniform();
        store_little(payload_.data(),
                     cursor_.batches == stream_.poisoned_batch ? NAN : static_cast<float>(sample));
        return stream::Batch{stream_.batch_size, cursor_, payload_};
    }

    bool has_ended() const override { return has_ended_; }

private:
    ToyStream stream_;
    stream::Cursor cursor_;
    std::vector<std::byte> payload_;
    bool has_ended_ = false;
};

stream::ValidationSource toy_validation_set(float sample) {
    std::vector<std::byte> payload(stream::payload_bytes(toy_encoding(), 1));
    store_little(payload.data(), sample);
    return stream::source_of({{{1, payload}}});
}

}  // namespace

Summary ToyRun::train(const std::string& flags, const ToyStream& stream, bool names_net) {
    Command command = {.name = "toy", .flags = training_flags()};
    command.add_flags(optimiser_flags());
    std::vector<std::string> arguments = {"--run", folder_.path("run")};
    const std::string typed = (names_net ? "--net toy " : "") + flags;
    for (const std::string_view word : split_words(typed)) {
        arguments.emplace_back(arguments.back() == "--validate" ? folder_.write(std::string(word), "")
                                                                : word);
    }
    Options options = parse_command_line(command, arguments, {});

    const Descriptor log_file(open(folder_.write("log", "").c_str(), O_WRONLY | O_CLOEXEC));
    Log log("toy", log_file.get());
    choose_net(options, [] { return "toy"; });
    const ToyCatalogue catalogue;
    const TrainSettings settings = parse_train_settings(options, catalogue, log, {}, {kept_defaults(path())});
    const TrainerParts parts = {
        .make_learner = [&](const LearnerRequest& request) -> std::unique_ptr<Learner> {
            return defers ? std::make_unique<LateToyLearner>(request, collected_after)
                          : std::make_unique<ToyLearner>(request);
        },
        .find_initial_weights =
            [&] {
                const auto checkpoint =
                    std::make_shared<Checkpoint>(open_checkpoint(*settings.init, {}, log));
                const auto read = [checkpoint](const TensorInfo& tensor, std::span<float> values) {
                    checkpoint->read(tensor, values);
                };
                return FoundWeights{.weights = {.net = checkpoint->text("net"), .read = read},
                                    .file = checkpoint->name()};
            },
        .load_validation_set =
            [&](const SettingsRecord& /*filters*/) { return toy_validation_set(validation_sample); },
        .open_source =
            [&](const stream::SourceRequest& request) {
                return std::make_unique<ToySource>(stream, request);
            },
    };
    return train_run(settings, parts, log);
}

std::vector<float> ToyRun::state() const {
    Log log;
    const Checkpoint checkpoint = open_checkpoint(path(), {}, log);
    std::vector<float> values;
    for (const TensorInfo& tensor : checkpoint.tensors()) {
        checkpoint.read(tensor, {&values.emplace_back(), 1});
    }
    return values;
}

std::vector<double> ToyRun::metrics(const std::string& field) const {
    const std::string text = file_contents(path("metrics.jsonl"));
    std::vector<double> values;
    for (const std::string_view line : split_words(text)) {
        const nlohmann::json object = nlohmann::json::parse(line);
        if (object.contains(field)) {
            values.push_back(object.at(field));
        }
    }
    return values;
}

}  // namespace plyline::train
