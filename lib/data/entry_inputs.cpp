#include "data/entry_inputs.h"

#include <algorithm>
#include <filesystem>

#include "core/thread_pool.h"
#include "data/data_input.h"
#include "data/read_ahead.h"

namespace plyline::data {
namespace {

using FamilyRecogniser = std::optional<std::string> (FamilyData::*)(const std::string&) const;

std::optional<FamilyFormat> find_family_format(FamilyDataList families, const std::string& path,
                                               const std::string& stated, FamilyRecogniser recognise) {
    for (const FamilyData* family : families) {
        const std::vector<std::string> names = family->format_names();
        if (std::ranges::find(names, stated) != names.end()) {
            return FamilyFormat{family, stated};
        }
        if (const auto name = stated.empty() ? (family->*recognise)(path) : std::nullopt) {
            return FamilyFormat{family, *name};
        }
    }
    return std::nullopt;
}

bool is_worth_a_thread(const std::string& path) {
    constexpr uintmax_t kLeastBytes = uintmax_t{1} << 18;
    std::error_code not_regular;
    const uintmax_t bytes = std::filesystem::file_size(path, not_regular);
    return path != "-" && !not_regular && bytes >= kLeastBytes && available_cores() > 1;
}

}  // namespace

std::vector<std::string> all_format_names(FamilyDataList families) {
    std::vector<std::string> names = list_format_names();
    for (const FamilyData* family : families) {
        std::ranges::copy(family->format_names(), std::back_inserter(names));
    }
    return names;
}

std::optional<FamilyFormat> family_input(FamilyDataList families, const std::string& path,
                                         const std::string& stated) {
    // A look at a pipe would take its first bytes away.
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(path, ignored);
    if (stated.empty() && (path == "-" || !(is_regular_file(status) || is_directory(status)))) {
        return std::nullopt;
    }
    return find_family_format(families, path, stated, &FamilyData::recognise_input);
}

std::optional<FamilyFormat> family_output(FamilyDataList families, const std::string& path,
                                          const std::string& stated) {
    return find_family_format(families, path, stated, &FamilyData::recognise_output);
}

EntryInput InputOpener::open(const std::string& path) const {
    if (const auto format = family_input(families, path, stated_format)) {
        return {.name = path == "-" ? "standard input" : path,
                .format = format->name,
                .reader = format->family->open_entries(path, labels.pawn_score, options, log)};
    }
    DataInput data = open_data(path, find_format(stated_format));
    EntryInput input = {
        .name = data.name, .format = std::string(data.format->name), .detail = data.format->detail};
    input.reader = read_entries(std::move(data), labels);
    if (reads_ahead && is_worth_a_thread(path)) {
        input.reader = read_ahead(std::move(input.reader));
    }
    return input;
}

}  // namespace plyline::data
