#include "train/loop/validator.h"

#include <cmath>
#include <filesystem>

#include "core/signals.h"
#include "stream/batch_source.h"

namespace plyline::train {
namespace {

// Fixed, so that a data file gives the same samples and the same sum whatever the run's own flags are.
constexpr size_t kValidationBatchSize = 4096;
constexpr uint64_t kValidationSeed = 0;

stream::ValidationSource saved_stream_source(const TrainSettings& settings, Log& log) {
    const std::string& path = *settings.validation_file;
    const stream::SourceRequest request = {.net = settings.learner.net, .encoding = settings.encoding};
    std::error_code ignored;
    const bool is_file = std::filesystem::is_regular_file(path, ignored);
    const auto read = [path, request, is_file, &log](const stream::BatchVisitor& visit) {
        Log silent;  // A file may be opened for each validation.
        const auto source = stream::open_stream(path, request, is_file ? silent : log);
        for (bool wants_more = true; wants_more && !source->has_ended();) {
            throw_if_stopped();
            const std::optional<stream::Batch> batch = source->next(std::chrono::seconds(1));
            wants_more = !batch || visit(*batch);
        }
    };
    return {.read = read, .is_repeatable = is_file};
}

}  // namespace

stream::ValidationSource load_validation_set(const TrainSettings& settings, const stream::Encoder* encoder,
                                             const SettingsRecord& filters, Log& log) {
    const std::string& path = *settings.validation_file;
    std::error_code ignored;
    // A pipe, as from <(batch-stream ...), cannot be looked at and then read again.
    if (encoder == nullptr || std::filesystem::is_fifo(path, ignored) || stream::is_saved_stream(path)) {
        return saved_stream_source(settings, log);
    }
    Options options;
    for (const auto& [name, value] : filters) {
        options.add(name, value, "the stream");
    }
    return encoder->read_validation_set({.net = settings.learner.net,
                                         .files = {path},
                                         .batch_size = kValidationBatchSize,
                                         .seed = kValidationSeed,
                                         .threads = settings.learner.threads},
                                        settings.validation_size, options);
}

Validator::Validator(stream::ValidationSource source, size_t samples, std::string name,
                     const TrainSettings& settings, double validation_share)
    : samples_(std::move(source), samples, settings.encoding, std::move(name), settings.validation_measure),
      validation_share_(validation_share) {}

std::optional<Validation> Validator::measure(Learner& learner) const {
    double total = 0;
    FigureSums figures;
    const stream::BatchVisitor add_batch = [&](const stream::Batch& batch) {
        throw_if_stopped();
        try {
            total += learner.validate(batch) * static_cast<double>(batch.samples);
            figures.add(learner.figures(), static_cast<double>(batch.samples));
        } catch (const Error& error) {
            throw Error("{}: {}", samples_.name(), error.what());
        }
        return true;
    };
    try {
        samples_.read(add_batch);
    } catch (const Interrupted&) {
        return std::nullopt;
    }
    if (!std::isfinite(total)) {
        throw NotFinite("the validation loss is not finite");
    }
    return Validation{identity(), total / static_cast<double>(samples()), figures.results()};
}

}  // namespace plyline::train
