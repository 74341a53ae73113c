#include "match/engine_files.h"

#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "core/checksum.h"
#include "core/file_system.h"
#include "core/input_file.h"
#include "core/text.h"

namespace plyline::match {

std::filesystem::path path_for(const EngineSettings& engine, std::string_view value) {
    return std::filesystem::path(engine.folder.empty() ? "." : engine.folder) / value;
}

uint64_t checksum_of_file(const std::filesystem::path& path) {
    if (!is_file(path) || access(path.c_str(), R_OK) != 0) {
        return 0;
    }
    InputFile file(path);
    RunningChecksum sum;
    std::vector<std::byte> buffer(size_t{1} << 18);
    while (const size_t count = file.read_some(buffer)) {
        sum.add(std::span(buffer).first(count));
    }
    return sum.value();
}

bool names_net(const OptionValue& option) {
    const auto has_any = [](const std::string& text, std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts,
                                   [&text](auto part) { return text.find(part) != std::string::npos; });
    };
    const std::string name = to_lower(option.name);
    const std::string file = std::filesystem::path(option.value).filename();
    return !has_any(name, {"book", "polyglot", "hash", "learn", "experience", "log", "syzygy"}) &&
           (has_any(name, {"eval", "nn", "net", "weight", "model"}) ||
            has_any(file, {".nn", ".net", ".bin", ".pb", ".onnx", ".safetensors"}));
}

FileWatch::FileWatch(std::filesystem::path path) : path_(std::move(path)) {
    // Each has a value of its own for a file that is not there.
    std::error_code ignored;
    written_ = std::filesystem::last_write_time(path_, ignored);
    size_ = std::filesystem::file_size(path_, ignored);
}

bool FileWatch::has_changed() const {
    const FileWatch now(path_);
    return now.written_ != written_ || now.size_ != size_;
}

}  // namespace plyline::match
