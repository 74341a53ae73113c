#include "datagen/journaled_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"

namespace plyline::datagen {
namespace {

bool is_regular_or_new(const std::string& path) {
    std::error_code ignored;
    return path != "-" && path != "/dev/stdout" && !path.empty() &&
           (std::filesystem::is_regular_file(path, ignored) || !std::filesystem::exists(path, ignored));
}

}  // namespace

JournaledFile::JournaledFile(const std::string& path, uint64_t fingerprint)
    : path_(path), journal_path_(path + std::string(kJournalExtension)), journal_{fingerprint} {
    if (!is_regular_or_new(path)) {
        direct_.emplace(path);
        return;
    }
    descriptor_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
    if (!descriptor_) {
        throw_system_error(path_, "cannot create");
    }
    // A copy that was killed takes a moment to go.
    constexpr double kPatienceSeconds = 1;
    if (!lock_within(descriptor_.get(), kPatienceSeconds, path_)) {
        throw Error("{}: another process is writing it; give each copy an output of its own", path_);
    }
    if (const uint64_t size = std::filesystem::file_size(path_); size > 0) {
        take_up_journal(size);
    }
    saved_next_ = journal_.progress.next;
}

JournaledFile::~JournaledFile() {
    try {
        close();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last journal still holds.
    }
}

void JournaledFile::take_up_journal(uint64_t size) {
    const auto refuse = [&](std::string_view cause) {
        throw UsageError("{}: {}, so it is left as it is; remove it, or choose another name", path_, cause);
    };
    if (!std::filesystem::exists(journal_path_)) {
        refuse("the file exists, and has no journal to continue from");
    }
    const std::optional<Journal> found = read_journal(journal_path_);
    if (!found) {
        refuse(fmt::format("{} is damaged or of a later release", journal_path_));
    } else if (found->fingerprint != journal_.fingerprint) {
        refuse("it was begun with another teacher, other inputs or other settings");
    } else if (size < found->bytes || (size > found->bytes && !found->is_open) ||
               tail_checksum(found->bytes) != found->tail_checksum) {
        refuse("it has changed since it was written");
    } else {
        journal_ = *found;
    }
    if (size > journal_.bytes && ftruncate(descriptor_.get(), static_cast<off_t>(journal_.bytes)) != 0) {
        throw_system_error(path_, "cannot write");
    }
    journal_.is_open = false;
}

uint64_t JournaledFile::tail_checksum(uint64_t end) const {
    constexpr uint64_t kTailBytes = 4096;
    std::vector<std::byte> tail(std::min(end, kTailBytes));
    if (pread(descriptor_.get(), tail.data(), tail.size(), static_cast<off_t>(end - tail.size())) < 0) {
        throw_system_error(path_, "cannot read");
    }
    return checksum(tail);
}

Progress JournaledFile::progress() const {
    Progress now = journal_.progress;
    now.seconds += since_opening_.seconds();
    return now;
}

void JournaledFile::append(std::span<const std::byte> piece, const Progress& after) {
    if (direct_) {
        direct_->write(piece);
        direct_->flush();
    } else {
        if (!std::exchange(journal_.is_open, true)) {
            save(journal_);
        }
        write_all(descriptor_.get(), piece, path_);
    }
    journal_.bytes += piece.size();
    journal_.progress = {after.next, after.games, after.positions, journal_.progress.seconds};
}

void JournaledFile::save(Journal journal) const {
    sync_data(descriptor_.get(), path_);
    journal.progress.seconds += since_opening_.seconds();
    journal.tail_checksum = tail_checksum(journal.bytes);
    write_whole_file(journal_path_, format_journal(journal));
}

// A sync can take long, and the work goes on meanwhile.
void JournaledFile::save_now_and_then() {
    if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        saving_.get();
    }
    if (!direct_ && !saving_.valid() && journal_.progress.next != saved_next_ &&
        since_saving_.seconds() >= 1) {
        saved_next_ = journal_.progress.next;
        since_saving_.restart();
        saving_ = std::async(std::launch::async, &JournaledFile::save, this, journal_);
    }
}

void JournaledFile::close() {
    if (!descriptor_) {
        return;
    }
    if (saving_.valid()) {
        saving_.get();
    }
    if (journal_.bytes == 0) {
        unlink(path_.c_str());
        unlink(journal_path_.c_str());
    } else if (journal_.is_open) {
        // A write that failed may have left a part of its piece.
        journal_.is_open = ftruncate(descriptor_.get(), static_cast<off_t>(journal_.bytes)) != 0;
        save(journal_);
    }
    descriptor_ = Descriptor();
}

void JournaledFile::close_as(const std::string& path) {
    close();
    if (direct_) {
        return;
    }
    if (rename(path_.c_str(), path.c_str()) != 0) {
        throw_system_error(path, "cannot create");
    }
    unlink(journal_path_.c_str());
}

}  // namespace plyline::datagen
