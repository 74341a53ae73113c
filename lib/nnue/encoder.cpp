#include "nnue/encoder.h"

#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/checksum.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "data/filter_flags.h"
#include "data/label_flags.h"
#include "data/sample_stream.h"
#include "nnue/crowded_positions.h"
#include "nnue/description/shape.h"
#include "nnue/entry_traits.h"
#include "nnue/sparse_rows.h"
#include "nnue/validation_source.h"
#include "stream/hold_out_flags.h"

namespace plyline::nnue {
namespace {

FeatureSet streamed_features(const std::string& net, const std::optional<std::string>& features) {
    if (!net.empty()) {
        return *(features ? parse_shape(net, *features) : parse_shape(net)).features;
    }
    if (!features) {
        throw UsageError("give --net or --features");
    }
    return find_feature_set(*features);
}

std::optional<double> pawn_score_of(const std::string& net) {
    return net.empty() ? std::nullopt : std::optional(entry_traits(net).pawn_score);
}

std::vector<double> read_file_weights(const Options& options, size_t files) {
    constexpr double kWidestRatio = 1e6;
    const std::optional<std::string> text = options.text("weights");
    if (!text) {
        return {};
    }
    std::vector<double> weights = map_to_vector(
        split(*text, ','), [](std::string_view word) { return parse_real(trim(word)).value_or(0); });
    const auto [least, most] = std::ranges::minmax(weights);
    if (weights.size() != files || least <= 0 || most / least > kWidestRatio) {
        options.refuse("weights",
                       fmt::format("a list of {} positive numbers within a factor of a million, one for "
                                   "each file, with commas between",
                                   files));
    }
    for (double& weight : weights) {
        weight /= most;
    }
    return weights;
}

data::MixtureSettings read_mixture_settings(const stream::StreamRequest& request, const Options& options,
                                            const FeatureSet& features) {
    const data::FilterRecipe usual =
        request.net.empty() ? default_filters(features) : entry_traits(request.net).filters;
    return {.paths = request.files,
            .format = data::format_option(options, "input-format"),
            .weights = read_file_weights(options, request.files.size()),
            .filters = data::read_filter_flags(options, usual, usual),
            .shard = request.shard,
            .labels = data::read_label_flags(options, pawn_score_of(request.net)),
            .needs_clocks = features.needs_clock()};
}

// Those that decide which samples a file gives, and with what labels.
std::vector<Flag> selecting_flags() {
    std::vector<Flag> flags = data::label_flags();
    std::ranges::move(data::filter_flags(), std::back_inserter(flags));
    return flags;
}

// Moves those that are among `some` to the front, and counts them.
size_t put_first(std::vector<data::Sample>& samples, const std::vector<data::Sample>& some) {
    const data::HeldOutPositions positions(some);
    return samples.size() - std::ranges::stable_partition(samples, [&](const data::Sample& sample) {
                                return positions.contains(sample);
                            }).size();
}

class SparseBatchGenerator final : public stream::BatchGenerator {
public:
    SparseBatchGenerator(const FeatureSet& features, size_t batch_size, const data::MixtureSettings& mixture,
                         const data::ShuffleSettings& shuffle, Log& log)
        : samples_(mixture, shuffle, log),
          features_(features),
          rows_(features),
          row_threads_(features.has_relations() ? shuffle.threads : 1),
          drawn_(row_threads_.size() > 1 ? batch_size : data::kRunSamples),
          crowded_(log),
          header_{sparse_encoding(features), batch_size,
                  random_key(samples_.fingerprint(), checksum(features.name), batch_size)} {}

    // Call once, before any other method.
    void hold_games_out(const Options& options, size_t threads, Log& log) {
        // Some 600 games, which take as long to validate on as one step takes.
        constexpr size_t kHeldOutSamples = 1 << 15;
        data::Mixture& mixture = samples_.mixture();
        const std::optional<double> stated = stream::stated_validation_share(options);
        double share = stated.value_or(stream::default_validation_share(mixture.samples_in_pass()));
        const auto draw = [&](double games) {
            return without_crowded(mixture.draw_validation_samples({games, kHeldOutSamples, threads}),
                                   features_);
        };
        if (share > 0) {
            held_out_ = draw(share);
        }
        const size_t always_held_out = share > stream::kUsualValidationShare
                                           ? put_first(held_out_, draw(stream::kUsualValidationShare))
                                           : held_out_.size();
        if (options.is_on("held-out")) {
            if (held_out_.empty()) {
                throw Error("no game is held out at --validation-share {}", share);
            }
            mixture.take_held_out(share);
            header_.fingerprint = random_key(header_.fingerprint, std::bit_cast<uint64_t>(-share));
            return;
        }
        mixture.hold_out(share, held_out_);
        if (share > 0 && !mixture.leaves_enough()) {
            if (stated) {
                throw Error("--validation-share {} leaves next to nothing of this data to train on", share);
            }
            log.info("the data has too few different games to hold any out");
            share = 0;
            held_out_.clear();
            mixture.hold_out(0, {});
        }
        header_.data = {
            .identity = mixture.fingerprint(),
            .positions = static_cast<uint64_t>(std::ceil((1 - share) * mixture.usable_positions())),
            .filters = stream::given_flags(selecting_flags(), options),
            .validation_share = share,
            .held_out = held_out_.size(),
            .always_held_out = std::min(always_held_out, held_out_.size())};
        if (share > 0) {
            header_.data->whole_fingerprint = stated ? std::nullopt : std::optional(header_.fingerprint);
            header_.fingerprint = random_key(header_.fingerprint, std::bit_cast<uint64_t>(share));
        }
    }

