// All that decides which games and positions chunk-gen makes, beside the teacher.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/shard.h"
#include "datagen/teacher.h"
#include "match/settings.h"

namespace plyline::datagen {

struct TreeSettings {
    TreeScore score = TreeScore::static_value;
    double share = 1;
    int most_centipawns = 0;  // Positions beyond this are left out.
};

struct PolicySettings {
    double temperature = 1;
    uint64_t skipped_plies = 0;  // After the opening: they are played, and not kept.
};

struct OpeningCheck {
    int most_centipawns = 0;        // 0 for no check.
    std::optional<uint64_t> depth;  // By default, the search of any move.
};

struct GenerationSettings {
    match::OpeningSettings openings;
    bool uses_genfens = false;  // Then the book is the engine's to read.
    OpeningCheck check;
    match::AdjudicationRules adjudication;
    std::string syzygy;

    std::optional<TreeSettings> tree;  // Without it, the positions are those of the games.
    std::optional<PolicySettings>
        policy;  // With it, the teacher has a policy, and draws its moves from that.
    const RecordWriter* records = nullptr;  // If set, it encodes those games.
    std::vector<std::string> roots;  // Data files whose positions are searched or judged, in place of games.
    bool plays_after_roots = false;
    uint64_t first_game = 0;

    uint64_t seed = 0;
    Shard shard;
    size_t threads = 1;
};

}  // namespace plyline::datagen
