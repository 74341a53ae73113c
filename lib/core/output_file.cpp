#include "core/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.h"
#include "core/random.h"

namespace plyline {
namespace {

constexpr size_t kOutputBufferBytes = size_t{1} << 18;
constexpr mode_t kNewFileMode = 0666;  // Less the user's umask.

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

std::string aside_name(const std::string& target) {
    return fmt::format("{}/.plyline-{:016x}.tmp", folder_of(target), unpredictable_number());
}

std::string descriptor_path(const Descriptor& descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor.get());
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
    descriptor_ =
        Descriptor(open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode));
    if (descriptor_ && access(descriptor_path(descriptor_).c_str(), F_OK) == 0) {
        return;
    }
    aside_ = aside_name(target_);
    descriptor_ = Descriptor(open(aside_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode));
}

void OutputFile::write(std::span<const std::byte> bytes) {
    if (buffer_.size() + bytes.size() > kOutputBufferBytes) {
        flush();
    }
    if (bytes.size() >= kOutputBufferBytes) {
        write_all(descriptor_.get(), bytes, name_);
    } else {
        buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    }
}

void OutputFile::flush() {
    write_all(descriptor_.get(), buffer_, name_);
    buffer_.clear();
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
    if (aside_.empty()) {
        aside_ = aside_name(target_);
        const std::string source = descriptor_path(descriptor_);
        if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, aside_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
            throw_system_error(name_, "cannot create");
        }
    }
    if (rename(aside_.c_str(), target_.c_str()) != 0) {
        throw_system_error(name_, "cannot create");
    }
    aside_.clear();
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
