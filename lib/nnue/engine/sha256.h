// SHA-256 (FIPS 180-4), by which Stockfish names its nets.
#pragma once

#include <string>
#include <string_view>

namespace plyline::nnue {

// 64 hexadecimal digits, as sha256sum prints them.
std::string sha256_digits(std::string_view bytes);

}  // namespace plyline::nnue
