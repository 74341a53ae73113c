// Writes games as lc0 does, a gzip file each, into a tar or a directory.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <unordered_set>

#include "core/archive_writer.h"
#include "core/aside.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/job_ring.h"
#include "core/output_file.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "leela/data/convert/chunk_compressor.h"
#include "leela/data/convert/game_sink.h"

namespace plyline::leela {
namespace {

class ChunkNamer {
public:
    // Relative, not hidden, ending in ".gz", and unlike every earlier one.
    std::string choose_name(const PackedGame& game) {
        std::string stem;
        for (std::string_view component : split(game.name, '/')) {
            component = component.substr(0, component.find('\0'));
            component.remove_prefix(std::min(component.find_first_not_of('.'), component.size()));
            if (!component.empty()) {
                stem += stem.empty() ? "" : "/";
                stem += component;
            }
        }
        if (stem.ends_with(".gz") || stem.ends_with(".zst")) {
            stem.resize(stem.rfind('.'));
        }
        std::string name = (stem.empty() ? "training" : stem) + ".gz";
        while (!taken_.insert(checksum(name)).second) {
            name = fmt::format("{}-{}.gz", stem.empty() ? "training" : stem, ++renamed_);
        }
        return name;
    }

private:
    std::unordered_set<uint64_t> taken_;
    uint64_t renamed_ = 1;
};

class ChunkTarWriter final : public GameSink {
public:
    explicit ChunkTarWriter(const std::string& path) : tar_(path, ArchiveFormat::tar) {}

    void write(const PackedGame& game) override { tar_.add(names_.choose_name(game), game.gzip, game.time); }
    void finish() override { tar_.finish(); }
    void commit() override { tar_.commit(); }

private:
    ArchiveWriter tar_;
    ChunkNamer names_;
};

// Fills a hidden directory beside the target, and renames it.
class ChunkDirectoryWriter final : public GameSink {
public:
    explicit ChunkDirectoryWriter(const std::string& path) : name_(path) {
        if (path == "-") {
            throw UsageError("a directory of chunks cannot go to standard output; write chunk-tar");
        }
        target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path) / "");
        target_ = target_.has_filename() ? target_ : target_.parent_path();
        if (exists(target_) && !(is_directory(target_) && std::filesystem::is_empty(target_))) {
            throw Error("{}: chunks are written only to a new or empty directory", path);
        }
        remove_abandoned_asides(target_.parent_path());
        Aside aside = create_directory_aside(target_.parent_path());
        if (!aside.descriptor) {
            throw_system_error(path, "cannot create");
        }
        aside_ = aside.path;
        folder_ = std::move(aside.descriptor);
    }
    ChunkDirectoryWriter(const ChunkDirectoryWriter&) = delete;
    ChunkDirectoryWriter& operator=(const ChunkDirectoryWriter&) = delete;
    ~ChunkDirectoryWriter() override {
        std::error_code ignored;
        std::filesystem::remove_all(aside_, ignored);
    }

    void write(const PackedGame& game) override {
        const std::string inner = names_.choose_name(game);
        const std::string shown = std::filesystem::path(name_) / inner;
        // Never the hidden directory itself: if that has gone, so have games, and the open must fail.
        std::filesystem::path folder = aside_;
        for (const std::filesystem::path& part : std::filesystem::path(inner).parent_path()) {
            mkdir((folder /= part).c_str(), ACCESSPERMS);
        }
        const Descriptor file(
            open((aside_ / inner).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
        if (!file) {
            throw_system_error(shown, "cannot create");
        }
        write_all(file.get(), game.gzip, shown);
        if (game.time != 0) {
            const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, {game.time, 0}}};
            futimens(file.get(), times.data());
        }
    }

    // One sync for all, since one for each of many small files would take hours.
    void finish() override {
        if (syncfs(folder_.get()) != 0) {
            throw_system_error(name_, "cannot write");
        }
    }

    void commit() override {
        if (rename(aside_.c_str(), target_.c_str()) != 0) {
            throw_system_error(name_, "cannot create");
        }
    }

private:
    std::string name_;
    std::filesystem::path target_;
    std::filesystem::path aside_;
    Descriptor folder_;  // Of that, with its lock.
    ChunkNamer names_;
};

// Gives each game its `gzip`, on every core, before another sink gets it.
class CompressingSink final : public GameSink {
public:
    explicit CompressingSink(std::unique_ptr<GameSink> sink)
        : sink_(std::move(sink)),
          jobs_(available_cores(), [this](const Job& job) { sink_->write(job.game); }) {}

    bool takes_gzip() const override { return true; }

    void write(const PackedGame& game) override {
        if (!game.gzip.empty()) {
            jobs_.finish();
            sink_->write(game);
            return;
        }
        jobs_.next().game = game;
        jobs_.next().game.find_records();
        jobs_.start();
    }

    void finish() override {
        jobs_.finish();
        sink_->finish();
    }

    void commit() override {
        jobs_.finish();
        sink_->commit();
    }

private:
    struct Job {
        void run() {
            const std::span<const std::byte> stored = compressor.compress(game);
            game.gzip.assign(stored.begin(), stored.end());
        }

        PackedGame game;
        ChunkCompressor compressor;
    };

    std::unique_ptr<GameSink> sink_;
    JobRing<Job> jobs_;
};

}  // namespace

std::unique_ptr<GameSink> create_chunk_tar(const std::string& path) {
    return std::make_unique<CompressingSink>(std::make_unique<ChunkTarWriter>(path));
}

std::unique_ptr<GameSink> create_chunk_directory(const std::string& path) {
    return std::make_unique<CompressingSink>(std::make_unique<ChunkDirectoryWriter>(path));
}

}  // namespace plyline::leela
