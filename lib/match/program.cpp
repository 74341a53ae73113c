#include "match/program.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"

namespace plyline::match {
namespace {

std::optional<std::string> locate_executable(const std::string& name, const std::string& engine_folder) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    std::vector<fs::path> folders;
    if (!engine_folder.empty()) {
        folders.emplace_back(engine_folder);
    }
    if (name.find('/') == std::string::npos) {
        const char* search_path = std::getenv("PATH");
        for (const std::string_view folder : split(search_path ? search_path : "/usr/bin:/bin", ':')) {
            folders.emplace_back(folder);
        }
        folders.push_back(fs::read_symlink("/proc/self/exe", ignored).parent_path());
        // Debian puts engines there, and leaves it out of cron's PATH.
        folders.emplace_back("/usr/games");
    }
    folders.emplace_back(".");
    for (const fs::path& folder : folders) {
        const fs::path candidate = fs::absolute(folder / name, ignored);
        if (fs::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) {
            return candidate.string();
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<std::string> split_arguments(std::string_view text) {
    std::vector<std::string> words;
    bool is_in_word = false;
    char open_quote = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (open_quote == 0 && (letter == ' ' || letter == '\t')) {
            is_in_word = false;
            continue;
        }
        if (!std::exchange(is_in_word, true)) {
            words.emplace_back();
        }
        if (letter == open_quote) {
            open_quote = 0;
        } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
            open_quote = letter;
        } else if (open_quote == 0 && letter == '\\' && at + 1 < text.size()) {
            words.back() += text[++at];
        } else {
            words.back() += letter;
        }
    }
    if (open_quote != 0) {
        throw UsageError("a quote is not closed in {}", quote(text));
    }
    return words;
}

Program find_program(const EngineSettings& settings) {
    std::error_code ignored;
    if (!settings.folder.empty() && !std::filesystem::is_directory(settings.folder, ignored)) {
        throw UsageError("dir={}: no such folder", settings.folder);
    }
    if (const auto path = locate_executable(settings.command, settings.folder)) {
        return {*path, settings.arguments, settings.folder};
    }
    std::vector<std::string> words = split_arguments(settings.command);
    const auto path = words.empty() ? std::nullopt : locate_executable(words.front(), settings.folder);
    if (!path) {
        throw UsageError("cmd={}: no such program, or it is not executable", settings.command);
    }
    words.erase(words.begin());
    words.insert(words.end(), settings.arguments.begin(), settings.arguments.end());
    return {*path, words, settings.folder};
}

}  // namespace plyline::match
