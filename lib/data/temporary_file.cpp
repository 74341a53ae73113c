#include "data/temporary_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/signals.h"

namespace plyline::data {

std::string TemporaryFile::folder() {
    const char* chosen = std::getenv("TMPDIR");
    // Unlike /tmp, /var/tmp is seldom held in memory.
    const char* usual = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    return chosen && *chosen != '\0' ? chosen : usual;
}

TemporaryFile::TemporaryFile(const std::string& description)
    : name_(fmt::format("{} in {} (TMPDIR chooses the folder)", description, folder())),
      descriptor_(open(folder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    if (descriptor_) {
        return;
    }
    // Some file systems cannot make a file without giving it a name first.
    std::string path = folder() + "/plyline-XXXXXX";
    descriptor_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!descriptor_) {
        throw_system_error(name_, "cannot create");
    }
    unlink(path.c_str());
}

void TemporaryFile::append(std::span<const std::byte> bytes) {
    throw_if_stopped();
    write_all(descriptor_.get(), bytes, name_);
}

InputFile TemporaryFile::reopen(const std::string& name) const {
    Descriptor copy(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) {
        throw_system_error(name_, "cannot open");
    }
    return InputFile(name, std::move(copy));
}

}  // namespace plyline::data
