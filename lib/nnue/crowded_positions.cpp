#include "nnue/crowded_positions.h"

#include <algorithm>

#include "chess/fen.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"

namespace plyline::nnue {
namespace {

std::string crowding() {
    return fmt::format("more than {} threats and pawn pairs, which is all that a batch has room for",
                       kMostRelations);
}

}  // namespace

CrowdedPositions::~CrowdedPositions() {
    if (total_ > 1) {
        log_.warn("left out {} positions with {}", format_count(total_), crowding());
    }
}

void CrowdedPositions::add(const data::Sample& sample) {
    constexpr uint64_t kMostInARow = 100'000;
    if (++total_ == 1) {
        chess::Position position = sample.board.unpack();
        position.set_side_to_move(sample.side_to_move());
        log_.warn("leaving out the position {}, and any other with {}", to_fen(position), crowding());
    }
    if (++in_a_row_ == kMostInARow) {
        throw Error("{} positions in a row have {}", format_count(kMostInARow), crowding());
    }
}

size_t write_uncrowded(const SparseRowWriter& rows, std::span<const data::Sample> samples,
                       const WritableSparseBatch& batch) {
    size_t written = 0;
    for (size_t first = 0; first < samples.size(); first += data::kRunSamples) {
        written += rows.write(samples.subspan(first, std::min(data::kRunSamples, samples.size() - first)),
                              batch, written, [](const data::Sample& /*crowded*/) {});
    }
    return written;
}

std::vector<data::Sample> without_crowded(std::vector<data::Sample> samples, const FeatureSet& features) {
    if (!features.has_relations() || samples.empty()) {
        return samples;
    }
    const SparseRowWriter rows(features);
    std::vector<std::byte> payload(payload_bytes(sparse_encoding(features), data::kRunSamples));
    const WritableSparseBatch trial(payload, data::kRunSamples, features);
    for (size_t first = 0; first < samples.size(); first += data::kRunSamples) {
        throw_if_stopped();
        rows.write(
            std::span(samples).subspan(first, std::min(data::kRunSamples, samples.size() - first)), trial, 0,
            [&](const data::Sample& sample) { samples[&sample - samples.data()].score = data::kNoScore; });
    }
    std::erase_if(samples, [](const data::Sample& sample) { return sample.score == data::kNoScore; });
    if (samples.empty()) {
        throw Error("every validation position has {}", crowding());
    }
    return samples;
}

}  // namespace plyline::nnue
