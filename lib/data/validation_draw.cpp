#include "data/validation_draw.h"

#include <algorithm>
#include <limits>

#include "core/collect.h"
#include "core/random.h"
#include "core/signals.h"
#include "core/thread_pool.h"
#include "data/hold_out.h"
#include "data/window_plan.h"

namespace plyline::data {
namespace {

constexpr uint64_t kBlocksInRound = 8;

double lot_number(uint64_t key, double chance) {
    return Random(key).uniform() / chance;
}

// Each position draws a lot: a random number over its chance of passing the filters. The lowest lots win, so
// the winners are spread as in training, though a filter that only thins the data costs none of them.
class Lottery {
public:
    explicit Lottery(size_t winners) : winners_(winners) {}

    void enter(const Sample& sample, double chance) {
        if (chance > 0) {
            const uint64_t key = position_key(sample);
            highest_chance_ = std::max(highest_chance_, chance);
            enter({lot_number(key, chance), key, sample});
        }
    }

    void merge(const Lottery& other) {
        highest_chance_ = std::max(highest_chance_, other.highest_chance_);
        for (const Lot& lot : other.lots_) {
            enter(lot);
        }
    }

    // Returns how many have won so far.
    size_t settle() {
        // Beyond this, the likeliest positions would have to win more than once.
        std::erase_if(lots_, [&](const Lot& lot) { return lot.number * highest_chance_ > 1; });
        std::ranges::stable_sort(lots_, {}, &Lot::number);
        std::unordered_set<uint64_t> keys(lots_.size());
        std::erase_if(lots_, [&](const Lot& lot) { return !keys.insert(lot.key).second; });
        if (lots_.size() > winners_) {
            losing_number_ = lots_[winners_].number;
            lots_.resize(winners_);
        }
        return lots_.size();
    }

    std::vector<Sample> winners() const { return map_to_vector(lots_, &Lot::sample); }

private:
    struct Lot {
        double number;
        uint64_t key;
        Sample sample;
    };

    void enter(const Lot& lot) {
        if (lot.number < losing_number_ && lot.number * highest_chance_ <= 1) {
            lots_.push_back(lot);
        }
        if (lots_.size() / 2 > winners_) {
            settle();
        }
    }

    size_t winners_;
    std::vector<Lot> lots_;
    double highest_chance_ = 0;
    double losing_number_ = std::numeric_limits<double>::infinity();
};

// Calls enter_sample() with each sample and its chance. Returns the records that it read.
template <typename Enter>
uint64_t enter_block(const DataSet& data, uint64_t block, const FiltersByDetail& filters, double share,
                     const Enter& enter_sample) {
    const PositionFilter& filter = filters.of(data.file_of(block).format().detail);
    const SampleSink enter = [&](std::span<Sample> run) {
        for (const Sample& sample : run) {
            enter_sample(sample, filter.chance(sample) * filter.piece_count_rate(sample.board.size()));
        }
        return true;
    };
    GameDealer dealer(share, true, enter);
    PlaceholderZeros zeros(filter.settings());
    uint64_t records = 0;
    data.read_block(block, [&](std::span<Sample> run) {
        throw_if_stopped();
        records += run.size();
        zeros.mark(run);
        return dealer.add(run);
    });
    dealer.finish();
    return records;
}

}  // namespace

std::vector<Sample> draw_validation_samples(const DataSet& data, const FiltersByDetail& filters,
                                            const DrawSettings& settings) {
    // Under strict filters, or with very small files, a smaller set is better than a slow start.
    constexpr uint64_t kMostRecordsPerSample = 256;
    constexpr uint64_t kMostBlocks = 4096;
    const SpreadOrder order(data.blocks(), 0);
    const uint64_t blocks = std::min(data.blocks(), kMostBlocks);
    ThreadPool threads(std::min({uint64_t{settings.threads}, kBlocksInRound, blocks}));
    Lottery all(settings.samples);
    std::atomic<uint64_t> records = 0;
    for (uint64_t first = 0; first < blocks; first += kBlocksInRound) {
        std::vector<Lottery> round(std::min(kBlocksInRound, blocks - first), Lottery(settings.samples));
        threads.run(round.size(), [&](size_t task, size_t /*thread*/) {
            records +=
                enter_block(data, order.block_at(first + task), filters, settings.validation_share,
                            [&](const Sample& sample, double chance) { round[task].enter(sample, chance); });
        });
        for (const Lottery& lottery : round) {
            throw_if_stopped();
            all.merge(lottery);
        }
        if (all.settle() == settings.samples || records / kMostRecordsPerSample > settings.samples) {
            break;
        }
    }
    return all.winners();
}

void scan_validation_samples(const DataSet& data, const FiltersByDetail& filters, size_t threads,
                             const SampleVisitor& visit) {
    const SpreadOrder order(data.blocks(), 0);
    ThreadPool team(std::clamp<size_t>(threads, 1, kBlocksInRound));
    double highest_chance = 0;
    for (uint64_t first = 0; first < data.blocks() && highest_chance == 0; first += kBlocksInRound) {
        std::vector<double> highest(std::min(kBlocksInRound, data.blocks() - first));
        team.run(highest.size(), [&](size_t task, size_t /*thread*/) {
            double own = 0;
            enter_block(data, order.block_at(first + task), filters, 1,
                        [&](const Sample& /*sample*/, double chance) { own = std::max(own, chance); });
            highest[task] = own;
        });
        highest_chance = std::ranges::max(highest);
    }

    for (uint64_t first = 0; first < data.blocks(); first += team.size()) {
        std::vector<std::vector<Sample>> winners(std::min<uint64_t>(team.size(), data.blocks() - first));
        team.run(winners.size(), [&](size_t task, size_t /*thread*/) {
            std::vector<Sample> own;  // Apart from the cache line of the other threads' lists.
            enter_block(
                data, order.block_at(first + task), filters, 1, [&](const Sample& sample, double chance) {
                    if (chance > 0 && lot_number(position_key(sample), chance) * highest_chance <= 1) {
                        own.push_back(sample);
                    }
                });
            winners[task] = std::move(own);
        });
        for (const std::vector<Sample>& samples : winners) {
            if (!visit(samples)) {
                return;
            }
        }
    }
}

}  // namespace plyline::data
