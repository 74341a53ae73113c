#include "data/window_plan.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/bytes.h"
#include "core/error.h"
#include "core/random.h"

namespace plyline::data {
namespace {

// Numbers that no simple fraction comes near, so that their multiples never bunch: (sqrt 5 - 1) / 2,
// sqrt 2 - 1, (5 - sqrt 5) / 10, sqrt 3 - 1, and one minus each.
constexpr std::array<double, 8> kSpreadingSteps = {0.6180339887, 0.4142135624, 0.2763932023, 0.7320508076,
                                                   0.3819660113, 0.5857864376, 0.7236067977, 0.2679491924};

// Blocks vary, and a window that overflows must be decoded again.
constexpr double kPlannedFill = 0.9;

// Under strict filters a window stays part empty rather than delay the first batch, or a seek, for long.
constexpr double kMostRecordsPerSlot = 8;

}  // namespace

SpreadOrder::SpreadOrder(uint64_t blocks, uint64_t key) : blocks_(blocks) {
    Random random(key);
    first_ = random.below(blocks);
    const double step = kSpreadingSteps[random.below(kSpreadingSteps.size())];
    stride_ = static_cast<uint64_t>(static_cast<double>(blocks) * step);
    while (std::gcd(stride_, blocks) != 1) {
        ++stride_;
    }
}

uint64_t SpreadOrder::block_at(uint64_t place) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<uint64_t>((first_ + static_cast<Wide>(place) * stride_) % blocks_);
}

WindowPlan::WindowPlan(std::vector<PlanSource> sources, size_t pages, size_t page_samples, uint64_t seed)
    : sources_(std::move(sources)), seed_(seed) {
    // A source's share of a window may start and end inside blocks, and each of those takes a page.
    const size_t spare_pages = 2 * sources_.size();
    if (2 * spare_pages > pages) {
        throw UsageError("--shuffle-memory is too small for {} weighted files", sources_.size());
    }
    const auto page = static_cast<double>(page_samples);
    const double slots = static_cast<double>(pages - spare_pages) * page;

    // What it takes to have `weight` samples of each source.
    double unit_slots = 0;
    double unit_records = 0;
    double unit_samples = 0;
    double units = 0;
    for (const PlanSource& source : sources_) {
        const auto blocks = static_cast<double>(source.blocks);
        const double passes = source.weight / source.samples;
        unit_slots += passes * std::max(blocks * page, source.samples + blocks * page / 2);
        unit_records += passes * source.records;
        unit_samples += source.weight;
        // Nothing is gained by going past the end of every source.
        units = std::max(units, 1 / passes);
    }
    const double room =
        std::min(kPlannedFill * slots / unit_slots, kMostRecordsPerSlot * slots / unit_records);

    if (sources_.size() == 1) {
        const uint64_t blocks = sources_.front().blocks;
        const auto fitting = static_cast<uint64_t>(static_cast<double>(blocks) * std::min(room / units, 1.0));
        windows_in_pass_ = divide_up(blocks, std::max<uint64_t>(fitting, 1));
        units /= static_cast<double>(windows_in_pass_);
    } else {
        units = std::min(units, room);
        for (const PlanSource& source : sources_) {
            const double blocks = units * source.weight / source.samples * static_cast<double>(source.blocks);
            paces_.push_back(std::max<Place>(static_cast<Place>(blocks * kWholeBlock), 1));
        }
    }
    samples_ = units * unit_samples;
    records_ = units * unit_records;
}

WindowPlan::Place WindowPlan::start(size_t source, uint64_t window) const {
    if (windows_in_pass_ == 0) {
        return paces_[source] * window;
    }
    return static_cast<Place>(window) * sources_[source].blocks / windows_in_pass_ * kWholeBlock;
}

std::vector<Draw> WindowPlan::draws(uint64_t window) const {
    std::vector<Draw> draws;
    for (size_t source = 0; source < sources_.size(); ++source) {
        const uint64_t blocks = sources_[source].blocks;
        const Place end = start(source, window + 1);
        for (Place place = start(source, window); place < end;) {
            const auto blocks_before = static_cast<uint64_t>(place / kWholeBlock);
            Draw draw = {.source = source, .pass = blocks_before / blocks};
            const SpreadOrder order(blocks, random_key(seed_, source, draw.pass));
            draw.block = order.block_at(blocks_before % blocks);
            draw.from = static_cast<uint64_t>(place % kWholeBlock);
            draw.to = static_cast<uint64_t>(std::min<Place>(kWholeBlock, draw.from + (end - place)));
            place += draw.to - draw.from;
            draws.push_back(draw);
        }
    }
    return draws;
}

}  // namespace plyline::data
