#include "data/hold_out.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/random.h"

namespace plyline::data {
namespace {

constexpr int kOccupancyHashBits = 21;

size_t occupancy_hash(const Sample& sample) {
    return sample.board.occupied() * kGoldenStep >> (64 - kOccupancyHashBits);
}

// Filters may have left gaps in a game. Some formats have no plies, and turn the board for the side to move.
bool is_same_game(const Sample& last, const Sample& next) {
    constexpr int kLongestGap = 20;
    constexpr int kUsualGap = 3;
    constexpr int kMostSquaresChanged = 4;  // By castling.
    const bool has_plies = std::max(last.ply, next.ply) > 1;
    const int plies = has_plies ? next.ply - last.ply : kUsualGap;
    const chess::Bitboard before = last.board.occupied();
    const chess::Bitboard after = next.board.occupied();
    const int captures = chess::count(before) - chess::count(after);
    const int changes =
        std::min(chess::count(before ^ after), chess::count(__builtin_bswap64(before) ^ after));
    return plies > 0 && plies <= kLongestGap && captures >= 0 && captures <= plies &&
           changes <= kMostSquaresChanged * plies;
}

// How many of the first samples go on with a game that has `held` so far, and ends with `last`.
size_t length_of_game(std::span<const Sample> samples, const Sample& last, size_t held) {
    // No real game is longer, and data that seems to be one must not fill the memory.
    constexpr size_t kLongestGame = 2048;
    const Sample* before = &last;
    size_t length = 0;
    for (const Sample& next : samples.first(std::min(samples.size(), kLongestGame - held))) {
        const bool follows = next.ply == before->ply + 1 && before->ply > 0;
        if (!follows && !is_same_game(*before, next)) {
            break;
        }
        before = &next;
        ++length;
    }
    return length;
}

Sample with_colours_changed(Sample sample) {
    chess::Position turned;
    for (const chess::Square square : chess::SquaresOf(sample.board.occupied())) {
        const chess::Piece piece = sample.board.piece_on(square);
        turned.put(make_piece(opposite(color_of(piece)), type_of(piece)), flip_rank(square));
    }
    sample.board = PackedBoard(turned);
    sample.set_flags(sample.flags ^ Sample::kBlackToMove);
    return sample;
}

}  // namespace

uint64_t position_key(const Sample& sample) {
    const auto* pieces = reinterpret_cast<const std::byte*>(sample.board.piece_bytes());
    return random_key(sample.board.occupied(), load_little<uint64_t>(pieces),
                      load_little<uint64_t>(pieces + sizeof(uint64_t))) +
           index_of(sample.side_to_move());
}

GameDealer::GameDealer(double validation_share, bool takes_held_out, const SampleSink& sink)
    : validation_share_(validation_share), takes_held_out_(takes_held_out), sink_(sink) {}

bool GameDealer::add(std::span<Sample> run) {
    if (!open_.empty()) {
        const size_t rest = length_of_game(run, open_.back(), open_.size());
        open_.insert(open_.end(), run.begin(), run.begin() + static_cast<ptrdiff_t>(rest));
        run = run.subspan(rest);
        if (run.empty()) {
            return wants_more_;
        }
        finish();
    }
    size_t wanted_start = 0;
    size_t start = 0;
    while (start < run.size()) {
        const size_t end = start + 1 + length_of_game(run.subspan(start + 1), run[start], 1);
        if (end == run.size()) {
            break;
        }
        if (!is_wanted(run.subspan(start, end - start))) {
            pass_on(run.subspan(wanted_start, start - wanted_start));
            wanted_start = end;
        }
        start = end;
    }
    open_.assign(run.begin() + static_cast<ptrdiff_t>(start), run.end());
    pass_on(run.subspan(wanted_start, start - wanted_start));
    return wants_more_;
}

void GameDealer::finish() {
    if (!open_.empty() && is_wanted(open_)) {
        pass_on(open_);
    }
    open_.clear();
}

bool GameDealer::is_wanted(std::span<const Sample> game) const {
    const uint64_t first = position_key(game.front());
    const uint64_t last = game.size() == 1 ? first : position_key(game.back());
    return (Random(first + last * kGoldenStep).uniform() < validation_share_) == takes_held_out_;
}

void GameDealer::pass_on(std::span<Sample> samples) {
    while (wants_more_ && !samples.empty()) {
        const size_t count = std::min(samples.size(), kRunSamples);
        wants_more_ = sink_(samples.first(count));
        samples = samples.subspan(count);
    }
}

HeldOutPositions::HeldOutPositions(std::span<const Sample> samples)
    : may_hold_(size_t{1} << kOccupancyHashBits) {
    keys_.reserve(2 * samples.size());
    for (const Sample& sample : samples) {
        add(sample);
        add(with_colours_changed(sample));
    }
}

void HeldOutPositions::add(const Sample& sample) {
    may_hold_[occupancy_hash(sample)] = true;
    keys_.insert(position_key(sample));
}

bool HeldOutPositions::contains(const Sample& sample) const {
    return may_hold_[occupancy_hash(sample)] && keys_.contains(position_key(sample));
}

std::span<Sample> HeldOutPositions::remove_from(std::span<Sample> run) const {
    if (keys_.empty()) {
        return run;
    }
    const auto barred = std::ranges::remove_if(run, [&](const Sample& sample) { return contains(sample); });
    return run.first(run.size() - barred.size());
}

}  // namespace plyline::data
