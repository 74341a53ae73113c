// Leela's records and their containers.

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <numeric>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "fuzz/target.h"
#include "leela/data/convert/entries.h"
#include "leela/data/convert/game_sink.h"
#include "leela/data/convert/pgn_games.h"
#include "leela/data/convert/survey.h"
#include "leela/data/sampler.h"
#include "support/test_files.h"

namespace plyline::fuzz {
namespace {

constexpr size_t kTarBlock = 512;

std::string first_records(size_t count) {
    Log log;
    leela::StoredGames games({own_data("leela/games-v1.chunkpack")}, false, log);
    std::vector<std::byte> chunk;
    games.next()->unpack(chunk);
    return std::string(as_text(chunk).substr(0, count * leela::RecordLayout().bytes()));
}

std::string gzipped(std::string bytes) {
    std::string packed(bytes.size(), '\0');
    z_stream stream = {.next_in = reinterpret_cast<Bytef*>(bytes.data()),
                       .avail_in = static_cast<uInt>(bytes.size()),
                       .next_out = reinterpret_cast<Bytef*>(packed.data()),
                       .avail_out = static_cast<uInt>(packed.size())};
    deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return packed.substr(0, stream.total_out);
}

void check_as_sample(leela::PackedRecord record) {
    static std::vector<std::byte> payload(payload_bytes(leela::batch_encoding(), 1));
    const leela::WritableBatch batch(payload, 1);
    record.write_sample(batch, 0);
    require(std::ranges::all_of(batch.moves, [](uint16_t move) { return move <= leela::kNoMove; }),
            "a move has a place in the policy");
}

// As batch-stream, chunk-stat and chunk-convert do.
void read_leela_file(std::string_view name, const std::string& input) {
    const ScratchFolder folder;
    const std::string path = folder.write(name, input);
    Log log;
    leela::Mishaps mishaps(true, log);
    const leela::Inventory inventory({path}, {}, mishaps);
    leela::Sampler sampler(inventory, {.skip_factor = 2, .validation_share = 0.1, .focus = {0.5, 1}},
                           std::nullopt);
    for (size_t piece = 0; piece < inventory.pieces().size(); ++piece) {
        leela::Yield yield;
        sampler.sample(piece, 0, yield);
    }
    succeeds([&] { leela::survey_chunks({path}, log); });

    leela::StoredGames games({path}, false, log);
    while (const leela::PackedGame* game = games.next()) {
        std::ranges::for_each(game->records, check_as_sample);
        std::vector<std::byte> chunk;
        game->unpack(chunk);
    }
    const std::unique_ptr<data::EntryReader> entries =
        leela::open_chunk_entries(path, std::nullopt, false, log);
    for (data::Entry entry; entries->read(entry);) {
        require(entry.move.is_none() || entry.position.is_legal(entry.move), "an entry's move is legal");
    }
}

// Only the planes and the tail of one record are worth changing, so the input is its version, its input
// format, and then the record's end.
void read_leela_record(const std::string& input) {
    const leela::RecordLayout layout = {input.size() < 2 ? 0U : static_cast<uint8_t>(input[0])};
    if (!layout.is_known()) {
        throw Error("its version is unknown");
    }
    std::string record(layout.bytes(), '\0');
    record[0] = input[0];
    record[sizeof(uint32_t)] = input[1];
    for (size_t at = layout.policy_offset(); at < layout.planes_offset(); at += sizeof(float)) {
        store_little(&bytes_of(record)[at], layout.version > 3 ? -1.0F : 0.0F);
    }
    const size_t count = std::min(input.size() - 2, layout.bytes() - layout.policy_offset());
    record.replace(record.size() - count, count, input, input.size() - count);
    read_leela_file("training.1.gz", record);
}

Seeds record_seeds() {
    const std::string end = first_records(1).substr(leela::RecordLayout().planes_offset() - 32);
    Seeds seeds = {"\x06\x01" + end, "\x06\x03" + end};
    for (const uint32_t version : {3, 4, 5, 7}) {
        std::string seed = static_cast<char>(version) + ("\x01" + end);
        seed.resize(seed.size() + leela::RecordLayout{version}.tail_bytes() -
                    leela::RecordLayout().tail_bytes());
        seeds.push_back(seed);
    }
    return seeds;
}

void read_leela_tar(std::string input) {
    constexpr size_t kSumAt = 148;
    constexpr size_t kSumBytes = 8;
    for (size_t at = 0; at + kTarBlock <= input.size(); at += kTarBlock) {
        const std::span<std::byte> block = bytes_of(input).subspan(at, kTarBlock);
        if (leela::starts_like_tar(block)) {
            input.replace(at + kSumAt, kSumBytes, kSumBytes, ' ');
            const auto add = [](int sum, std::byte byte) { return sum + static_cast<int>(byte); };
            fmt::format_to(&input[at + kSumAt], "{:06o}{}",
                           std::accumulate(block.begin(), block.end(), 0, add), '\0');
        }
    }
    read_leela_file("games.tar", input);
}

Seeds tar_seeds() {
    const ScratchFolder folder;
    const std::unique_ptr<leela::GameSink> tar = leela::create_chunk_tar(folder.path("games.tar"));
    std::string chunk = first_records(1);
    leela::PackedGame game;
    game.pack(leela::Chunk(bytes_of(chunk), "seed"), "seed");
    for (const std::string& name : {std::string("training.1.gz"), std::string(120, 'a') + ".gz"}) {
        game.name = name;
        tar->write(game);
    }
    tar->finish();
    tar->commit();
    const std::string padded = file_contents(folder.path("games.tar"));
    return {padded.substr(0, round_up(padded.find_last_not_of('\0') + 1, kTarBlock) + 2 * kTarBlock)};
}

void repair_pack_block(std::span<std::byte> pack, leela::PackBlock& block) {
    if (block.offset > pack.size() || pack.size() - block.offset < sizeof(leela::PackFrames)) {
        return;
    }
    auto frames = load_little<leela::PackFrames>(&pack[block.offset]);
    std::span<std::byte> rest = pack.subspan(block.offset + sizeof frames);
    for (leela::PackFrame& frame : frames) {
        const size_t size = std::min<size_t>(frame.stored_bytes, rest.size());
        frame.checksum = checksum(rest.first(size));
        rest = rest.subspan(size);
    }
    store_little(&pack[block.offset], frames);
    block.checksum = checksum(std::as_bytes(std::span(frames)));
}

// The checksums of the last block and of the index are made right.
void read_chunkpack(std::string input) {
    const std::span<std::byte> pack = bytes_of(input);
    if (pack.size() >= sizeof(leela::PackBlock) + sizeof(leela::PackFooter)) {
        const size_t footer_at = pack.size() - sizeof(leela::PackFooter);
        auto block = load_little<leela::PackBlock>(&pack[footer_at - sizeof(leela::PackBlock)]);
        repair_pack_block(pack, block);
        store_little(&pack[footer_at - sizeof block], block);
        auto footer = load_little<leela::PackFooter>(&pack[footer_at]);
        footer.checksum =
            checksum(pack.first(footer_at).last(std::min(footer.blocks * sizeof block, footer_at)));
        store_little(&pack[footer_at], footer);
    }
    read_leela_file("games.chunkpack", input);
}

// A zstd frame of one block that is stored as it is.
std::string verbatim_zstd(std::string_view bytes) {
    std::string head("\x28\xB5\x2F\xFD\0\x38....", 10);
    store_little(&bytes_of(head)[6], static_cast<uint32_t>(bytes.size() << 3 | 1));
    head.pop_back();
    return head.append(bytes);
}

// The stored pack, with its frames spelt out so that a changed byte is a changed field.
Seeds chunkpack_seeds() {
    std::string pack = file_contents(own_data("leela/games-v1.chunkpack"));
    const size_t frames_at = leela::kPackMagic.size() + sizeof leela::kPackVersion;
    auto frames = load_little<leela::PackFrames>(&bytes_of(pack)[frames_at]);
    size_t at = frames_at + sizeof frames;
    for (leela::PackFrame& frame : frames) {
        std::string plain(frame.bytes, '\0');
        ZSTD_decompress(plain.data(), plain.size(), &pack[at], frame.stored_bytes);
        const std::string stored = plain.empty() ? "" : verbatim_zstd(plain);
        pack.replace(at, frame.stored_bytes, stored);
        frame.stored_bytes = static_cast<uint32_t>(stored.size());
        at += stored.size();
    }
    store_little(&bytes_of(pack)[frames_at], frames);
    return {pack};
}

void read_pgn_as_records(const std::string& input) {
    const ScratchFolder folder;
    Log log;
    const std::array formats = {1U, 2U, 3U, 5U, 133U};
    leela::GameSelector every_game((Options()));
    const std::unique_ptr<leela::GameSource> games = leela::open_pgn_games(
        ByteReader(folder.write("games.pgn", input)),
        {.format = *leela::input_format_numbered(formats.at(input.size() % formats.size()))}, every_game,
        log);
    while (const leela::PackedGame* game = games->next()) {
        for (const leela::PackedRecord record : game->records) {
            require(leela::position_of(record).has_value(), "a record shows a position");
        }
    }
}

void select_games(const std::string& input) {
    const std::vector<std::string_view> lines = split(input, '\n');
    const auto line = [&](size_t index) { return std::string(lines[index % lines.size()]); };
    Options options;
    options.add("player", line(0));
    options.add("time-control", line(1));
    chess::PgnTags tags;
    for (const char* name : {"White", "Black", "TimeControl", "Event"}) {
        tags.add(name, line(2 + tags.size()));
    }
    const leela::GameChoice choice = leela::GameSelector(options).choose(tags);
    require(!choice.refusal.empty() || choice.has_side[0] || choice.has_side[1], "a chosen game has a side");
}

Seeds selection_seeds() {
    return {"Ann\nblitz,3m+2s\nann\nLee, B.\n180+2\nRated Blitz game",
            "B Lee\nG/30;d5\nx\nLee, B\n40/7200:3600\n"};
}

}  // namespace

Targets leela_targets() {
    return {{"leela-record", read_leela_record, record_seeds},
            {"leela-chunk", [](const std::string& input) { read_leela_file("training.1.gz", input); },
             [] { return Seeds{first_records(2), gzipped(first_records(2))}; }},
            {"leela-tar", read_leela_tar, tar_seeds},
            {"chunkpack", read_chunkpack, chunkpack_seeds},
            {"game-selection", select_games, selection_seeds},
            {"leela-pgn", read_pgn_as_records, seed_files({"leela/games.pgn"})}};
}

}  // namespace plyline::fuzz
