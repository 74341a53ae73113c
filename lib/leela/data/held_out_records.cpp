#include "leela/data/held_out_records.h"

#include <algorithm>
#include <numeric>

#include "core/signals.h"
#include "stream/hold_out_flags.h"

namespace plyline::leela {

double estimate_records(const Inventory& inventory) {
    constexpr size_t kSampledChunks = 32;
    double in_blocks = 0;
    std::vector<size_t> chunks;
    for (size_t piece = 0; piece < inventory.pieces().size(); ++piece) {
        const PackBlock& block = inventory.pieces()[piece].block;
        in_blocks += block.records;
        if (block.records == 0) {
            chunks.push_back(piece);
        }
    }
    Sampler sampler(inventory, {}, std::nullopt);
    Yield yield;
    const size_t sampled = std::min(kSampledChunks, chunks.size());
    double in_chunks = 0;
    for (size_t place = 0; place < sampled; ++place) {
        sampler.sample(chunks[place * chunks.size() / sampled], 0, yield);
        in_chunks += static_cast<double>(yield.records * chunks.size()) / static_cast<double>(sampled);
    }
    return std::max(in_blocks + in_chunks, 1.0);
}

namespace {

HeldOutRecords draw_records(const Inventory& inventory, const WindowSettings& settings, double share) {
    // Each game that is held out costs the reading of many that are not.
    constexpr size_t kEnoughGames = 128;
    constexpr size_t kMostPieces = 8192;
    constexpr size_t kMostRecords = 8192;
    constexpr size_t kPiecesInRound = 16;
    // What is validated on is barred from training, and a net must learn its openings.
    constexpr size_t kOpeningPlies = 10;
    const Sampling sampling = {.validation_share = share,
                               .takes_held_out = true,
                               .focus = settings.sampling.focus,
                               .skipped_plies = kOpeningPlies,
                               .adds_short_term = settings.sampling.adds_short_term};
    std::vector<size_t> order(inventory.pieces().size());
    std::iota(order.begin(), order.end(), 0);
    Random(0).shuffle(std::span(order));
    order.resize(std::min(order.size(), kMostPieces));

    ThreadPool threads(settings.threads);
    std::deque<Sampler> samplers;
    for (size_t thread = 0; thread < threads.size(); ++thread) {
        samplers.emplace_back(inventory, sampling, settings.format);
    }
    HeldOutRecords drawn;
    std::vector<Yield> round(kPiecesInRound);
    uint64_t games = 0;
    for (size_t first = 0; first < order.size() && games < kEnoughGames; first += kPiecesInRound) {
        throw_if_stopped();
        const size_t count = std::min(kPiecesInRound, order.size() - first);
        threads.run(count, [&](size_t task, size_t thread) {
            samplers[thread].sample(order[first + task], 0, round[task]);
        });
        for (const Yield& yield : std::span(round).first(count)) {
            drawn.window.add(yield);
            games += yield.games;
        }
    }
    drawn.has_most_games = 2 * games > inventory.games();

    std::vector<PackedRecord>& records = drawn.window.records;
    Random(0).shuffle(std::span(records));
    std::erase_if(records, [&](PackedRecord record) {
        return drawn.keys.size() == kMostRecords || !drawn.keys.insert(record.position_key()).second;
    });
    return drawn;
}

}  // namespace

HeldOutRecords draw_held_out_records(const Inventory& inventory, const WindowSettings& settings) {
    HeldOutRecords drawn = draw_records(inventory, settings, settings.sampling.validation_share);
    std::vector<PackedRecord>& records = drawn.window.records;
    drawn.always_held_out = records.size();
    if (settings.sampling.validation_share > stream::kUsualValidationShare) {
        const HeldOutRecords fewer = draw_records(inventory, settings, stream::kUsualValidationShare);
        drawn.always_held_out -= std::ranges::stable_partition(records, [&](PackedRecord record) {
                                     return fewer.keys.contains(record.position_key());
                                 }).size();
    }
    return drawn;
}

}  // namespace plyline::leela
