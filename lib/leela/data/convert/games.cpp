#include "leela/data/convert/games.h"

#include <algorithm>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"

namespace plyline::leela {

void PackedGame::pack(const Chunk& chunk, const std::string& source) {
    clear();
    add(chunk, source);
    find_records();
}

void PackedGame::clear() {
    key = 0;
    bytes.clear();
    records.clear();
}

void PackedGame::add(const Chunk& chunk, const std::string& source) {
    key = chunk.game_key(key);
    for (size_t index = 0; index < chunk.size(); ++index) {
        PackedRecord::pack(chunk, index, source, bytes);
    }
}

void PackedGame::find_records() {
    records.clear();
    for (size_t offset = 0; offset < bytes.size(); offset += records.back().bytes().size()) {
        records.emplace_back(&bytes[offset]);
    }
}

void PackedGame::unpack(std::vector<std::byte>& chunk) const {
    chunk.clear();
    for (const PackedRecord record : records) {
        record.unpack(chunk);
    }
}

void PackedGame::set_outcome(size_t index, const RecordTail& tail) {
    std::byte* stored = &bytes[records[index].tail_address() - bytes.data()];
    const uint32_t version = records[index].layout().version;
    if (version >= 5) {
        store_little(stored + offsetof(RecordTail, plies_left), tail.plies_left);
    }
    if (version >= 6) {
        store_little(stored + offsetof(RecordTail, result_q), tail.result_q);
        store_little(stored + offsetof(RecordTail, result_d), tail.result_d);
    } else {
        store_little(stored + offsetof(RecordTail, old_result), static_cast<int8_t>(tail.result_q));
    }
}

StoredGames::StoredGames(const std::vector<std::string>& paths, bool skips_damaged, Log& log)
    : log_(log), mishaps_(skips_damaged, silent_), inventory_(paths, {}, mishaps_) {}

const PackedGame* StoredGames::next() {
    const std::vector<Piece>& pieces = inventory_.pieces();
    while (games_taken_ == games_.size()) {
        if (pieces_read_ == pieces.size()) {
            return nullptr;
        }
        throw_if_stopped();
        log_.progress(inventory_.name(),
                      static_cast<double>(pieces_read_) / static_cast<double>(pieces.size()));
        games_.clear();
        games_taken_ = 0;
        try {
            read_piece(pieces[pieces_read_++]);
        } catch (const Error& error) {
            games_.clear();
            mishaps_.add(mishap_of(error), error.what());
        }
    }
    return &games_[games_taken_++];
}

std::string StoredGames::where() const {
    const Piece& piece = inventory_.pieces()[pieces_read_ - 1];
    const DataFile& file = inventory_.file_of(piece);
    return file.packaging == Packaging::chunkpack
               ? fmt::format("{}({})", file.path, games_[games_taken_ - 1].name)
               : inventory_.name_of(piece);
}

void StoredGames::read_piece(const Piece& piece) {
    const DataFile& listed = inventory_.file_of(piece);
    const std::optional<InputFile> file = inventory_.open(piece);
    if (!file) {
        mishaps_.add(Mishap::vanished, listed.path);
    } else if (listed.packaging == Packaging::chunkpack) {
        read_block(piece, *file);
    } else if (const auto chunk = inventory_.read_chunk(piece, *file, inflater_)) {
        games_.push_back({.name = inventory_.inner_name(piece), .time = piece.block.time});
        games_.back().pack(*chunk, inventory_.name_of(piece));
    } else {
        mishaps_.add(Mishap::other_file, inventory_.name_of(piece));
    }
}

void StoredGames::read_block(const Piece& piece, const InputFile& file) {
    blocks_.open(file, piece.block, inventory_.name_of(piece));
    std::vector<const std::byte*> in_order(piece.block.records);
    for (const auto& [number, record] : blocks_.read_records(0, piece.block.records)) {
        in_order[number] = record.address();
    }
    if (std::ranges::count(in_order, nullptr) > 0) {
        throw Error("{}: damaged: two records have one number", inventory_.name_of(piece));
    }
    const std::vector<PackGame> listed = blocks_.read_games();
    games_.resize(listed.size());
    for (size_t number = 0; number < listed.size(); ++number) {
        const auto& [header, name, first_record] = listed[number];
        PackedGame& game = games_[number];
        game = {.name = name, .time = header.time, .key = header.key};
        for (const std::byte* address : std::span(in_order).subspan(first_record, header.records)) {
            const std::span<const std::byte> bytes = PackedRecord(address).bytes();
            game.bytes.insert(game.bytes.end(), bytes.begin(), bytes.end());
        }
        game.find_records();
    }
}

}  // namespace plyline::leela
