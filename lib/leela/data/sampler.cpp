#include "leela/data/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"

namespace plyline::leela {
namespace {

// The yield's last record, which begins at `start`.
void count_kept(Yield& yield, size_t start, std::span<const ShortTerm> short_terms, size_t number) {
    ++yield.records;
    if (!short_terms.empty()) {
        PackedRecord::add_short_term(short_terms[number], start, yield.packed);
    }
}

}  // namespace

double DiffFocus::chance(const RecordTail& tail) const {
    const double surprise =
        (q_weight * std::abs(tail.best_q - tail.orig_q) + tail.policy_kld) / (q_weight + policy_scale);
    return std::isnan(surprise) || tail.policy_kld <= 0 ? 1 : least_chance + slope * surprise;
}

uint64_t Sampling::fingerprint() const {
    const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
    return random_key(seed, skip_factor, bits(validation_share), takes_held_out, bits(focus.least_chance),
                      bits(focus.slope), bits(focus.q_weight), bits(focus.policy_scale));
}

void RequiredFormat::check(InputFormat found, const std::string& name) const {
    if (found != format) {
        throw Error("{}: mixed input formats: it has format {}, and {} has format {}", name, number_of(found),
                    witness, number_of(format));
    }
}

void Sampler::sample(size_t piece, uint64_t pass, Yield& yield) {
    const Piece& wanted = inventory_.pieces()[piece];
    const DataFile& listed = inventory_.file_of(wanted);
    const std::string name = inventory_.name_of(wanted);
    const uint64_t cycle_key = random_key(sampling_.seed, pass / sampling_.skip_factor, piece);
    const Draw draw = {cycle_key, pass % sampling_.skip_factor, Random(random_key(cycle_key, pass)),
                       random_key(piece) >> 32};
    yield = {.packed = std::move(yield.packed)};
    yield.packed.clear();
    try {
        const std::optional<InputFile> file = inventory_.open(wanted);
        if (!file) {
            yield = {.mishap = Mishap::vanished, .what = listed.path};
        } else if (listed.packaging == Packaging::chunkpack) {
            blocks_.open(*file, wanted.block, name);
            sample_block(wanted, name, draw, yield);
        } else if (const auto chunk = inventory_.read_chunk(wanted, *file, inflater_)) {
            sample_chunk(*chunk, name, draw, yield);
        } else {
            yield = {.mishap = Mishap::other_file, .what = name};
        }
    } catch (const Error& error) {
        yield = {.mishap = mishap_of(error), .what = error.what()};
    }
}

// One record from each run of `skip_factor`, at a place drawn anew for each run: a fixed stride would give
// one colour for a whole game.
void Sampler::sample_chunk(const Chunk& chunk, const std::string& name, Draw draw, Yield& yield) const {
    if (required_) {
        required_->check(chunk.format(), name);
    }
    yield.games = sampling_.validation_share == 0 || wants_game(chunk.game_key()) ? 1 : 0;
    const uint64_t run = sampling_.skip_factor;
    std::vector<TailPlace> tails;
    for (size_t index = 0; sampling_.adds_short_term && index < chunk.size(); ++index) {
        tails.push_back({chunk.record(index) + chunk.layout().tail_offset(), chunk.layout()});
    }
    const std::vector<ShortTerm> short_terms = short_term_values(tails);
    Random places(draw.cycle_key);
    for (size_t start = sampling_.skipped_plies; start < chunk.size() && yield.games > 0; start += run) {
        const size_t index = start + (places.below(run) + draw.turn) % run;
        if (index >= chunk.size()) {
            break;
        }
        const size_t before = yield.packed.size();
        if (keeps(PackedRecord::pack(chunk, index, name, yield.packed), index, draw)) {
            count_kept(yield, before, short_terms, index);
        } else {
            yield.packed.resize(before);
        }
    }
}

void Sampler::sample_block(const Piece& piece, const std::string& name, Draw draw, Yield& yield) {
    std::vector<bool> is_wanted;
    if (sampling_.validation_share == 0 && piece.first_game == 0) {
        is_wanted.assign(piece.block.records, true);
        yield.games = piece.block.games;
    } else {
        const std::vector<PackGame> games = blocks_.read_games();
        for (size_t game = 0; game < games.size(); ++game) {
            const bool wants = game >= piece.first_game && wants_game(games[game].header.key);
            const size_t skipped = std::min<size_t>(games[game].header.records, sampling_.skipped_plies);
            is_wanted.insert(is_wanted.end(), skipped, false);
            is_wanted.insert(is_wanted.end(), games[game].header.records - skipped, wants);
            yield.games += wants ? 1 : 0;
        }
    }
    if (yield.games == 0) {
        return;
    }
    const std::vector<ShortTerm> short_terms = read_short_terms(piece);
    const uint64_t parts = sampling_.skip_factor;
    const uint64_t part = (Random(draw.cycle_key).below(parts) + draw.turn) % parts;
    for (const auto& [number, record] :
         blocks_.read_records(part_start(piece.block.records, part, parts),
                              part_start(piece.block.records, part + 1, parts))) {
        if (required_) {
            required_->check(record.format(), name);
        }
        if (is_wanted[number] && keeps(record, number, draw)) {
            yield.packed.insert(yield.packed.end(), record.bytes().begin(), record.bytes().end());
            count_kept(yield, yield.packed.size() - record.bytes().size(), short_terms, number);
        }
    }
}

// By the records' numbers. It takes the whole block, where a pass otherwise reads only a part.
std::vector<ShortTerm> Sampler::read_short_terms(const Piece& piece) {
    std::vector<ShortTerm> values;
    if (!sampling_.adds_short_term) {
        return values;
    }
    std::vector<TailPlace> tails(piece.block.records);
    for (const auto& [number, record] : blocks_.read_records(0, piece.block.records)) {
        tails[number] = {record.tail_address(), record.layout()};
    }
    if (!std::ranges::all_of(tails, &TailPlace::bytes)) {
        throw Error("{}: damaged: a block lacks one of its records", inventory_.name_of(piece));
    }
    for (const PackGame& game : blocks_.read_games()) {
        std::ranges::copy(short_term_values(std::span(tails).subspan(game.first_record, game.header.records)),
                          std::back_inserter(values));
    }
    return values;
}

bool Sampler::wants_game(uint64_t key) const {
    return is_held_out(key, sampling_.validation_share) == sampling_.takes_held_out;
}

bool Sampler::keeps(PackedRecord record, size_t number, Draw& draw) const {
    const Shard& shard = sampling_.shard;
    if (!shard.can_take_whole(inventory_.pieces().size()) && !shard.has(draw.first_record + number)) {
        return false;
    }
    if (sampling_.barred && sampling_.barred->contains(record.position_key())) {
        return false;
    }
    const RecordTail tail = record.tail();
    return (tail.flags & RecordTail::kDeleted) == 0 &&
           (sampling_.focus.least_chance >= 1 || draw.focus.uniform() < sampling_.focus.chance(tail));
}

std::optional<RequiredFormat> find_usual_format(const Inventory& inventory) {
    constexpr size_t kVoters = 15;
    const size_t pieces = inventory.pieces().size();
    const size_t stride = divide_up(pieces, kVoters);
    Sampler sampler(inventory, {}, std::nullopt);
    std::vector<RequiredFormat> votes;
    Yield yield;
    for (size_t piece = 0; piece < pieces; piece += votes.empty() ? 1 : stride) {
        sampler.sample(piece, 0, yield);
        if (yield.records > 0) {
            votes.push_back(
                {PackedRecord(yield.packed.data()).format(), inventory.name_of(inventory.pieces()[piece])});
        }
    }
    const auto winner = std::ranges::max_element(votes, {}, [&](const RequiredFormat& vote) {
        return std::ranges::count(votes, vote.format, &RequiredFormat::format);
    });
    return winner == votes.end() ? std::nullopt : std::optional(*winner);
}

}  // namespace plyline::leela
