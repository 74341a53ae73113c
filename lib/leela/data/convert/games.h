// Whole games of records, read one after another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "leela/data/inflater.h"
#include "leela/data/inventory.h"

namespace plyline::leela {

// Every record has been checked.
struct PackedGame {
    std::string name;  // That of its chunk within a directory or tar.
    int64_t time = 0;  // As PackGameHeader's.
    uint64_t key = 0;
    std::vector<std::byte> bytes;
    std::vector<PackedRecord> records;  // Views of `bytes`.
    std::vector<std::byte> gzip;        // If set, its chunk, for a sink that takes_gzip().

    // Takes the chunk's records and key. `source` is for messages.
    void pack(const Chunk& chunk, const std::string& source);
    // The same in steps, for a game that comes in parts. The last makes `records` from `bytes`.
    void clear();
    void add(const Chunk& chunk, const std::string& source);
    void find_records();
    void unpack(std::vector<std::byte>& chunk) const;
    // Gives a record the result and the plies left of `tail`, as far as its version has them.
    void set_outcome(size_t index, const RecordTail& tail);
};

class GameSource {
public:
    virtual ~GameSource() = default;

    // Null at the end. Valid until the next call.
    virtual const PackedGame* next() = 0;

    // What was left out so far. A sentence each.
    virtual std::vector<std::string> notes() const = 0;

    virtual bool is_cut_short() const { return false; }
};

// The games of chunks, tars, chunkpacks and directories, in the order of their inventory.
class StoredGames final : public GameSource {
public:
    // `log` is told of the progress.
    StoredGames(const std::vector<std::string>& paths, bool skips_damaged, Log& log);

    const PackedGame* next() override;
    std::vector<std::string> notes() const override { return mishaps_.summaries(); }
    bool is_cut_short() const override { return mishaps_.count(Mishap::cut_short) > 0; }

    const Inventory& inventory() const { return inventory_; }
    const Mishaps& mishaps() const { return mishaps_; }
    // Names the last game in messages.
    std::string where() const;

private:
    void read_piece(const Piece& piece);
    void read_block(const Piece& piece, const InputFile& file);

    Log& log_;
    Log silent_;
    Mishaps mishaps_;
    Inventory inventory_;
    Inflater inflater_;
    PackBlockReader blocks_;
    size_t pieces_read_ = 0;
    std::vector<PackedGame> games_;  // Of the last piece.
    size_t games_taken_ = 0;
};

}  // namespace plyline::leela
