// Where a match's games go: a locked file that grows by whole games, or a stream.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/deadline.h"
#include "core/descriptor.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "match/game_record.h"

namespace plyline::match {

class GameFile {
public:
    // Keeps what a file holds, except for a last game that match-run left half written, unless it is told not
    // to append.
    GameFile(const PgnSettings& settings, Log& log);

    // A pipe or a device, which cannot be read back.
    bool is_stream() const { return is_stream_; }

    // The wanted games, of the latest match in the file that has any.
    using Filter = std::function<bool(const GameRecord&)>;
    std::vector<GameRecord> earlier_games(const Filter& is_wanted) const;

    void append(std::string_view game);
    void sync();

    // The CRC-32 of all that it holds, if the settings ask for one.
    std::optional<uint32_t> crc() const { return crc_; }

private:
    void send(std::string_view game);
    void check_contents() const;
    void cut_to(uint64_t size);
    void add_to_crc(std::span<const std::byte> bytes);
    void repair_end(std::string_view first_line);

    std::string name_;
    Log& log_;
    Descriptor descriptor_;
    bool is_stream_ = false;
    std::optional<uint32_t> crc_;
    Stopwatch since_sync_;
    std::optional<Deadline> last_chance_;
};

}  // namespace plyline::match
