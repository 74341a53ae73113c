// The small file that says how far an output has come. See plyline-data(5).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace plyline::datagen {

struct Progress {
    uint64_t next = 0;  // Where to go on: the first game still to be done, or a hash of the input so far.
    uint64_t games = 0;
    uint64_t positions = 0;
    double seconds = 0;  // Of all calls.

    bool operator==(const Progress&) const = default;
};

struct Journal {
    uint64_t fingerprint = 0;  // Of all that decides the content.
    Progress progress;
    uint64_t bytes = 0;
    uint64_t tail_checksum = 0;  // Of the last of those bytes.
    bool is_open = false;        // More bytes may follow them, which do not count.

    bool operator==(const Journal&) const = default;
};

inline constexpr std::string_view kJournalExtension = ".journal";

std::string format_journal(const Journal& journal);

// Nothing if it is damaged or of a later version.
std::optional<Journal> parse_journal(std::string_view text);
std::optional<Journal> read_journal(const std::string& path);

}  // namespace plyline::datagen
