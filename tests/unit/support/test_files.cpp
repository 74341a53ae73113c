#include "support/test_files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/error.h"

namespace plyline {

ScratchFolder::ScratchFolder() : root_(std::filesystem::temp_directory_path() / "plyline-test-XXXXXX") {
    if (!mkdtemp(root_.data())) {
        throw_system_error(root_, "cannot create");
    }
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
}

std::string ScratchFolder::path(std::string_view name) const {
    return name.empty() ? root_ : fmt::format("{}/{}", root_, name);
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
}

std::string file_contents(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw_system_error(path, "cannot open");
    }
    std::ostringstream contents;
    contents << file.rdbuf();
    return contents.str();
}

std::string own_data(std::string_view name) {
    return fmt::format("{}/{}", OWN_DATA_DIR, name);
}

bool has_outside_data() {
    const char* folder = std::getenv("PLYLINE_TEST_DATA");
    return folder != nullptr && *folder != '\0';
}

std::string outside_data(std::string_view name) {
    return fmt::format("{}/{}", has_outside_data() ? std::getenv("PLYLINE_TEST_DATA") : "", name);
}

}  // namespace plyline
