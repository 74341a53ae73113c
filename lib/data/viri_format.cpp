// viriformat: whole games end to end, with nothing that marks where one starts.

#include "core/error.h"
#include "core/numbers.h"
#include "data/cut_short.h"
#include "data/format.h"
#include "data/read_buffer.h"
#include "data/viri_game.h"
#include "data/viri_writer.h"

namespace plyline::data {
namespace {

constexpr size_t kViriWordBytes = sizeof(ViriPly);
constexpr size_t kLongestViriGame = kViriHeaderBytes + (size_t{UINT16_MAX} + 2) * kViriWordBytes;
static_assert(kLongestViriGame <= ReadBuffer::kCapacity);

// The game that the bytes start with, if they hold its end.
std::optional<ViriGame> whole_viri_game(std::span<const std::byte> bytes) {
    for (size_t end = kViriHeaderBytes; end + kViriWordBytes <= bytes.size(); end += kViriWordBytes) {
        if (load_little<ViriPly>(&bytes[end]).ends_game()) {
            return ViriGame(bytes.first(end));
        }
    }
    return std::nullopt;
}

// Throws the bare cause unless the bytes are a sound position and legal moves as far as they go.
void replay_viri_game(const ViriGame& game) {
    Entry entry = game.start();
    for (size_t index = 0; index < game.plies(); ++index) {
        game.advance(entry, index);
    }
}

// The rest of the input, which has no end of a game. A writer that was killed leaves the start of a sound
// one.
void note_cut_viri_game(ReadBuffer& buffer, std::span<const std::byte> rest) {
    try {
        if (rest.size() >= kViriHeaderBytes) {
            replay_viri_game(ViriGame(rest));
        }
    } catch (const Error& cause) {
        throw Error("{}: game at byte {}: damaged, or not viriformat: {}", buffer.name(), buffer.offset(),
                    cause.what());
    }
    buffer.cut().note(buffer.name(), fmt::format("game at byte {}", buffer.offset()), buffer.offset() > 0);
}

// Nothing after the last whole game. Then skip() its stored bytes.
std::optional<ViriGame> peek_viri_game(ReadBuffer& buffer) {
    constexpr size_t kUsualGameBytes = 2048;
    for (size_t wanted = kUsualGameBytes;; wanted = std::min(4 * wanted, kLongestViriGame)) {
        const std::span<const std::byte> bytes = buffer.peek(wanted);
        if (const std::optional<ViriGame> game = whole_viri_game(bytes); game || bytes.empty()) {
            return game;
        }
        if (bytes.size() < wanted) {
            note_cut_viri_game(buffer, bytes);
            return std::nullopt;
        }
        if (wanted == kLongestViriGame) {
            throw Error("{}: game at byte {}: damaged, or not viriformat: it does not end", buffer.name(),
                        buffer.offset());
        }
    }
}

class ViriReader final : public EntryReader {
public:
    explicit ViriReader(ByteReader bytes) : buffer_(std::move(bytes)) {}

    bool read(Entry& entry) override {
        while (!game_ || next_ply_ == game_->plies()) {
            buffer_.skip(game_ ? game_->stored_bytes() : 0);
            game_ = peek_viri_game(buffer_);
            if (!game_) {
                return false;
            }
            next_ply_ = 0;
            naming_the_record([&] { entry_ = game_->start(); });
        }
        naming_the_record([&] { game_->advance(entry_, next_ply_++); });
        ++records_;
        entry = entry_;
        return true;
    }

    std::vector<std::string> notes() const override { return buffer_.cut().notes(); }

private:
    template <typename Step>
    void naming_the_record(const Step& step) const {
        try {
            step();
        } catch (const Error& cause) {
            throw Error("{}: record {}, in the game at byte {}: damaged, or not viriformat: {}",
                        buffer_.name(), format_count(records_ + 1), buffer_.offset(), cause.what());
        }
    }

