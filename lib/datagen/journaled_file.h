// An output that grows in place, piece by piece, and that the same command continues after any kill.
#pragma once

#include <future>
#include <optional>
#include <span>
#include <string>

#include "core/output_file.h"
#include "core/stopwatch.h"
#include "datagen/journal.h"

namespace plyline::datagen {

// Standard output, a pipe or a device has no journal, and always starts afresh.
class JournaledFile {
public:
    // Locks the file and takes up its journal. Throws UsageError, and changes nothing, if it holds anything
    // but the work of this fingerprint.
    JournaledFile(const std::string& path, uint64_t fingerprint);
    JournaledFile(const JournaledFile&) = delete;
    JournaledFile& operator=(const JournaledFile&) = delete;
    // Closes it as well as it can.
    ~JournaledFile();

    bool is_direct() const { return direct_.has_value(); }
    uint64_t bytes() const { return journal_.bytes; }

    // Its seconds are those up to now.
    Progress progress() const;

    // `after` counts this piece. Its seconds are ignored.
    void append(std::span<const std::byte> piece, const Progress& after);

    // Call often. About once a second, it has what was appended synced and entered in the journal.
    void save_now_and_then();

    // Saves all. A file that is still empty is removed, with its journal.
    void close();

    // Closes it, gives it its final name, and removes the journal.
    void close_as(const std::string& path);

private:
    void take_up_journal(uint64_t size);
    uint64_t tail_checksum(uint64_t end) const;
    void save(Journal journal) const;

    std::string path_;
    std::string journal_path_;
    std::optional<OutputFile> direct_;
    Descriptor descriptor_;
    Journal journal_;
    uint64_t saved_next_ = 0;
    Stopwatch since_opening_;
    Stopwatch since_saving_;
    std::future<void> saving_;
};

}  // namespace plyline::datagen
