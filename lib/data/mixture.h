// The data of a stream: its files, how they are mixed, and the filters fitted to them.
#pragma once

#include <string>
#include <vector>

#include "core/shard.h"
#include "data/data_set.h"
#include "data/hold_out.h"
#include "data/validation_draw.h"
#include "data/window_plan.h"

namespace plyline::data {

struct MixtureSettings {
    std::vector<std::string> paths;
    const Format* format = nullptr;  // Null to tell each file's by its name or content.
    std::vector<double> weights;     // One for each file, or none to mix them by size.
    FilterRecipe filters;
    Shard shard;
    LabelSettings labels;
    bool needs_clocks = false;  // Refuses a format that has none.
};

class Mixture {
public:
    // Logs what the filters keep, and throws Error if that is nothing.
    Mixture(const MixtureSettings& settings, Log& log);

    // One for all the files, or with weights one for each. They count only what is in the shard.
    const std::vector<PlanSource>& plan_sources() const { return plan_sources_; }

    // Of the files' contents, the weights and the filters.
    uint64_t fingerprint() const { return fingerprint_; }

    // What the filters keep in one pass over all shards.
    double samples_in_pass() const;

    // About how many different positions the stream draws on. A position that the filters seldom keep counts
    // for little, and a small file with a large weight makes the whole count for less.
    double usable_positions() const;

    // From each source by its weight.
    std::vector<Sample> draw_validation_samples(const DrawSettings& settings) const;

    // For a mixture without weights.
    void scan_validation_samples(size_t threads, const SampleVisitor& visit) const {
        data::scan_validation_samples(sources_.front(), filters_, threads, visit);
    }

    // From now on, leaves out that share of the games, and these positions wherever they occur. Not while
    // blocks are being read, as for the next.
    void hold_out(double validation_share, std::span<const Sample> validated);

    // From now on, gives only that share of the games.
    void take_held_out(double validation_share);

    // Whether a fair part of the data's start is still given, which is not so if it repeats a few games.
    bool leaves_enough() const;

    // Gives the sink what the filters keep of a block. Safe from several threads at once.
    void read_block(size_t source, uint64_t block, uint64_t key, const SampleSink& sink) const;

private:
    // The files of one source that have one format, and so are alike in density and in their filter.
    struct Group {
        size_t source = 0;
        const Format* format = nullptr;
        DataSet data;
        DataEstimate census;
    };

    std::vector<Group> take_censuses() const;
    void fit_piece_counts(const std::vector<Group>& groups);
    void count_samples(const std::vector<Group>& groups, Log& log);
    void keep_shard();
    const PositionFilter& filter_of(const Format& format) const { return filters_.of(format.detail); }

    Shard shard_;
    std::vector<BlockFile> files_;
    FiltersByDetail filters_;
    std::vector<DataSet> sources_;
    std::vector<PlanSource> plan_sources_;
    std::vector<double> samples_;  // By source, over all shards: the sum of the chances of being kept,
    std::vector<double> squares_;  // and of their squares.
    uint64_t fingerprint_ = 0;
    double validation_share_ = 0;
    bool takes_held_out_ = false;
    HeldOutPositions barred_;
};

}  // namespace plyline::data