    ReadBuffer buffer_;
    std::optional<ViriGame> game_;
    size_t next_ply_ = 0;
    Entry entry_;
    uint64_t records_ = 0;
};

// Whether the bytes are games of sound positions and legal moves as far as they go, and the first has a move.
bool are_viri_games(std::span<const std::byte> bytes) {
    bool has_moves = false;
    while (bytes.size() >= kViriHeaderBytes) {
        const ViriGame game = whole_viri_game(bytes).value_or(ViriGame(bytes));
        has_moves = has_moves || game.plies() > 0;
        if (!has_moves || !MarlinCodec::starts_with_record(bytes)) {
            return false;
        }
        try {
            replay_viri_game(game);
        } catch (const Error&) {
            return false;
        }
        bytes = bytes.subspan(std::min(bytes.size(), game.stored_bytes()));
    }
    return has_moves;
}

bool starts_as_viri(std::span<const std::byte> start) {
    constexpr size_t kEmptyGameBytes = kViriHeaderBytes + kViriWordBytes;
    if (marlin_format().recognises(start)) {
        return false;
    }
    while (MarlinCodec::starts_with_record(start) &&
           whole_viri_game(start.first(std::min(start.size(), kEmptyGameBytes)))) {
        start = start.subspan(kEmptyGameBytes);
    }
    return are_viri_games(start.first(std::min(start.size(), kViriHeaderBytes + kViriWordBytes)));
}

// The first game with moves that starts in the range, which is not at the start of the file. A game follows
// four zero bytes. Those also occur inside headers, but hardly with a sound position and legal moves after
// them, so no index is needed and opening costs the same for any size of file.
std::optional<uint64_t> find_viri_game(const InputFile& file, Block range) {
    constexpr size_t kProvingBytes = 256;
    ReadBuffer buffer(file, round_up(range.begin, kViriWordBytes) - kViriWordBytes);
    for (; buffer.offset() + kViriWordBytes < range.end; buffer.skip(kViriWordBytes)) {
        const std::span<const std::byte> bytes = buffer.peek(kProvingBytes);
        if (bytes.size() < kViriHeaderBytes) {
            break;
        }
        if (load_little<ViriPly>(bytes.data()).ends_game() && are_viri_games(bytes.subspan(kViriWordBytes))) {
            return buffer.offset() + kViriWordBytes;
        }
    }
    return std::nullopt;
}

// A block goes on to the very game that the search of a later block finds. So damage that the search passes
// over is met here, and a search that went wrong cannot go unnoticed.
uint64_t read_viri_games(const InputFile& file, Block block, SeeThreshold see, const SampleSink& sink,
                         CutShort& cut) {
    const std::optional<uint64_t> start = block.begin == 0 ? 0 : find_viri_game(file, block);
    if (!start) {
        return 0;
    }
    ReadBuffer buffer(file, *start);
    ViriSampler sampler(see, sink);
    for (uint64_t unsearched = block.end; sampler.is_wanted();) {
        if (buffer.offset() >= unsearched) {
            const std::optional<uint64_t> found = find_viri_game(file, {unsearched, buffer.offset() + 1});
            if (found == buffer.offset()) {
                break;
            }
            if (found) {
                throw Error("{}: game at byte {}: damaged: it starts inside another", file.name(), *found);
            }
            unsearched = buffer.offset() + 1;
        }
        const std::optional<ViriGame> game = peek_viri_game(buffer);
        if (!game) {
            break;
        }
        try {
            sampler.add_game(*game);
        } catch (const Error& cause) {
            throw Error("{}: a record in the game at byte {}: damaged, or not viriformat: {}", file.name(),
                        buffer.offset(), cause.what());
        }
        buffer.skip(game->stored_bytes());
    }
    sampler.flush();
    cut = buffer.cut();
    return buffer.offset() - *start;
}

uint64_t read_viri_block(const InputFile& file, Block block, SeeThreshold see, const SampleSink& sink) {
    CutShort cut;
    return read_viri_games(file, block, see, sink, cut);
}

std::string check_viri_end(const InputFile& file) {
    CutShort cut;
    const Block tail = {file.size() - std::min<uint64_t>(file.size(), 2 * kLongestViriGame), file.size()};
    if (read_viri_games(file, tail, {}, [](std::span<Sample> /*run*/) { return true; }, cut) == 0) {
        throw Error("{}: damaged: no game starts in its last {}", file.name(),
                    format_bytes(tail.end - tail.begin));
    }
    return cut.warning();
}

}  // namespace

Format viri_format() {
    return {.name = "viriformat",
            .extensions = {".vf", ".viri", ".viriformat", ".binpack", ".data", ".bin"},
            .has_chess960_castling = true,
            .has_chains = true,
            .recognises = starts_as_viri,
            .open_reader = make_reader<ViriReader>,
            .open_writer = open_viri_writer,
            .check_end = check_viri_end,
            .read_block = read_viri_block};
}

}  // namespace plyline::data
