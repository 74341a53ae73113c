#include "core/line_reader.h"

#include <unistd.h>

#include <array>

#include <fmt/format.h>

#include "support/test_files.h"

namespace plyline {
namespace {

using Lines = std::vector<std::string>;

Lines read_lines(std::string_view contents) {
    const ScratchFolder folder;
    LineReader reader(folder.write("text", contents));
    Lines lines;
    while (const auto line = reader.next()) {
        lines.emplace_back(*line);
        EXPECT_EQ(reader.line_number(), lines.size());
    }
    EXPECT_FALSE(reader.next());
    return lines;
}

std::string as_utf16(std::u16string_view text, bool is_big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
        bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
    }
    return bytes;
}

}  // namespace

TEST(LineReader, EveryKindOfEndingGivesTheSameLines) {
    for (const char* text : {"a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\r\n\nb\r", "a\n\nb\n\x1A",
                             "\uFEFFa\n\n\uFEFFb\n"}) {
        EXPECT_EQ(read_lines(text), (Lines{"a", "", "b"})) << text;
    }
}

TEST(LineReader, AnEmptyFileHasNoLinesEvenWithAMark) {
    for (const char* text : {"", "\xEF\xBB\xBF", "\xFF\xFE"}) {
        EXPECT_EQ(read_lines(text), Lines());
    }
    EXPECT_EQ(read_lines("\n"), Lines{""});
}

TEST(LineReader, TextWithAByteOrderMarkComesAsUtf8) {
    const Lines expected = {"a\u00E9\u265E\U0001F600", "b"};
    for (const bool is_big_endian : {false, true}) {
        EXPECT_EQ(read_lines(as_utf16(u"\uFEFFa\u00E9\u265E\U0001F600\r\nb\r\n", is_big_endian)), expected);
    }
    EXPECT_EQ(read_lines({"\xFF\xFE\0\0\x5E\x26\0\0", 8}), Lines{"\u265E"});
    EXPECT_EQ(read_lines({"\0\0\xFE\xFF\0\0\x26\x5E", 8}), Lines{"\u265E"});
}

TEST(LineReader, ACharacterSplitBetweenTwoReadsIsOneCharacter) {
    std::u16string text = u"\uFEFF";
    for (int line = 0; line < 50'000; ++line) {
        text += u"\U0001F600\n";
    }
    EXPECT_TRUE(read_lines(as_utf16(text, false)) == Lines(50'000, "\U0001F600"));
}

TEST(LineReader, WithoutAMarkBytesStayAndUtf16IsRefusedByName) {
    EXPECT_EQ(read_lines("Ren\xE9\n"), Lines{"Ren\xE9"});
    for (const bool is_big_endian : {false, true}) {
        for (const std::u16string_view text : {u"a\u00E9\nb", u"\nb\n"}) {
            EXPECT_TRUE(
                fails_with([&] { read_lines(as_utf16(text, is_big_endian)); }, "without a byte-order mark"));
        }
    }
}

TEST(LineReader, AnEndingSplitBetweenTwoReadsIsOneEnding) {
    for (size_t shift = 0; shift < 3; ++shift) {
        std::string text(shift, 'x');
        for (int line = 0; line < 100'000; ++line) {
            text += "x\r\n";
        }
        EXPECT_EQ(read_lines(text).size(), 100'000U);
    }
}

TEST(LineReader, WhatIsNotTextIsRefused) {
    EXPECT_EQ(read_lines(std::string(1'000'000, 'x') + "\ny").at(0).size(), 1'000'000U);
    EXPECT_TRUE(
        fails_with([] { read_lines("a\n" + std::string(size_t{17} << 20, 'x')); }, "line 2: longer than 16"));
    EXPECT_TRUE(fails_with([] { read_lines("\xFF\xFEx"); }, "ends inside a character"));
    EXPECT_TRUE(fails_with([] { read_lines("\xFF\xFE\x01\xD8xx"); }, "starts like UTF-16LE text but is not"));
}

TEST(LineReader, ALineOnAPipeIsReturnedWithoutWaitingForMore) {
    for (const std::string line : {"", "(", "uci"}) {
        std::array<int, 2> ends = {};
        ASSERT_EQ(pipe(ends.data()), 0);
        const Descriptor reading(ends[0]);
        const Descriptor writing(ends[1]);
        write_all(writing.get(), std::as_bytes(std::span<const char>(line + "\n")), "pipe");
        alarm(30);  // A wait would be for ever.
        EXPECT_EQ(LineReader(fmt::format("/dev/fd/{}", reading.get())).next(), line);
        alarm(0);
    }
}

}  // namespace plyline
