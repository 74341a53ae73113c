// How chunk-label reaches Leela's records.
#pragma once

#include <functional>

#include "datagen/label/labelling.h"
#include "leela/data/convert/games.h"

namespace plyline::leela {

struct InputChunk {
    PackedGame game;
    std::string source;  // For messages.

    size_t positions() const { return game.records.size(); }
    uint64_t key() const;
};

// Throws Error, naming the record, if one is not legal.
std::vector<chess::Position> positions_of(const InputChunk& chunk);

// What a teacher does to the chunks, after any correction of their outcomes.
struct ChunkTeaching {
    // Empty without a teacher. It is called on several threads at once.
    std::function<void(std::span<InputChunk> chunks, datagen::LabelCounts& counts)> label;
    uint64_t fingerprint = 0;
    bool keeps_results = true;
};

datagen::LabelReport rescore_chunks(const datagen::LabelRequest& request, const ChunkTeaching& teaching,
                                    const Options& options, Log& log);

const datagen::RecordRescorer& rescorer();

}  // namespace plyline::leela
