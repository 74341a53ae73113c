#include "match/game_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <climits>

#include "chess/match_tags.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_writer.h"
#include "core/error.h"
#include "core/signals.h"
#include "core/text.h"

namespace plyline::match {
namespace {

// A power cut costs at most about so many seconds of games, which are then played again.
constexpr double kSecondsBetweenSyncs = 5;
// A run that was killed a moment ago may still be letting go.
constexpr double kSecondsToAwaitLock = 0.5;
// More than the longest game that the rules allow.
constexpr uint64_t kTailBytes = uint64_t{1} << 20;

bool ends_with_result(std::string_view text) {
    text = trim(text);
    const size_t blank = text.find_last_of(" \n");
    const std::string_view word = text.substr(blank == std::string_view::npos ? 0 : blank + 1);
    return word == "1-0" || word == "0-1" || word == "1/2-1/2" || word == "*";
}

// Whether the text is one of our games, cut short. Anything that might be someone else's is not.
bool is_torn_game(std::string_view game, std::string_view first_line) {
    const size_t tags_end = game.find("\n\n");
    const bool has_movetext = tags_end != std::string_view::npos;
    // We end a game with an empty line, and never write a carriage return.
    if (ends_with_result(game) || game.find('\r') != std::string_view::npos ||
        (has_movetext && game.find("\n\n", tags_end + 2) != std::string_view::npos)) {
        return false;
    }
    if (game.find(fmt::format("\n[{} \"", chess::kMatchTag)) != std::string_view::npos) {
        return true;
    }
    return !has_movetext && (game.starts_with(first_line) || first_line.starts_with(game));
}

}  // namespace

GameFile::GameFile(const PgnSettings& settings, Log& log)
    : name_(settings.file == "-" ? "standard output" : settings.file), log_(log) {
    constexpr mode_t kAnyoneMayWrite = 0666;  // Less the user's umask.
    descriptor_ =
        Descriptor(settings.file == "-"
                       ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open(name_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kAnyoneMayWrite));
    struct stat status = {};
    if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) {
        throw_system_error(name_, "cannot open for writing");
    }
    is_stream_ = settings.file == "-" || !S_ISREG(status.st_mode);
    if (!is_stream_) {
        if (!lock_within(descriptor_.get(), kSecondsToAwaitLock, name_)) {
            throw Error("{}: another match-run is writing to it", name_);
        }
        repair_end(chess::pgn_tag_line("Event", settings.event));
        if (!settings.appends && status.st_size > 0) {
            log_.warn("{}: append=false drops its earlier games", name_);
            cut_to(0);
        }
    }
    if (settings.has_crc && !is_stream_) {
        crc_ = 0;
        ByteReader file(name_);
        std::vector<std::byte> piece(kTailBytes);
        while (const size_t count = file.read_some(piece)) {
            add_to_crc(std::span(piece).first(count));
        }
    }
}

void GameFile::cut_to(uint64_t size) {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) {
        throw_system_error(name_, "cannot shorten");
    }
}

void GameFile::add_to_crc(std::span<const std::byte> bytes) {
    if (crc_) {
        crc_ =
            static_cast<uint32_t>(crc32_z(*crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    }
}

void GameFile::check_contents() const {
    ByteReader bytes(name_);
    const std::span<const std::byte> start = bytes.peek(4);
    if (bytes.is_compressed() || std::ranges::count(start, std::byte{0}) > 0) {
        throw Error("{}: games cannot be added to a file that is compressed, binary or in UTF-16", name_);
    }
    if (!holds_pgn(bytes)) {
        throw Error("{}: it exists and is not PGN, so games are not added to it", name_);
    }
}

void GameFile::repair_end(std::string_view first_line) {
    const InputFile file(name_);
    const uint64_t tail_start = file.size() - std::min(file.size(), kTailBytes);
    std::string tail(file.size() - tail_start, '\0');
    file.read_at(tail_start, std::as_writable_bytes(std::span(tail)));
    // After a power cut, a file may end in zeros where its last games were to be.
    if (const size_t last = tail.find_last_not_of('\0'); last != std::string::npos) {
        tail.resize(last + 1);
    }
    const size_t gap = tail.rfind("\n\n[");
    const size_t last_game = gap == std::string::npos ? 0 : gap + 2;
    if (is_torn_game(std::string_view(tail).substr(last_game), first_line)) {
        tail.resize(last_game);
    }

    const uint64_t kept = tail_start + tail.size();
    const bool has_text = tail_start > 0 || !trim(tail).empty();
    if (has_text) {
        check_contents();
    }
    if (kept < file.size()) {
        cut_to(kept);
        log_.warn("{}: dropped the {} bytes of a half-written last game", name_, file.size() - kept);
    }
    if (has_text && !tail.ends_with("\n\n")) {
        append(tail.ends_with('\n') ? "\n" : "\n\n");
    }
}

std::vector<GameRecord> GameFile::earlier_games(const Filter& is_wanted) const {
    std::vector<GameRecord> records;
    if (is_stream_) {
        return records;
    }
    uint64_t games = 0;
    chess::PgnReader reader(name_, chess::PgnContent::tags_only);
    for (; const chess::PgnGame* game = reader.next(); ++games) {
        throw_if_stopped();
        try {
            const std::optional<GameRecord> record = read_record(*game);
            if (record && is_wanted(*record)) {
                records.push_back(*record);
            }
        } catch (const Error& error) {
            throw Error("{}: {}", reader.where(), error.what());
        }
    }
    if (!records.empty()) {
        std::erase_if(records, [latest = records.back().match](const GameRecord& record) {
            return record.match != latest;
        });
    }
    if (games > records.size()) {
        log_.info(
            "{}: {} games in it had other engines, nets, settings or seeds; they are kept but not counted",
            name_, games - records.size());
    }
    return records;
}

// After a stop signal, a reader that is behind gets a little longer to take the finished games.
void GameFile::send(std::string_view game) {
    constexpr double kSecondsForLastGames = 2;
    while (!game.empty()) {
        // So much goes into a pipe whole or not at all.
        const std::string_view piece = game.substr(0, PIPE_BUF);
        try {
            write_all(descriptor_.get(), std::as_bytes(std::span(piece)), name_);
            game.remove_prefix(piece.size());
        } catch (const Interrupted&) {
            last_chance_ = last_chance_.value_or(Deadline::in_seconds(kSecondsForLastGames));
            if (last_chance_->has_passed()) {
                throw;
            }
            pollfd room = {descriptor_.get(), POLLOUT, 0};
            poll(&room, 1, static_cast<int>(last_chance_->left().count()));
        }
    }
}

void GameFile::append(std::string_view game) {
    if (is_stream_) {
        send(game);
        return;
    }
    const off_t size_before = lseek(descriptor_.get(), 0, SEEK_END);
    try {
        write_all(descriptor_.get(), std::as_bytes(std::span(game)), name_);
    } catch (const Error&) {
        // A full disk leaves whole games. If this fails too, the next run mends the file.
        [[maybe_unused]] const bool is_mended =
            size_before >= 0 && ftruncate(descriptor_.get(), size_before) == 0;
        throw;
    }
    add_to_crc(std::as_bytes(std::span(game)));
    if (since_sync_.seconds() > kSecondsBetweenSyncs) {
        sync();
    }
}

void GameFile::sync() {
    if (!is_stream_) {
        sync_data(descriptor_.get(), name_);
    }
    since_sync_.restart();
}

}  // namespace plyline::match
