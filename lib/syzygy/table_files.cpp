#include "syzygy/table_files.h"

#include <algorithm>
#include <filesystem>

#include "core/bytes.h"
#include "core/error.h"
#include "core/folder_files.h"
#include "core/input_file.h"
#include "core/text.h"
#include "syzygy/table_checksum.h"

namespace plyline::syzygy {

namespace {

constexpr uint32_t kWdlMagic = 0x5d23e871;
constexpr uint32_t kDtzMagic = 0xa50c66d7;
// A table is padded to a multiple of this, and then comes its checksum.
constexpr size_t kPadding = 64;
constexpr int kMostPiecesSummed = 5;

// 0 for a file that is no table, such as the ._KQvK.rtbw of macOS.
int pieces_in_table(const std::filesystem::path& path) {
    const std::string material = path.stem();
    const bool is_table = (path.extension() == ".rtbw" || path.extension() == ".rtbz") &&
                          material.starts_with('K') && material.find("vK") != std::string::npos &&
                          material.find_first_not_of("KQRBNPv") == std::string::npos;
    return is_table ? static_cast<int>(material.size()) - 1 : 0;
}

void check_table(const std::filesystem::path& path) {
    const InputFile file(path);
    if (file.size() < kPadding || file.size() % kPadding != sizeof(TableChecksum)) {
        throw Error("{}: the table is cut short or damaged: none has {} bytes", file.name(), file.size());
    }
    std::array<std::byte, sizeof(uint32_t)> magic{};
    file.read_at(0, magic);
    if (load_little<uint32_t>(magic.data()) != (path.extension() == ".rtbw" ? kWdlMagic : kDtzMagic)) {
        throw Error("{}: the table is damaged: it does not start as a Syzygy table does", file.name());
    }
    const uint64_t length = file.size() - sizeof(TableChecksum);
    TableChecksum stated{};
    file.read_at(length, std::as_writable_bytes(std::span(stated)));
    const bool is_summed = pieces_in_table(path) <= kMostPiecesSummed && length <= kMostBytesSummed;
    if (stated == TableChecksum{} || (is_summed && stated != table_checksum(file, length))) {
        throw Error("{}: the table is cut short or damaged: its checksum is wrong", file.name());
    }
}

void add_folder(const std::string& folder, TableFiles& tables) {
    if (!is_folder(folder)) {
        throw Error("{}: there is no such folder of Syzygy tables", folder);
    }
    bool has_table = false;
    const auto take = [&](const std::filesystem::path& path, const struct stat&) {
        if (const int pieces = pieces_in_table(path); pieces > 0) {
            check_table(path);
            has_table = true;
            tables.folders.insert(path.parent_path());
            tables.names.insert(path.filename());
            if (path.extension() == ".rtbw") {
                tables.most_pieces = std::max(tables.most_pieces, pieces);
            }
        }
        return true;
    };
    const auto miss = [](const std::string& path, std::error_code failure) {
        if (failure && pieces_in_table(path) > 0) {
            throw_system_error(path, "cannot open", failure.value());
        }
    };
    walk_folder(folder, {take, miss});
    if (!has_table) {
        throw Error("{}: the folder has no Syzygy tables, such as KQvK.rtbw", folder);
    }
}

}  // namespace

TableFiles find_tables(const std::string& folders) {
    TableFiles tables;
    for (const std::string_view folder : split(folders, ':')) {
        if (!folder.empty()) {
            add_folder(std::string(folder), tables);
        }
    }
    if (tables.most_pieces == 0) {
        throw Error("{}: there are no Syzygy tables of results, such as KQvK.rtbw", quote(folders));
    }
    return tables;
}

}  // namespace plyline::syzygy
