#include "nnue/validation_source.h"

#include <algorithm>
#include <memory>

#include "core/bytes.h"
#include "core/signals.h"
#include "core/thread_pool.h"
#include "nnue/crowded_positions.h"
#include "nnue/sparse_rows.h"

namespace plyline::nnue {
namespace {

class ValidationEncoder {
public:
    ValidationEncoder(const FeatureSet& features, const stream::StreamRequest& request)
        : features_(features),
          rows_(features),
          batch_size_(request.batch_size),
          threads_(std::clamp<size_t>(request.threads, 1, kMostThreads)),
          parts_(kBatchesPerThread * threads_.size()) {}

    // Whether the visitor wants more.
    bool send(std::span<const data::Sample> samples, const stream::BatchVisitor& visit) {
        while (!samples.empty()) {
            const size_t batches = std::min(parts_.size(), divide_up(samples.size(), batch_size_));
            threads_.run(batches, [&](size_t batch, size_t /*thread*/) {
                const std::span<const data::Sample> rest = samples.subspan(batch * batch_size_);
                encode(rest.first(std::min(rest.size(), batch_size_)), parts_[batch]);
            });
            for (const stream::ValidationSet::Part& part : std::span(parts_).first(batches)) {
                throw_if_stopped();
                if (!visit({.samples = part.samples, .payload = part.payload})) {
                    return false;
                }
            }
            samples = samples.subspan(std::min(samples.size(), batches * batch_size_));
        }
        return true;
    }

private:
    static constexpr size_t kMostThreads = 16;
    static constexpr size_t kBatchesPerThread = 2;

    void encode(std::span<const data::Sample> samples, stream::ValidationSet::Part& part) const {
        part.payload.assign(payload_bytes(sparse_encoding(features_), samples.size()), std::byte{0});
        part.samples =
            write_uncrowded(rows_, samples, WritableSparseBatch(part.payload, samples.size(), features_));
        // The layout depends on the number of samples.
        if (part.samples > 0 && part.samples < samples.size()) {
            encode(without_crowded({samples.begin(), samples.end()}, features_), part);
        }
    }

    const FeatureSet& features_;
    SparseRowWriter rows_;
    size_t batch_size_;
    ThreadPool threads_;
    std::vector<stream::ValidationSet::Part> parts_;
};

bool has_more_samples_than(const data::Mixture& mixture, size_t most, size_t threads) {
    size_t count = 0;
    mixture.scan_validation_samples(threads, [&](std::span<const data::Sample> samples) {
        count += samples.size();
        return count <= most;
    });
    return count > most;
}

}  // namespace

stream::ValidationSource open_validation_source(const data::MixtureSettings& data, const FeatureSet& features,
                                                const stream::StreamRequest& request, size_t samples,
                                                size_t most_drawn) {
    Log silent;
    const auto mixture = std::make_shared<const data::Mixture>(data, silent);
    if (samples > most_drawn && has_more_samples_than(*mixture, most_drawn, request.threads)) {
        return {[=](const stream::BatchVisitor& visit) {
            ValidationEncoder encoder(features, request);
            size_t left = samples;
            mixture->scan_validation_samples(request.threads, [&](std::span<const data::Sample> some) {
                some = some.first(std::min(some.size(), left));
                left -= some.size();
                return encoder.send(some, visit) && left > 0;
            });
        }};
    }
    const auto drawn = std::make_shared<const std::vector<data::Sample>>(without_crowded(
        mixture->draw_validation_samples({.samples = samples, .threads = request.threads}), features));
    return {
        [=](const stream::BatchVisitor& visit) { ValidationEncoder(features, request).send(*drawn, visit); }};
}

}  // namespace plyline::nnue
