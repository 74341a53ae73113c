#include "core/numbers.h"

#include <gtest/gtest.h>

#include "core/ranged_number.h"

namespace plyline {

TEST(Numbers, ARangeIncludesBothEndsAndKeepsEachKindsSpelling) {
    EXPECT_EQ(parse_in_range<uint64_t>(" 2k ", 1, 2000), 2000U);
    EXPECT_EQ(parse_in_range<int64_t>("-3", -3, 3), -3);
    EXPECT_EQ(parse_in_range("5e-1", 0.0, 1.0), 0.5);
    for (const char* text : {"0", "2001", "-1", "1.5", "nan", ""}) {
        EXPECT_FALSE(parse_in_range<uint64_t>(text, 1, 2000)) << text;
    }
}

TEST(Numbers, CountsTakeEverySpellingOfTheManual) {
    for (const char* text : {"100000000", "1e8", "100M", "100m", "100_000_000", "0.1G", "100000k"}) {
        EXPECT_EQ(parse_count(text), 100'000'000U) << text;
    }
    EXPECT_EQ(parse_count("18446744073709551615"), UINT64_MAX);
}

TEST(Numbers, WhatIsNotACountIsRefused) {
    for (const char* text : {"", "-1", "1.5", "1,000", "100.000", "12x", "M", "nan", "inf", "1e30", "0x10"}) {
        EXPECT_FALSE(parse_count(text)) << text;
    }
}

TEST(Numbers, SizesArePowersOf1024) {
    EXPECT_EQ(parse_bytes("512M"), 536'870'912U);
    EXPECT_EQ(parse_bytes("1.5 GiB"), 1'610'612'736U);
    EXPECT_EQ(parse_bytes("2kb"), 2048U);
    EXPECT_FALSE(parse_bytes("much"));
}

TEST(Numbers, TimesAddUpTheirUnits) {
    EXPECT_EQ(parse_duration("90"), 90);
    EXPECT_EQ(parse_duration("1h30m"), 5400);
    EXPECT_EQ(parse_duration("01:02:03:04"), 93784);
    for (const char* text : {"", "1:30", "1h30", "-5s", "5ms", "soon"}) {
        EXPECT_FALSE(parse_duration(text)) << text;
    }
}

TEST(Numbers, AreWrittenForPeople) {
    EXPECT_EQ(format_count(434921), "434,921");
    EXPECT_EQ(format_bytes(1'610'612'736), "1.5 GiB");
    EXPECT_EQ(format_duration(185), "3m05s");
}

TEST(Numbers, ANounIsSingularOnlyAfterOne) {
    EXPECT_EQ(format_count(0, "thread"), "0 threads");
    EXPECT_EQ(format_count(1, "thread"), "1 thread");
    EXPECT_EQ(format_count(2048, "damaged line"), "2,048 damaged lines");
}

}  // namespace plyline
