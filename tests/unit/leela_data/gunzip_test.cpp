#include "leela/data/gunzip.h"

#include <bit>
#include <optional>

#include "core/random.h"
#include "leela_data/chunks.h"

namespace plyline::leela {
namespace {

// Runs of every short period and of long ones, between bytes so unevenly common that some get long codes.
std::string varied_bytes(size_t size, uint64_t seed) {
    Random random(seed);
    std::string bytes = "start";
    while (bytes.size() < size) {
        for (uint64_t left = random.below(20); left > 0; --left) {
            bytes += static_cast<char>(random.below(uint64_t{2} << std::countr_zero(random.next() | 128)));
        }
        const size_t period =
            1 + random.below(std::min<size_t>(bytes.size(), random.below(2) == 0 ? 20 : 32000));
        for (uint64_t left = random.below(300); left > 0; --left) {
            bytes += bytes[bytes.size() - period];
        }
    }
    return bytes;
}

std::optional<std::string> gunzipped(const std::string& stored, size_t size) {
    const std::string padded = stored + std::string(kGunzipSlack, '\0');
    std::string bytes(size + kGunzipSlack + 1, '!');
    const bool is_sound = gunzip_exactly(std::as_bytes(std::span(padded)).first(stored.size()),
                                         std::as_writable_bytes(std::span(bytes)).first(size));
    EXPECT_EQ(bytes.back(), '!');
    return is_sound ? std::optional(bytes.substr(0, size)) : std::nullopt;
}

TEST(Gunzip, ItUndoesLibdeflateWithFixedAndDynamicCodes) {
    for (const size_t size : {200, 5000, 2000000}) {
        const std::string bytes = varied_bytes(size, size);
        EXPECT_TRUE(gunzipped(gzipped(bytes), bytes.size()) == bytes) << size;
    }
    const std::string few = "abc" + std::string(100, 'd');
    std::string named = gzipped(few);
    named[3] = 8;
    EXPECT_EQ(gunzipped(named.insert(10, "name", 5), few.size()), few);
}

TEST(Gunzip, DamageOrAWrongSizeNeverGivesOtherBytes) {
    const std::string bytes = varied_bytes(8000, 1);
    const std::string stored = gzipped(bytes);
    EXPECT_FALSE(gunzipped(stored, bytes.size() - 1));
    EXPECT_FALSE(gunzipped(stored, bytes.size() + 1));
    EXPECT_FALSE(gunzipped(stored + stored, bytes.size()));
    for (size_t bit = 0; bit < 8 * stored.size(); ++bit) {
        std::string changed = stored;
        changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
        ASSERT_TRUE(gunzipped(changed, bytes.size()).value_or(bytes) == bytes) << bit;
        ASSERT_FALSE(gunzipped(stored.substr(0, bit / 8), bytes.size())) << bit;
    }
}

}  // namespace
}  // namespace plyline::leela