    const stream::StreamHeader& header() const override { return header_; }

    void seek(const stream::Cursor& cursor) override {
        batches_ = cursor.batches;
        samples_.seek({cursor.window, static_cast<uint32_t>(cursor.offset >> 32),
                       static_cast<uint32_t>(cursor.offset)});
        if (cursor.fingerprint != header_.fingerprint) {
            header_.become_whole();
            samples_.mixture().hold_out(0, {});
        }
    }

    void fill_held_out(size_t first, size_t count, std::span<std::byte> payload) const override {
        write_uncrowded(rows_, std::span(held_out_).subspan(first, count),
                        WritableSparseBatch(payload, header_.batch_size, features_));
    }

    stream::Cursor fill(std::span<std::byte> payload) override {
        const WritableSparseBatch batch(payload, header_.batch_size, features_);
        stream::clear_padding(payload, header_.encoding, header_.batch_size);
        for (size_t first = 0; first < header_.batch_size;) {
            const auto samples = std::span(drawn_).first(std::min(drawn_.size(), header_.batch_size - first));
            samples_.read(samples);
            first += write_rows(samples, batch, first);
        }
        const data::SampleStream::Place place = samples_.place();
        return {header_.fingerprint, ++batches_, place.window, uint64_t{place.part} << 32 | place.sample};
    }

private:
    // Returns how many it wrote. A crowded position moves all the later ones, which are then written again.
    size_t write_rows(std::span<const data::Sample> samples, const WritableSparseBatch& batch, size_t first) {
        const size_t runs = divide_up(samples.size(), data::kRunSamples);
        const auto run_at = [&](size_t index) {
            const std::span<const data::Sample> rest = samples.subspan(index * data::kRunSamples);
            return rest.first(std::min(rest.size(), data::kRunSamples));
        };
        std::atomic<bool> has_crowded = false;
        row_threads_.run(runs, [&](size_t index, size_t /*thread*/) {
            rows_.write(run_at(index), batch, first + index * data::kRunSamples,
                        [&](const data::Sample& /*sample*/) { has_crowded = true; });
        });
        if (!has_crowded) {
            crowded_.note_written(samples.size());
            return samples.size();
        }
        size_t written = 0;
        for (size_t index = 0; index < runs; ++index) {
            const size_t count = rows_.write(run_at(index), batch, first + written,
                                             [this](const data::Sample& sample) { crowded_.add(sample); });
            crowded_.note_written(count);
            written += count;
        }
        return written;
    }

    data::SampleStream samples_;
    FeatureSet features_;
    SparseRowWriter rows_;
    // Threats take far longer to list than their positions take to draw. Other rows stay within the cache.
    ThreadPool row_threads_;
    std::vector<data::Sample> drawn_;
    CrowdedPositions crowded_;
    stream::StreamHeader header_;
    std::vector<data::Sample> held_out_;
    uint64_t batches_ = 0;
};

class SparseEncoder final : public stream::Encoder {
public:
    std::vector<Flag> flags() const override {
        std::vector<Flag> flags = {
            {"features", "NAME", "A feature set, such as HalfKAv2_hm (default: that of --net)."},
            {"input-format", "NAME", "One of " + data::format_names() + " (default: by name or content)."},
            {"weights", "X,Y,...",
             "Each file's share of the stream (default: in proportion to its positions)."},
            {"shuffle-memory", "BYTES", "The memory for decoding and shuffling (default 256M)."},
        };
        std::ranges::move(selecting_flags(), std::back_inserter(flags));
        std::ranges::move(stream::hold_out_flags(), std::back_inserter(flags));
        return flags;
    }

    std::unique_ptr<stream::BatchGenerator> open(const stream::StreamRequest& request, const Options& options,
                                                 Log& log) const override {
        const FeatureSet features = streamed_features(request.net, options.text("features"));
        const data::MixtureSettings mixture = read_mixture_settings(request, options, features);
        data::ShuffleSettings shuffle = {.seed = request.shard.mixed_into(request.seed),
                                         .threads = request.threads};
        shuffle.memory = options.bytes("shuffle-memory").value_or(shuffle.memory);
        if (shuffle.memory < data::ShuffleSettings::kLeastMemory) {
            options.refuse("shuffle-memory", "at least " + format_bytes(data::ShuffleSettings::kLeastMemory));
        }
        auto generator =
            std::make_unique<SparseBatchGenerator>(features, request.batch_size, mixture, shuffle, log);
        generator->hold_games_out(options, request.threads, log);
        return generator;
    }

    stream::ValidationSource read_validation_set(const stream::StreamRequest& request, size_t samples,
                                                 const Options& options) const override {
        const FeatureSet features = streamed_features(request.net, std::nullopt);
        return open_validation_source(read_mixture_settings(request, options, features), features, request,
                                      samples);
    }
};

}  // namespace

const stream::Encoder& encoder() {
    static const SparseEncoder instance;
    return instance;
}

}  // namespace plyline::nnue
