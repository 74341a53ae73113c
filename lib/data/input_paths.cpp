#include "data/input_paths.h"

#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "core/byte_source.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/folder_files.h"
#include "core/line_reader.h"
#include "core/text.h"
#include "data/data_contents.h"
#include "data/text_start.h"

namespace plyline::data {
namespace {

// Nothing if there is no such file. Spreadsheets and Windows put a name in quotes.
std::optional<std::string> locate(std::string_view line, const std::string& list) {
    std::string_view bare = trim(line);
    if (bare.size() > 2 && bare.starts_with('"') && bare.ends_with('"')) {
        bare = bare.substr(1, bare.size() - 2);
    }
    const std::filesystem::path folder = std::filesystem::path(list).parent_path();
    for (const std::string& path : {std::string(line), std::string(bare), (folder / bare).string()}) {
        if (path_exists(path)) {
            return path == "-" ? "./-" : path;
        }
    }
    return std::nullopt;
}

bool is_remark(std::string_view line) {
    return trim(line).empty() || (line.starts_with('#') && !path_exists(std::string(line)));
}

// It is no data, and one of its first lines names a file.
bool is_list_of_files(const std::string& path) {
    constexpr uint64_t kTellingLines = 20;
    const bool is_named_as_data = !data_contents().kind_of(path, {}).empty();
    if (path == "-" || is_named_as_data || !is_file(path)) {
        return false;
    }
    try {
        const InputFile file(path);
        std::vector<std::byte> start(std::min<uint64_t>(file.size(), ByteSource::kStartBytes));
        file.read_at(0, start);
        const std::string text = ascii_lines(start);
        if (!is_plain_text(std::as_bytes(std::span(text))) || !data_contents().kind_of(path, start).empty()) {
            return false;
        }
        LineReader lines(path);
        while (const auto line = lines.line_number() < kTellingLines ? lines.next() : std::nullopt) {
            if (!is_remark(*line) && locate(*line, path)) {
                return true;
            }
        }
    } catch (const Error&) {
        return false;  // Its reader will say what is wrong.
    }
    return false;
}

bool has_file(const std::string& folder, const std::function<bool(const std::string& path)>& is_wanted) {
    bool is_found = false;
    const auto take = [&](const std::string& path, const struct stat& /*status*/) {
        is_found = is_wanted(path);
        return !is_found;
    };
    walk_folder(folder, {take, [](const std::string& /*path*/, std::error_code /*failure*/) {}});
    return is_found;
}

std::vector<std::string> data_files_in(const std::string& folder, FamilyDataList families, Log& log) {
    for (const FamilyData* family : families) {
        if (has_file(folder, [&](const std::string& path) { return family->holds_records(path); })) {
            return {folder};
        }
    }
    // A family can also say what is wrong with files that are only named as its own.
    const auto is_named_as_familys = [&](const std::string& path) {
        return family_input(families, path, "").has_value();
    };
    std::vector<std::string> files = files_in_folder(folder, data_contents(), log);
    if (files.empty() && !has_file(folder, is_named_as_familys)) {
        throw Error("{}: empty: the folder holds no training data in a known format ({})", folder,
                    fmt::join(all_format_names(families), ", "));
    }
    return files.empty() ? std::vector{folder} : files;
}

}  // namespace

std::vector<std::string> read_list_of_files(const std::string& path) {
    std::vector<std::string> files;
    LineReader lines(path);
    while (const std::optional<std::string_view> line = lines.next()) {
        if (is_remark(*line)) {
            continue;
        }
        const std::optional<std::string> file = locate(*line, path);
        if (!file) {
            throw Error("{}: there is no file {}", lines.where(), quote(*line));
        }
        files.push_back(*file);
    }
    if (files.empty()) {
        throw Error("{}: the list names no file", lines.name());
    }
    return files;
}

std::vector<std::string> named_by(const std::string& path) {
    return is_list_of_files(path) ? read_list_of_files(path) : std::vector{path};
}

std::vector<std::string> find_data_files(const std::vector<std::string>& paths, FamilyDataList families,
                                         Log& log) {
    std::vector<std::string> files;
    for (const std::string& path : paths) {
        if (is_folder(path)) {
            std::ranges::move(data_files_in(path, families, log), std::back_inserter(files));
        } else {
            files.push_back(path);
        }
    }
    return files;
}

}  // namespace plyline::data
