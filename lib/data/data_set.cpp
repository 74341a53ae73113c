#include "data/data_set.h"

#include <algorithm>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/signals.h"
#include "data/cut_short.h"
#include "data/input_paths.h"
#include "data/window_plan.h"

namespace plyline::data {

void DataSet::add(const BlockFile& file) {
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + file.blocks());
    files_.push_back(&file);
    bytes_ += file.size();
}

std::string DataSet::name() const {
    const std::string& first = files_.front()->name();
    return files_.size() == 1 ? first : fmt::format("{} and {} more", first, files_.size() - 1);
}

size_t DataSet::index_of_file(uint64_t block) const {
    return std::ranges::upper_bound(ends_, block) - ends_.begin();
}

uint64_t DataSet::read_block(uint64_t block, const SampleSink& sink) const {
    const size_t index = index_of_file(block);
    return files_[index]->read_block(block - (index == 0 ? 0 : ends_[index - 1]), sink);
}

DataEstimate DataSet::take_census(const PositionFilter& filter, uint64_t most_blocks) const {
    constexpr uint64_t kRecordsPerBlock = 8192;
    const uint64_t visits = std::min(most_blocks, blocks());
    const uint64_t limit = kRecordsPerBlock * most_blocks / visits;
    const SpreadOrder order(blocks(), 0);
    DataEstimate census;
    uint64_t bytes = 0;
    // Inside a very long chunk, blocks own nothing.
    for (uint64_t place = 0; place < visits || (census.records == 0 && place < blocks()); ++place) {
        throw_if_stopped();
        uint64_t records = 0;
        PlaceholderZeros zeros(filter.settings());
        bytes += read_block(order.block_at(place), [&](std::span<Sample> run) {
            zeros.mark(run);
            for (const Sample& sample : run) {
                const double chance = filter.chance(sample);
                census.passing[sample.board.size()] += chance;
                census.squares[sample.board.size()] += chance * chance;
            }
            records += run.size();
            return records < limit;
        });
        census.records += static_cast<double>(records);
    }
    const double scale = static_cast<double>(bytes_) / static_cast<double>(bytes);
    census.records *= scale;
    for (size_t pieces = 0; pieces < census.passing.size(); ++pieces) {
        census.passing[pieces] *= scale;
        census.squares[pieces] *= scale;
    }
    return census;
}

std::vector<BlockFile> open_block_files(std::span<const std::string> paths, const Format* stated_format,
                                        Log& log, const LabelSettings& labels, SeeThreshold see) {
    if (paths.empty()) {
        throw UsageError("name at least one data file");
    }
    constexpr size_t kMostDescriptors = size_t{1} << 16;
    raise_descriptor_limit(kMostDescriptors);
    std::vector<BlockFile> files;
    std::vector<Truncated> skipped;
    Copies copies;
    for (size_t origin = 0; origin < paths.size(); ++origin) {
        const std::vector<std::string> named =
            stated_format ? std::vector{paths[origin]} : named_by(paths[origin]);
        for (const std::string& path : find_data_files(named, {}, log)) {
            throw_if_stopped();
            try {
                files.emplace_back(path, origin, stated_format, copies, log, labels, see);
            } catch (const Truncated& cut) {
                skipped.push_back(cut);
            }
        }
    }
    if (files.empty() && !skipped.empty()) {
        throw Truncated(skipped.front());
    }
    for (const Truncated& cut : skipped) {
        log.warn("{}", skipping_note(cut));
    }
    return files;
}

}  // namespace plyline::data
