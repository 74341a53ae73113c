// A net that judges many positions at once, and gives each a policy as well as a value.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chess/game.h"
#include "core/log.h"
#include "core/options.h"
#include "datagen/entry_encoder.h"

namespace plyline::datagen {

struct LabelRequest;
struct LabelReport;

// For the side to move.
struct Verdict {
    struct Choice {
        chess::Move move;
        float chance = 0;
    };

    std::vector<Choice> policy;  // Every legal move, the likeliest first.
    float value = 0;             // The chance of a win less that of a loss.
    float draw = 0;
    std::optional<float> plies_left;
};

struct TaughtGame {
    uint64_t number = 0;
    chess::Game opening = chess::Game();  // Up to the first entry.
    GameEntries entries;                  // Each has a legal move.
    std::vector<Verdict> verdicts;        // One for each entry.
};

// Writes taught games as the records of the teacher's family. Their formats cannot be continued after a kill,
// so the games gather in a spool, a file whose pieces may be joined end to end.
class RecordWriter {
public:
    virtual ~RecordWriter() = default;

    // Of its settings.
    virtual uint64_t fingerprint() const = 0;

    // Safe from several threads at once.
    virtual void spool(const TaughtGame& game, std::vector<std::byte>& bytes) const = 0;

    // Makes the output appear. Call it once.
    virtual void write_spooled(const std::string& spool_path, Log& log) = 0;
};

class PolicyTeacher {
public:
    virtual ~PolicyTeacher() = default;

    // So many positions at once keep all its threads, or its GPU, busy.
    virtual size_t batch_size() const = 0;

    // Safe from several threads at once. Throws Error if the net's arithmetic overflows.
    virtual std::vector<Verdict> judge(std::span<const chess::Game> games) const = 0;

    // `format` is one of its family's.
    virtual std::unique_ptr<RecordWriter> create_writer(const std::string& path, const std::string& format,
                                                        const Options& options) const = 0;

    // As RecordRescorer::rescore(), and then it labels each record. `fingerprint` is its own.
    virtual LabelReport relabel(const LabelRequest& request, uint64_t fingerprint, const Options& options,
                                Log& log) const = 0;
};

}  // namespace plyline::datagen
