#include "datagen/input_fingerprint.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/checksum.h"
#include "core/input_file.h"
#include "core/random.h"

namespace plyline::datagen {

uint64_t inputs_fingerprint(std::span<const std::string> paths) {
    constexpr uint64_t kEndBytes = 1 << 18;
    uint64_t fingerprint = 0;
    for (const std::string& path : paths) {
        std::error_code ignored;
        if (path == "-" || std::filesystem::is_other(path, ignored)) {
            fingerprint = random_key(fingerprint, std::random_device()());
        } else if (std::filesystem::is_regular_file(path, ignored)) {
            const InputFile file(path);
            std::vector<std::byte> bytes(std::min(file.size(), kEndBytes));
            for (const uint64_t start : {uint64_t{0}, file.size() - bytes.size()}) {
                file.read_at(start, bytes);
                fingerprint = checksum(bytes, random_key(fingerprint, file.size()));
            }
        }
    }
    return fingerprint;
}

}  // namespace plyline::datagen
