// OUT.part, where a pass over the inputs gathers its pieces until the last one is done.
#pragma once

#include <set>

#include "datagen/journaled_file.h"
#include "datagen/label/labelling.h"

namespace plyline::datagen {

// How far the inputs have been read. The key is of all their content so far, so a later call can tell that it
// is reading the same, even from a pipe.
struct InputPlace {
    uint64_t games = 0;
    uint64_t key = 0;

    bool operator==(const InputPlace&) const = default;
};

struct LabelledPiece {
    std::vector<std::byte> bytes;
    uint64_t positions = 0;
    LabelCounts counts;
    std::vector<std::string> losses;  // A sentence each.
    InputPlace end;
};

// For an output that is written from OUT.part at the end. Throws UsageError for a pipe or a device.
void refuse_stream_of_records(const std::string& output);

class PartialOutput {
public:
    // Standard output, a pipe or a device is written directly. Throws UsageError if the file was begun with
    // another fingerprint.
    PartialOutput(const std::string& output, uint64_t fingerprint, Log& log);

    const std::string& path() const { return path_; }
    InputPlace place() const;
    [[noreturn]] void refuse_other_inputs() const;

    void append(const LabelledPiece& piece);
    // Call often, to save and to show the progress.
    void attend();
    // Says what is kept for the next call.
    void give_up() const;

    LabelReport report() const;

    // One of these ends the work: the file becomes the output, or it has been copied there.
    void become_output();
    void remove();

private:
    std::string output_;
    std::string path_;
    JournaledFile file_;
    Log& log_;
    LabelReport report_;
    std::set<std::string> kinds_of_loss_;
    Stopwatch since_opening_;
};

}  // namespace plyline::datagen
