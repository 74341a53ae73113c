#include "leela/data/inventory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <numeric>
#include <set>

#include "core/byte_reader.h"
#include "core/checksum.h"
#include "core/decompressor.h"
#include "core/error.h"
#include "core/random.h"
#include "core/signals.h"
#include "core/text.h"
#include "leela/data/tar_members.h"

namespace plyline::leela {
namespace {

std::string_view last_component(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

// Hidden files are macOS's "._" companions, and what rsync and we ourselves have not finished writing.
std::optional<Packaging> packaging_by_name(std::string_view path) {
    const std::string name = to_lower(last_component(path));
    if (name.starts_with('.')) {
        return std::nullopt;
    }
    if (name.ends_with(".gz") || name.ends_with(".zst") || name.ends_with(".tgz")) {
        return Packaging::chunk;
    }
    if (name.ends_with(".tar")) {
        return Packaging::tar;
    }
    return name.ends_with(".chunkpack") ? std::optional(Packaging::chunkpack) : std::nullopt;
}

// Stricter than starts_like_records(), since other training data can start with a small number too.
bool starts_with_policy(std::span<const std::byte> start) {
    if (start.size() < kTellingBytes || !starts_like_records(start)) {
        return false;
    }
    for (size_t offset = RecordLayout().policy_offset(); offset < kTellingBytes; offset += sizeof(float)) {
        if (std::abs(load_little<float>(&start[offset])) > 1) {
            return false;
        }
    }
    return load_little<uint32_t>(start.data()) != 0;
}

bool is_chunk_member(const InputFile& tar, const TarMember& member) {
    if (packaging_by_name(member.name) == Packaging::chunk) {
        return true;
    }
    std::vector<std::byte> start(std::min<uint64_t>(member.size, kTellingBytes));
    tar.read_at(member.offset, start);
    return make_decompressor(start, member.name) || starts_with_policy(start);
}

std::optional<InputFile> open_unless_gone(const DataFile& file) {
    Descriptor descriptor(::open(file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!descriptor && (errno == ENOENT || errno == ENOTDIR || errno == ESTALE)) {
        return std::nullopt;
    }
    InputFile opened(file.path, std::move(descriptor));
    return opened.size() == file.size ? std::optional(std::move(opened)) : std::nullopt;
}

// Follows links, and enters each directory once.
class DirectoryWalk {
public:
    DirectoryWalk(const std::string& root, Mishaps& mishaps)
        : name_start_(static_cast<uint32_t>((std::filesystem::path(root) / "").native().size())),
          mishaps_(mishaps) {
        visit(root);
    }

    std::vector<DataFile> take_files() { return std::move(files_); }

private:
    void visit(const std::string& path) {
        struct stat status = {};
        const std::optional<Packaging> packaging = packaging_by_name(path);
        if (stat(path.c_str(), &status) != 0) {
            note_failure(path, std::error_code(errno, std::generic_category()));
        } else if (S_ISDIR(status.st_mode)) {
            if (entered_.emplace(status.st_dev, status.st_ino).second) {
                enter(path);
            }
        } else if (packaging && S_ISREG(status.st_mode)) {
            files_.push_back({.path = path,
                              .name_start = name_start_,
                              .packaging = *packaging,
                              .size = static_cast<uint64_t>(status.st_size),
                              .time = status.st_mtime});
        } else {
            mishaps_.add(Mishap::other_file, path);
        }
    }

    void enter(const std::string& directory) {
        throw_if_stopped();
        std::vector<std::string> paths;
        std::error_code failure;
        for (std::filesystem::directory_iterator entry(directory, failure), end; !failure && entry != end;
             entry.increment(failure)) {
            paths.push_back(entry->path());
        }
        if (failure) {
            note_failure(directory, failure);
        }
        // So that training.9.gz comes before training.10.gz.
        std::ranges::sort(paths, [](const std::string& one, const std::string& other) {
            return strverscmp(one.c_str(), other.c_str()) < 0;
        });
        for (const std::string& path : paths) {
            const std::string_view name = last_component(path);
            if (name.starts_with('.') || name == "lost+found") {
                mishaps_.add(Mishap::other_file, path);
            } else {
                visit(path);
            }
        }
    }

    void note_failure(const std::string& path, std::error_code failure) {
        if (failure == std::errc::no_such_file_or_directory) {
            mishaps_.add(Mishap::vanished, path);
        } else {
            mishaps_.add(Mishap::damaged, fmt::format("{}: cannot read: {}", path, failure.message()));
        }
    }

    uint32_t name_start_;
    Mishaps& mishaps_;
    std::set<std::pair<dev_t, ino_t>> entered_;
    std::vector<DataFile> files_;
};

}  // namespace

std::optional<Packaging> packaging_of(const std::string& path) {
    ByteReader bytes(path);
    std::span<const std::byte> start;
    try {
        start = bytes.peek(kTellingBytes);
    } catch (const Error&) {
        return packaging_by_name(path);  // Its reader will say what is wrong.
    }
    if (starts_with_policy(start)) {
        return Packaging::chunk;
    }
    if (starts_like_tar(start)) {
        return bytes.is_compressed() ? Packaging::chunk : Packaging::tar;
    }
    if (as_text(start).starts_with(kPackMagic) && !bytes.is_compressed()) {
        return Packaging::chunkpack;
    }
    const std::optional<Packaging> named = packaging_by_name(path);
    return named == Packaging::chunk && bytes.file().size() > 0 ? std::nullopt : named;
}

Inventory::Inventory(const std::vector<std::string>& paths, const InventorySettings& settings,
                     Mishaps& mishaps)
    : name_(paths.size() == 1 ? paths[0] : fmt::format("{} and {} more", paths.at(0), paths.size() - 1)),
      least_age_(settings.least_age) {
    for (const std::string& path : paths) {
        add_path(path, mishaps);
    }
    if (settings.newest_games > 0) {
        keep_newest(settings.newest_games);
    }
}

void Inventory::add_path(const std::string& path, Mishaps& mishaps) {
    struct stat status = {};
    if (path != "-" && stat(path.c_str(), &status) != 0) {
        throw_system_error(path, "cannot open");
    }
    if (S_ISDIR(status.st_mode)) {
        for (DataFile& file : DirectoryWalk(path, mishaps).take_files()) {
            add_file(std::move(file), mishaps);
        }
        return;
    }
    if (!S_ISREG(status.st_mode)) {
        throw UsageError("{}: Leela data is read in place, so it must be a file or a directory", path);
    }
    // Whatever else is named is taken for a chunk, and reading it says what is wrong.
    const bool is_named_chunk = packaging_by_name(path) == Packaging::chunk;
    add_file({.path = path,
              .name_start = static_cast<uint32_t>(path.size() - last_component(path).size()),
              .packaging = is_named_chunk ? Packaging::chunk : packaging_of(path).value_or(Packaging::chunk),
              .was_named = true,
              .size = static_cast<uint64_t>(status.st_size),
              .time = status.st_mtime},
             mishaps);
}

void Inventory::add_file(DataFile file, Mishaps& mishaps) {
    if (least_age_ > 0 && std::difftime(std::time(nullptr), file.time) < least_age_) {
        mishaps.add(Mishap::too_new, file.path);
        return;
    }
    const auto number = static_cast<uint32_t>(files_.size());
    const DataFile& added = files_.emplace_back(std::move(file));
    if (added.packaging == Packaging::chunk) {
        pieces_.push_back({.file = number, .block = {.games = 1, .time = added.time}, .size = added.size});
        return;
    }
    throw_if_stopped();
    try {
        const std::optional<InputFile> opened = open_unless_gone(added);
        if (!opened) {
            mishaps.add(Mishap::vanished, added.path);
        } else if (added.packaging == Packaging::chunkpack) {
            for (PackBlock block : read_pack_index(*opened)) {
                block.time = block.time == 0 ? added.time : block.time;
                pieces_.push_back({.file = number, .block = block});
            }
        } else {
            for_each_tar_member(*opened, [&](TarMember member) {
                if (!is_chunk_member(*opened, member)) {
                    mishaps.add(Mishap::other_file, fmt::format("{}({})", added.path, member.name));
                    return;
                }
                const int64_t time = member.time == 0 ? added.time : member.time;
                pieces_.push_back({.file = number,
                                   .block = {.offset = member.offset, .games = 1, .time = time},
                                   .size = member.size,
                                   .member = std::move(member.name)});
            });
        }
    } catch (const Error& error) {
        mishaps.add(Mishap::damaged, error.what());
    }
}

void Inventory::keep_newest(uint64_t wanted) {
    std::vector<size_t> oldest_first(pieces_.size());
    std::iota(oldest_first.begin(), oldest_first.end(), 0);
    std::ranges::stable_sort(oldest_first, {}, [&](size_t piece) { return pieces_[piece].block.time; });
    uint64_t surplus = games() - std::min(games(), wanted);
    for (const size_t number : oldest_first) {
        Piece& piece = pieces_[number];
        piece.first_game = static_cast<uint32_t>(std::min<uint64_t>(surplus, piece.block.games));
        surplus -= piece.first_game;
    }
    std::erase_if(pieces_, [](const Piece& piece) { return piece.first_game == piece.block.games; });
}

void Inventory::refuse_as_empty(const Mishaps& mishaps) const {
    throw Error("{}: empty: there are no Leela chunks{}", name_, mishaps.explanation());
}

uint64_t Inventory::games() const {
    uint64_t sum = 0;
    for (const Piece& piece : pieces_) {
        sum += piece.block.games - piece.first_game;
    }
    return sum;
}

std::string Inventory::name_of(const Piece& piece) const {
    const DataFile& file = file_of(piece);
    if (file.packaging == Packaging::chunkpack) {
        return fmt::format("{}: block at byte {}", file.path, piece.block.offset);
    }
    return file.packaging == Packaging::tar ? fmt::format("{}({})", file.path, piece.member) : file.path;
}

std::string Inventory::inner_name(const Piece& piece) const {
    const DataFile& file = file_of(piece);
    return file.packaging == Packaging::tar ? piece.member : file.path.substr(file.name_start);
}

uint64_t Inventory::fingerprint() const {
    uint64_t key = 0;
    for (const Piece& piece : pieces_) {
        const bool is_block = file_of(piece).packaging == Packaging::chunkpack;
        key = random_key(key, is_block ? piece.block.checksum : checksum(last_component(inner_name(piece))),
                         piece.size, piece.first_game);
    }
    return key;
}

std::optional<InputFile> Inventory::open(const Piece& piece) const {
    return open_unless_gone(file_of(piece));
}

std::optional<Chunk> Inventory::read_chunk(const Piece& piece, const InputFile& file,
                                           Inflater& inflater) const {
    const std::optional<Chunk> chunk = inflater.read(file, piece.block.offset, piece.size, name_of(piece));
    if (!chunk && file_of(piece).was_named && file_of(piece).packaging == Packaging::chunk) {
        throw Error("{}: not a chunk: it holds no Leela records", file.name());
    }
    return chunk;
}

}  // namespace plyline::leela
