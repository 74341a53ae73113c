// Finds the Leela data in files, directories and tars, as pieces that can each be read alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/input_file.h"
#include "leela/data/chunkpack.h"
#include "leela/data/inflater.h"
#include "leela/data/mishaps.h"

namespace plyline::leela {

enum class Packaging : uint8_t { chunk, tar, chunkpack };

// By its content. Nothing for a file that is not Leela data.
std::optional<Packaging> packaging_of(const std::string& path);

struct DataFile {
    std::string path;
    uint32_t name_start = 0;  // Where the path leaves the directory that the user named.
    Packaging packaging = Packaging::chunk;
    bool was_named = false;  // By the user, so it may not turn out to be something else.
    uint64_t size = 0;
    int64_t time = 0;  // Of its last change, in seconds since 1970.
};

// A chunk, on its own or in a tar, or a block of a chunkpack.
struct Piece {
    uint32_t file = 0;
    uint32_t first_game = 0;  // The block's games before this one are not wanted.
    // For a chunk, only the offset and the time; and it counts as one game.
    PackBlock block = {.games = 1};
    uint64_t size = 0;   // Of a chunk as stored.
    std::string member;  // Its name in a tar.
};

struct InventorySettings {
    double least_age = 0;       // Seconds. A file that changed since then is left for another time.
    uint64_t newest_games = 0;  // 0 for all.
};

class Inventory {
public:
    // The order is that of `paths`, and by name within a directory. Throws Error if a path does not exist.
    Inventory(const std::vector<std::string>& paths, const InventorySettings& settings, Mishaps& mishaps);

    const std::vector<Piece>& pieces() const { return pieces_; }
    const DataFile& file_of(const Piece& piece) const { return files_[piece.file]; }
    uint64_t games() const;
    [[noreturn]] void refuse_as_empty(const Mishaps& mishaps) const;
    // The paths, for messages.
    const std::string& name() const { return name_; }
    std::string name_of(const Piece& piece) const;
    // A chunk's name within its directory or tar.
    std::string inner_name(const Piece& piece) const;

    // Of the names and sizes of chunks and the checksums of blocks, but not of where they are kept.
    uint64_t fingerprint() const;

    // Nothing if the file has gone, or is no longer the one that was listed.
    std::optional<InputFile> open(const Piece& piece) const;

    // Of a piece that is not a block. Nothing if it is some other file, which the user did not name.
    std::optional<Chunk> read_chunk(const Piece& piece, const InputFile& file, Inflater& inflater) const;

private:
    void add_path(const std::string& path, Mishaps& mishaps);
    void add_file(DataFile file, Mishaps& mishaps);
    void keep_newest(uint64_t wanted);

    std::string name_;
    double least_age_;
    std::vector<DataFile> files_;
    std::vector<Piece> pieces_;
};

}  // namespace plyline::leela
