#include "nnue/engine/sha256.h"

#include <openssl/sha.h>

#include <array>

#include <fmt/ranges.h>

#include "core/error.h"

namespace plyline::nnue {

std::string sha256_digits(std::string_view bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest = {};
    if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()) ==
        nullptr) {
        throw Error("OpenSSL cannot compute SHA-256; check its configuration");
    }
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace plyline::nnue
