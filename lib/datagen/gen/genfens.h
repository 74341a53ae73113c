// Openings that an engine makes itself, when it is started with OpenBench's genfens command.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "datagen/gen/settings.h"
#include "match/dialogue.h"

namespace plyline::datagen {

// Nothing for any other line than "info string genfens FEN". Throws Error for a bad FEN.
std::optional<chess::Position> parse_genfens_line(std::string_view line);

// Safe from several threads at once.
class Genfens {
public:
    // The settings and the switch must outlive this.
    Genfens(const match::EngineSettings& engine, const GenerationSettings& settings,
            const match::CallOffSwitch& call_off);

    // `game` counts the shard's own.
    chess::Position start_of(uint64_t game);

private:
    using Starts = std::vector<chess::Position>;

    Starts ask_engine(uint64_t batch) const;

    match::Program program_;
    const GenerationSettings& settings_;
    const match::CallOffSwitch& call_off_;
    std::mutex mutex_;
    std::map<uint64_t, std::shared_future<Starts>> batches_;
};

}  // namespace plyline::datagen
