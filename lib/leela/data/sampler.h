// Which records of a piece a pass keeps: by the hold-out, the skip factor and diff focus.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/random.h"
#include "core/shard.h"
#include "leela/data/inflater.h"
#include "leela/data/inventory.h"

namespace plyline::leela {

// lczero-training's preference for positions in which the search corrected the net.
struct DiffFocus {
    double least_chance = 1;
    double slope = 0;
    double q_weight = 6;
    double policy_scale = 3.5;

    double chance(const RecordTail& tail) const;
};

struct Sampling {
    uint64_t seed = 0;
    uint64_t skip_factor = 1;
    double validation_share = 0;
    bool takes_held_out = false;
    DiffFocus focus;
    Shard shard;               // The seed differs with it, so it is no part of the fingerprint.
    size_t skipped_plies = 0;  // At the start of each game.
    // The position_key() of each record that is validated on, which other games may reach too.
    std::shared_ptr<const std::unordered_set<uint64_t>> barred;
    bool adds_short_term = false;

    uint64_t fingerprint() const;
};

// The input format that all records must have, and who says so: a file's name, or "the net".
struct RequiredFormat {
    InputFormat format = InputFormat::classical;
    std::string witness;

    // Throws Error for another.
    void check(InputFormat found, const std::string& name) const;
};

// What one piece gave.
struct Yield {
    std::vector<std::byte> packed;  // Records, end to end.
    size_t records = 0;
    size_t games = 0;              // That are wanted.
    std::optional<Mishap> mishap;  // With one, there are no records.
    std::string what;              // For Mishaps::add().
};

// One for each thread. What it keeps depends on its arguments alone.
class Sampler {
public:
    Sampler(const Inventory& inventory, Sampling sampling, std::optional<RequiredFormat> required)
        : inventory_(inventory), sampling_(std::move(sampling)), required_(std::move(required)) {}

    // Without diff focus, `skip_factor` passes from a multiple of it give every record once.
    void sample(size_t piece, uint64_t pass, Yield& yield);

private:
    struct Draw {
        uint64_t cycle_key = 0;  // The same for `skip_factor` passes.
        uint64_t turn = 0;       // Which of those this is.
        Random focus;
        uint64_t first_record = 0;  // The number that the shard knows the piece's first by.
    };

    void sample_chunk(const Chunk& chunk, const std::string& name, Draw draw, Yield& yield) const;
    void sample_block(const Piece& piece, const std::string& name, Draw draw, Yield& yield);
    std::vector<ShortTerm> read_short_terms(const Piece& piece);
    bool wants_game(uint64_t key) const;
    bool keeps(PackedRecord record, size_t number, Draw& draw) const;

    const Inventory& inventory_;
    Sampling sampling_;
    std::optional<RequiredFormat> required_;
    Inflater inflater_;
    PackBlockReader blocks_;
};

// The format that most of a few pieces have. Nothing if none of them can be read.
std::optional<RequiredFormat> find_usual_format(const Inventory& inventory);

}  // namespace plyline::leela
