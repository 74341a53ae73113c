#include "data/read_ahead.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

class CountingReader final : public EntryReader {
public:
    CountingReader(size_t count, bool fails) : count_(count), fails_(fails) {}

    bool read(Entry& entry) override {
        if (given_ == count_ && fails_) {
            throw Error("damaged");
        }
        entry.ply = static_cast<uint16_t>(given_);
        return given_++ < count_;
    }

    std::vector<std::string> notes() const override { return {"a note"}; }

private:
    size_t count_;
    bool fails_;
    size_t given_ = 0;
};

TEST(ReadAhead, EveryEntryComesInItsTurnAndThenTheEndOrTheError) {
    for (const size_t count : {0, 1, 4095, 4096, 4097, 20000}) {
        for (const bool fails : {false, true}) {
            const auto reader = read_ahead(std::make_unique<CountingReader>(count, fails));
            Entry entry;
            for (size_t index = 0; index < count; ++index) {
                ASSERT_TRUE(reader->read(entry));
                ASSERT_EQ(entry.ply, index);
            }
            if (fails) {
                EXPECT_TRUE(fails_with([&] { reader->read(entry); }, "damaged"));
            } else {
                EXPECT_FALSE(reader->read(entry));
                EXPECT_FALSE(reader->read(entry));
                EXPECT_EQ(reader->notes(), std::vector<std::string>{"a note"});
            }
        }
    }
}

TEST(ReadAhead, AnEndlessReaderCanBeAbandoned) {
    Entry entry;
    EXPECT_TRUE(read_ahead(std::make_unique<CountingReader>(SIZE_MAX, false))->read(entry));
}

}  // namespace
}  // namespace plyline::data
