// What a pass that gives data new labels is told and what it reports, whatever the kind of record.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/family_data.h"
#include "syzygy/tablebases.h"

namespace plyline::datagen {

struct LabelRequest {
    data::ConversionRequest files;  // With no validation output.
    size_t threads = 1;
    const syzygy::Tablebases* tables = nullptr;

    uint64_t tables_fingerprint() const { return tables ? tables->fingerprint() : 0; }
};

// Of positions.
struct LabelCounts {
    uint64_t scored = 0;
    uint64_t left_unscored = 0;  // Marked as not to be trained on, and not asked about.
    uint64_t unanswered = 0;     // The engine gave no score.
    uint64_t in_tables = 0;
    uint64_t changed_results = 0;
    uint64_t changed_plies_left = 0;
    uint64_t blunders = 0;
    uint64_t compared = 0;  // The data has a move, and the teacher a policy.
    uint64_t agreed = 0;    // Of those: the teacher's first choice is the data's.

    void add(const LabelCounts& more) {
        scored += more.scored;
        left_unscored += more.left_unscored;
        unanswered += more.unanswered;
        in_tables += more.in_tables;
        changed_results += more.changed_results;
        changed_plies_left += more.changed_plies_left;
        blunders += more.blunders;
        compared += more.compared;
        agreed += more.agreed;
    }
};

struct LabelReport {
    // Of all calls.
    uint64_t positions = 0;  // Those written.
    uint64_t games = 0;      // Those read.
    double seconds = 0;

    uint64_t resumed_positions = 0;  // Written by earlier calls. What follows is of this call alone.
    LabelCounts counts;
    std::vector<std::string> warnings;  // Each names its file.
};

// The part of a net family that corrects its own kind of records.
struct RecordRescorer {
    std::vector<Flag> flags;
    // The output is in one of the family's formats, which `request.files.output_format` names.
    LabelReport (*rescore)(const LabelRequest& request, const Options& options, Log& log);
};

}  // namespace plyline::datagen
