#include "data/mixture.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/checksum.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"

namespace plyline::data {

Mixture::Mixture(const MixtureSettings& settings, Log& log)
    : shard_(settings.shard),
      files_(open_block_files(settings.paths, settings.format, log, settings.labels,
                              settings.filters.with_games.see_threshold)),
      filters_(settings.filters),
      sources_(std::max<size_t>(settings.weights.size(), 1)),
      plan_sources_(sources_.size()),
      samples_(sources_.size()),
      squares_(sources_.size()) {
    for (const BlockFile& file : files_) {
        if (settings.needs_clocks && !file.format().has_clocks()) {
            throw Error(
                "{}: {} has no halfmove clock, which this net's inputs need; train on the games that "
                "it was made from",
                file.name(), file.format().name);
        }
        const size_t source = std::min(file.origin(), sources_.size() - 1);
        sources_[source].add(file);
        PlanSource& planned = plan_sources_[source];
        planned.blocks += file.blocks();
        planned.weight = sources_.size() == 1 ? 1 : settings.weights[source];
        fingerprint_ =
            random_key(fingerprint_, file.fingerprint(), source, std::bit_cast<uint64_t>(planned.weight),
                       checksum(filter_of(file.format()).settings().describe()));
    }
    for (size_t source = 0; source < sources_.size(); ++source) {
        if (plan_sources_[source].blocks == 0) {
            throw Error("{}: it has a weight, but nothing in it is whole", settings.paths[source]);
        }
    }
    const std::vector<Group> groups = take_censuses();
    for (const Group& group : groups) {
        const Format& format = *group.format;
        if (filter_of(format).settings() != settings.filters.asked_of(format.detail)) {
            log.warn("{}: {}", group.data.name(), describe_missing_filters(format.name, format.detail));
        }
    }
    fit_piece_counts(groups);
    count_samples(groups, log);
    keep_shard();
}

std::vector<Mixture::Group> Mixture::take_censuses() const {
    std::vector<Group> groups;
    for (const BlockFile& file : files_) {
        const size_t source = std::min(file.origin(), sources_.size() - 1);
        const Format* format = &file.format();
        auto group = std::ranges::find_if(
            groups, [&](const Group& other) { return other.source == source && other.format == format; });
        if (group == groups.end()) {
            group = groups.insert(group, {.source = source, .format = format});
        }
        group->data.add(file);
    }
    const uint64_t blocks_each = std::clamp<uint64_t>(128 / groups.size(), 4, 32);
    for (Group& group : groups) {
        group.census = group.data.take_census(filter_of(*group.format), blocks_each);
    }
    return groups;
}

// The rates are those for the stream as a whole, in which each source counts by its weight.
void Mixture::fit_piece_counts(const std::vector<Group>& groups) {
    std::vector<double> passing(sources_.size());
    for (const Group& group : groups) {
        passing[group.source] +=
            std::accumulate(group.census.passing.begin(), group.census.passing.end(), 0.0);
    }
    ByPieceCount frequencies = {};
    for (const Group& group : groups) {
        const double scale = plan_sources_[group.source].weight / std::max(passing[group.source], 1.0);
        for (size_t pieces = 0; pieces < frequencies.size(); ++pieces) {
            frequencies[pieces] += scale * group.census.passing[pieces];
        }
    }
    filters_.fit_piece_counts(frequencies);
}

void Mixture::count_samples(const std::vector<Group>& groups, Log& log) {
    // Below this a batch would take minutes.
    constexpr double kLeastKeptShare = 1e-5;
    for (const Group& group : groups) {
        const PositionFilter& filter = filter_of(*group.format);
        double samples = 0;
        for (size_t pieces = 0; pieces < group.census.passing.size(); ++pieces) {
            const double rate = filter.piece_count_rate(pieces);
            samples += group.census.passing[pieces] * rate;
            squares_[group.source] += group.census.squares[pieces] * rate * rate;
        }
        const double share = samples / group.census.records;
        if (share < kLeastKeptShare && filter.settings() == FilterSettings()) {
            throw Error("{}: no position has a score", group.data.name());
        }
        if (share < kLeastKeptShare) {
            throw Error("{}: the filters drop {}every position ({}); loosen them or give --no-filters",
                        group.data.name(), share > 0 ? "nearly " : "", filter.settings().describe());
        }
        log.info("{}: about {} positions as {}; the filters ({}) keep {:.3g}%", group.data.name(),
                 format_count(static_cast<uint64_t>(group.census.records)), group.format->name,
                 filter.settings().describe(), 100 * share);
        plan_sources_[group.source].records += group.census.records;
        plan_sources_[group.source].samples += samples;
        samples_[group.source] += samples;
    }
}

void Mixture::keep_shard() {
    // With fewer, a shard might have none, and its stream would never give a batch.
    constexpr double kLeastSamples = 16;
    for (size_t source = 0; source < sources_.size() && !shard_.is_whole(); ++source) {
        PlanSource& planned = plan_sources_[source];
        planned.samples /= static_cast<double>(shard_.count);
        if (planned.samples < kLeastSamples) {
            throw Error("{}: too few positions to share among {} shards", sources_[source].name(),
                        shard_.count);
        }
        if (shard_.can_take_whole(planned.blocks)) {
            planned.blocks = shard_.items_among(planned.blocks);
            planned.records /= static_cast<double>(shard_.count);
        }
    }
}

double Mixture::samples_in_pass() const {
    return std::accumulate(samples_.begin(), samples_.end(), 0.0);
}

// One over the chance that two samples of the stream are the same record.
double Mixture::usable_positions() const {
    double weights = 0;
    double coincidence = 0;
    for (size_t source = 0; source < sources_.size(); ++source) {
        const double passes = plan_sources_[source].weight / samples_[source];
        weights += plan_sources_[source].weight;
        coincidence += passes * passes * squares_[source];
    }
    return weights * weights / coincidence;
}

std::vector<Sample> Mixture::draw_validation_samples(const DrawSettings& settings) const {
    const double weights = sum_of(plan_sources_, &PlanSource::weight);
    std::vector<std::vector<Sample>> drawn;
    auto total = static_cast<double>(settings.samples);
    for (size_t source = 0; source < sources_.size(); ++source) {
        const double share = plan_sources_[source].weight / weights;
        DrawSettings own = settings;
        own.samples = static_cast<size_t>(std::ceil(share * static_cast<double>(settings.samples)));
        drawn.push_back(data::draw_validation_samples(sources_[source], filters_, own));
        if (!drawn.back().empty()) {
            total = std::min(total, static_cast<double>(drawn.back().size()) / share);
        }
    }
    std::vector<Sample> samples;
    for (size_t source = 0; source < sources_.size(); ++source) {
        const auto count = static_cast<size_t>(total * plan_sources_[source].weight / weights);
        std::ranges::copy(drawn[source] | std::views::take(count), std::back_inserter(samples));
    }
    Random(0).shuffle(std::span(samples));
    // The allocator would keep the small blocks of a large draw, which are several times its result.
    malloc_trim(0);
    return samples;
}

void Mixture::hold_out(double validation_share, std::span<const Sample> validated) {
    validation_share_ = validation_share;
    barred_ = HeldOutPositions(validated);
    // The allocator would keep what drawing them took, beside the memory that the shuffle is allowed.
    malloc_trim(0);
}

void Mixture::take_held_out(double validation_share) {
    validation_share_ = validation_share;
    takes_held_out_ = true;
}

bool Mixture::leaves_enough() const {
    constexpr uint64_t kEnoughRecords = 1 << 16;
    constexpr double kLeastPart = 0.25;  // Of what the share should leave.
    const DataSet& data = sources_.front();
    uint64_t records = 0;
    uint64_t left = 0;
    const SampleSink count = [&](std::span<Sample> run) {
        left += barred_.remove_from(run).size();
        return true;
    };
    for (uint64_t block = 0; block < data.blocks() && records < kEnoughRecords; ++block) {
        GameDealer dealer(validation_share_, false, count);
        data.read_block(block, [&](std::span<Sample> run) {
            records += run.size();
            return dealer.add(run) && records < kEnoughRecords;
        });
        dealer.finish();
    }
    return static_cast<double>(left) > kLeastPart * (1 - validation_share_) * static_cast<double>(records);
}

void Mixture::read_block(size_t source, uint64_t block, uint64_t key, const SampleSink& sink) const {
    const bool takes_whole = shard_.can_take_whole(sources_[source].blocks());
    block = takes_whole ? shard_.item(block) : block;
    // So that blocks of a few records each do not all favour one shard.
    uint64_t number = random_key(block) >> 32;
    const PositionFilter& filter = filter_of(sources_[source].file_of(block).format());
    uint64_t records = 0;
    const SampleSink select = [&](std::span<Sample> run) {
        if (!takes_whole) {
            size_t kept = 0;
            for (const Sample& sample : run) {
                if (shard_.has(number++)) {
                    run[kept++] = sample;
                }
            }
            run = run.first(kept);
        }
        return sink(
            barred_.remove_from(filter.apply(run, key, std::exchange(records, records + run.size()))));
    };
    PlaceholderZeros zeros(filter.settings());
    GameDealer dealer(validation_share_, takes_held_out_, select);
    sources_[source].read_block(block, [&](std::span<Sample> run) {
        zeros.mark(run);
        return validation_share_ > 0 ? dealer.add(run) : select(run);
    });
    dealer.finish();
}

}  // namespace plyline::data
