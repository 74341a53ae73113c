// Verifies every record of files of entries, and describes them together.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/data_report.h"
#include "data/entry_inputs.h"
#include "data/entry_traits.h"

namespace plyline::data {

// A damaged file is a fault of the report, and what came before the damage is counted. Without a net, each
// square of the board's left half is a king bucket, shared with its mirror image.
DataReport survey_entries(std::span<const std::string> paths, const InputOpener& opener,
                          const std::optional<EntryTraits>& net);

}  // namespace plyline::data
