#include "core/byte_reader.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "core/random.h"
#include "support/test_files.h"

namespace plyline {
namespace {

std::string pack_gzip(const std::string& plain) {
    const ScratchFolder folder;
    gzFile file = gzopen(folder.path("packed").c_str(), "wb1");
    gzwrite(file, plain.data(), static_cast<unsigned>(plain.size()));
    gzclose(file);
    return file_contents(folder.path("packed"));
}

std::string pack_zstd(const std::string& plain) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size()));
    return packed;
}

// Even packed, it is longer than the reader's buffer.
std::string long_text() {
    Random random(1);
    std::string text(700'000, '\0');
    for (char& letter : text) {
        letter = static_cast<char>('0' + random.below(64));
    }
    return text;
}

std::string read_back(std::string_view stored, size_t piece = 4099) {
    const ScratchFolder folder;
    ByteReader reader(folder.write("file", stored));
    std::string all;
    std::string buffer(piece, '\0');
    while (const size_t count = reader.read(std::as_writable_bytes(std::span(buffer)))) {
        all.append(buffer, 0, count);
        reader.peek(3);
    }
    return all;
}

}  // namespace

TEST(ByteReader, PlainBytesComeUnchangedEvenIfTheyStartLikeAMagic) {
    for (const std::string& text :
         {std::string(), std::string("("), std::string("\x1F\x8Bxyz"), long_text()}) {
        EXPECT_TRUE(read_back(text) == text);
    }
}

TEST(ByteReader, CompressionIsUndoneInJoinedFilesToo) {
    const std::string text = long_text();
    for (const auto pack : {pack_gzip, pack_zstd}) {
        EXPECT_TRUE(read_back(pack(text) + pack("") + pack("end")) == text + "end");
        EXPECT_EQ(read_back(pack(std::string(1000, 'a')), 1), std::string(1000, 'a'));
        EXPECT_EQ(read_back(pack("")), "");
    }
}

TEST(ByteReader, ASkippableFrameMayComeFirst) {
    EXPECT_EQ(read_back(std::string("\x50\x2A\x4D\x18\x02\0\0\0xx", 10) + pack_zstd("text")), "text");
}

TEST(ByteReader, TruncationAndDamageAreNamed) {
    for (const auto pack : {pack_gzip, pack_zstd}) {
        std::string packed = pack("a line of text that is cut at every place");
        for (size_t length = 4; length < packed.size(); ++length) {
            EXPECT_TRUE(fails_with([&] { read_back(packed.substr(0, length)); }, "file: truncated"))
                << length;
        }
        EXPECT_TRUE(fails_with([&] { read_back(packed + "trailing text"); }, "file: damaged"));
        packed.back() ^= 1;
        EXPECT_TRUE(fails_with([&] { read_back(packed); }, "file: damaged"));
    }
}

TEST(ByteReader, AFolderOrAMissingFileIsNamed) {
    const ScratchFolder folder;
    EXPECT_TRUE(fails_with([&] { ByteReader(folder.path()).name(); }, "Is a directory"));
    EXPECT_TRUE(fails_with([&] { ByteReader(folder.path("absent")).name(); }, "absent: cannot open"));
}

}  // namespace plyline
