// Single steps on the file system: tests, which never throw, and actions, which throw Error.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "core/descriptor.h"
#include "core/error.h"

namespace plyline {

inline bool path_exists(const std::string& path) {
    std::error_code ignored;
    return path.find('\0') == std::string::npos && std::filesystem::exists(path, ignored);
}

// A regular one, or a link to that.
inline bool is_file(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

// With its parents. Returns whether it is new.
inline bool make_folder(const std::string& path) {
    std::error_code failure;
    const bool is_new = std::filesystem::create_directories(path, failure);
    if (failure) {
        throw_system_error(path, "cannot make the folder", failure.value());
    }
    return is_new;
}

// No child inherits it. `mode` is for a new file, less the user's umask.
inline Descriptor open_path(const std::string& path, int flags, mode_t mode = 0666) {
    Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
    if (!file) {
        throw_system_error(path, "cannot open");
    }
    return file;
}

}  // namespace plyline
