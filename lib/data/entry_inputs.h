// Opens any input as entries, whether it is in one of their formats or in a net family's.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/family_data.h"
#include "data/format.h"

namespace plyline::data {

using FamilyDataList = std::span<const FamilyData* const>;

// Those of entries, then the families'.
std::vector<std::string> all_format_names(FamilyDataList families);

struct FamilyFormat {
    const FamilyData* family = nullptr;
    std::string name;
};

// Nothing for an entry format. `stated` is a format's name, or empty.
std::optional<FamilyFormat> family_input(FamilyDataList families, const std::string& path,
                                         const std::string& stated);
std::optional<FamilyFormat> family_output(FamilyDataList families, const std::string& path,
                                          const std::string& stated);

struct EntryInput {
    std::string name;
    std::string format;
    Detail detail = Detail::moves;
    std::unique_ptr<EntryReader> reader;
};

// All that it refers to must outlive the readers.
struct InputOpener {
    FamilyDataList families;
    std::string stated_format;
    LabelSettings labels;
    const Options& options;  // For the families' flags.
    Log& log;
    bool reads_ahead = false;  // With a thread for each large file, which must then be read to its end.

    EntryInput open(const std::string& path) const;
};

}  // namespace plyline::data
