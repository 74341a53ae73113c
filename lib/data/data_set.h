// Files whose blocks are numbered as one series.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "data/block_file.h"
#include "data/position_filter.h"

namespace plyline::data {

// Estimates for a whole data set.
struct DataEstimate {
    double records = 0;
    ByPieceCount passing = {};  // What all but the piece-count filter would keep.
    ByPieceCount squares = {};  // The sums of the squares of those chances.
};

class DataSet {
public:
    // The file must outlive this.
    void add(const BlockFile& file);

    // For messages: "a.binpack", or "a.binpack and 2 more".
    std::string name() const;
    uint64_t blocks() const { return ends_.back(); }
    const BlockFile& file_of(uint64_t block) const { return *files_[index_of_file(block)]; }
    uint64_t read_block(uint64_t block, const SampleSink& sink) const;

    // From the starts of up to `most_blocks` blocks, the same whatever the stream's seed. For files of one
    // format.
    DataEstimate take_census(const PositionFilter& filter, uint64_t most_blocks) const;

private:
    size_t index_of_file(uint64_t block) const;

    std::vector<const BlockFile*> files_;
    std::vector<uint64_t> ends_;  // Of each file's blocks.
    uint64_t bytes_ = 0;
};

// All of them, or an error. A path may be that of a folder or of a list of files.
std::vector<BlockFile> open_block_files(std::span<const std::string> paths, const Format* stated_format,
                                        Log& log, const LabelSettings& labels = {}, SeeThreshold see = {});

}  // namespace plyline::data
