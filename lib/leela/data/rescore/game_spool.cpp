#include "leela/data/rescore/game_spool.h"

#include <array>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/signals.h"
#include "leela/data/convert/chunk_compressor.h"

namespace plyline::leela {
namespace {

// The name, the packed records and the gzip follow it, and then the checksum of all four.
struct SpoolHeader {
    uint64_t key = 0;
    int64_t time = 0;
    uint64_t name_bytes = 0;
    uint64_t record_bytes = 0;
    uint64_t gzip_bytes = 0;
};

}  // namespace

void spool_game(const PackedGame& game, const GameSink& sink, std::vector<std::byte>& spool) {
    thread_local ChunkCompressor compressor;
    const std::span<const std::byte> gzip =
        sink.takes_gzip() ? compressor.compress(game) : std::span<const std::byte>();
    const std::span<const std::byte> records =
        std::span(game.bytes).first(gzip.empty() ? game.bytes.size() : 0);
    const SpoolHeader header = {game.key, game.time, game.name.size(), records.size(), gzip.size()};
    const auto append = [&](const auto& part) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(part));
        spool.insert(spool.end(), bytes.begin(), bytes.end());
    };
    const size_t start = spool.size();
    append(std::array{header});
    append(game.name);
    append(records);
    append(gzip);
    append(std::array{checksum(std::span(spool).subspan(start))});
}

void write_spooled_games(const std::string& path, GameSink& sink, Log& log) {
    const InputFile file(path);
    uint64_t offset = 0;
    const auto refuse = [&] { throw Error("{}: it is damaged before byte {}; remove it", path, offset); };
    RunningChecksum sum;
    const auto read = [&](uint64_t size) {
        if (size > file.size() - offset) {
            refuse();
        }
        std::vector<std::byte> bytes(size);
        file.read_at(std::exchange(offset, offset + size), bytes);
        sum.add(bytes);
        return bytes;
    };
    while (offset < file.size()) {
        throw_if_stopped();
        log.progress("writing the output", static_cast<double>(offset) / static_cast<double>(file.size()));
        sum = {};
        const auto header = load_little<SpoolHeader>(read(sizeof(SpoolHeader)).data());
        PackedGame game = {.name = std::string(as_text(read(header.name_bytes))),
                           .time = header.time,
                           .key = header.key,
                           .bytes = read(header.record_bytes),
                           .gzip = read(header.gzip_bytes)};
        const uint64_t expected = sum.value();
        if (load_little<uint64_t>(read(sizeof expected).data()) != expected) {
            refuse();
        }
        game.find_records();
        sink.write(game);
    }
    sink.finish();
    sink.commit();
}

}  // namespace plyline::leela
