// The 32-byte record of marlinformat, which also starts each game of viriformat.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "data/sample.h"

namespace plyline::data {

// The readers throw Error with the bare cause.
struct MarlinCodec {
    static constexpr std::string_view kName = "marlinformat";
    static constexpr size_t kRecordBytes = 32;

    static void read_sample(const std::byte* bytes, Sample& sample);
    static Entry entry(const std::byte* bytes);

    // For an entry that a WhiteViewFitter has passed.
    static std::array<std::byte, kRecordBytes> record(const Entry& entry);

    // Whether the bytes start with a whole record of a sound position.
    static bool starts_with_record(std::span<const std::byte> bytes);
};

}  // namespace plyline::data
