// A gzip decoder for chunks. Nine tenths of a record are one 4-byte value over and over, which general
// decoders copy 4 bytes at a time, each copy waiting for the one before. This one fills such runs from a
// register.
#pragma once

#include <cstddef>
#include <span>

namespace plyline::leela {

// How far it may read past the end of `stored`, and write past the end of `bytes`.
inline constexpr size_t kGunzipSlack = 64;

// Whether `stored` is one gzip member that inflates to fill `bytes` and has the right checksum. It also
// declines what chunks rarely have, such as blocks that are not compressed, so false does not prove damage.
bool gunzip_exactly(std::span<const std::byte> stored, std::span<std::byte> bytes);

}  // namespace plyline::leela
