// Where a match's games go: a locked file that grows by whole games, or a stream.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "match/game_record.h"

namespace plyline::match {

class GameFile {
public:
    // Keeps what a file holds, except for a last game that match-run left half written.
    GameFile(const PgnSettings& settings, Log& log);

    // A pipe or a device, which cannot be read back.
    bool is_stream() const { return is_stream_; }

    // The games of the latest match in the file that has this fingerprint, and this seed if one is given.
    std::vector<GameRecord> earlier_games(uint64_t fingerprint, std::optional<uint64_t> seed) const;

    void append(std::string_view game);
    void sync();

private:
    void check_contents() const;
    void mend_end(std::string_view first_line);

    std::string name_;
    Log& log_;
    Descriptor descriptor_;
    bool is_stream_ = false;
    Stopwatch since_sync_;
};

}  // namespace plyline::match
