#include "core/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/aside.h"
#include "core/checksum.h"
#include "core/error.h"

namespace plyline {
namespace {

constexpr size_t kOutputBufferBytes = size_t{1} << 18;

std::string folder_of(const std::string& path) {
    const std::string folder = std::filesystem::path(path).parent_path();
    return folder.empty() ? "." : folder;
}

// stat() has shown that they end at a missing name, and so do not loop.
std::string follow_dangling_links(std::filesystem::path path) {
    while (std::filesystem::is_symlink(path)) {
        path = path.parent_path() / std::filesystem::read_symlink(path);
    }
    return path;
}

// Once for a series of outputs to one folder, which would otherwise take time by the square of their number.
void tidy_folder(const std::string& folder) {
    thread_local uint64_t last_tidied = 0;
    if (std::exchange(last_tidied, checksum(folder)) != checksum(folder)) {
        remove_abandoned_asides(folder);
    }
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
    struct stat status = {};
    if (path == "-" || path == "/dev/stdout") {
        descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    } else if (path.empty()) {
        throw UsageError("the name of an output file is empty");
    } else if (stat(path.c_str(), &status) != 0) {
        if (errno == ENOENT) {
            target_ = follow_dangling_links(path);
            open_aside();
        }
    } else if (S_ISREG(status.st_mode)) {
        target_ = std::filesystem::canonical(path);
        open_aside();
        if (descriptor_) {
            fchmod(descriptor_.get(), status.st_mode & ACCESSPERMS);
        }
    } else {
        descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    }
    if (!descriptor_) {
        throw_system_error(name_, "cannot create");
    }
    buffer_.reserve(kOutputBufferBytes);
}

OutputFile::~OutputFile() {
    if (!aside_.empty()) {
        unlink(aside_.c_str());
    }
}

void OutputFile::open_aside() {
    const std::string folder = folder_of(target_);
    tidy_folder(folder);
    descriptor_ = create_nameless_file(folder);
    if (!descriptor_) {
        Aside aside = create_file_aside(folder);
        aside_ = std::move(aside.path);
        descriptor_ = std::move(aside.descriptor);
    }
}

void OutputFile::write(std::span<const std::byte> bytes) {
    if (buffer_.size() + bytes.size() > kOutputBufferBytes) {
        flush();
    }
    if (bytes.size() >= kOutputBufferBytes && descriptor_) {
        write_all(descriptor_.get(), bytes, name_);
    } else {
        buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    }
}

void OutputFile::flush() {
    if (descriptor_) {
        write_all(descriptor_.get(), buffer_, name_);
        buffer_.clear();
    }
}

void OutputFile::overwrite(uint64_t offset, std::span<const std::byte> bytes) {
    flush();
    if (lseek(descriptor_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
        throw_system_error(name_, "cannot seek");
    }
    write_all(descriptor_.get(), bytes, name_);
    lseek(descriptor_.get(), 0, SEEK_END);
}

void OutputFile::commit() {
    flush();
    if (target_.empty()) {
        return;
    }
    if (fsync(descriptor_.get()) != 0) {
        throw_system_error(name_, "cannot write");
    }
    if (aside_.empty() && !link_nameless(descriptor_, target_)) {
        aside_ = link_aside(descriptor_, folder_of(target_));
        if (aside_.empty()) {
            throw_system_error(name_, "cannot create");
        }
    }
    if (!aside_.empty() && rename(aside_.c_str(), target_.c_str()) != 0) {
        throw_system_error(name_, "cannot create");
    }
    aside_.clear();
    flock(descriptor_.get(), LOCK_UN);
    // Some file systems cannot sync a folder; the file is whole either way.
    const Descriptor folder(open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder) {
        fsync(folder.get());
    }
}

void write_whole_file(const std::string& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
}

}  // namespace plyline
