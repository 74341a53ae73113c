#include "leela/data/inflater.h"

#include "core/error.h"
#include "leela_data/chunks.h"

namespace plyline::leela {
namespace {

// Nothing if they are refused.
std::optional<size_t> records_in(const std::string& stored) {
    const ScratchFolder folder;
    const InputFile file(folder.write("chunk.gz", stored));
    try {
        const std::optional<Chunk> chunk = Inflater().read(file, 0, file.size(), "chunk");
        return chunk ? std::optional(chunk->size()) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

TEST(Inflater, EveryMemberOfAGzipFileIsRead) {
    const std::string stored = gzipped(numbered_game(1, 3));
    EXPECT_EQ(records_in(stored), 3);
    EXPECT_EQ(records_in(stored + stored), 6);
}

TEST(Inflater, AChunkThatIsCutOrChangedAnywhereAfterItsHeaderIsRefused) {
    constexpr size_t kGzipHeaderBytes = 10;
    const std::string stored = gzipped(numbered_game(1, 2));
    for (size_t place = kGzipHeaderBytes; place < stored.size(); ++place) {
        std::string changed = stored;
        changed[place] = static_cast<char>(~changed[place]);
        ASSERT_FALSE(records_in(changed)) << place;
        ASSERT_FALSE(records_in(stored.substr(0, place))) << place;
    }
}

}  // namespace
}  // namespace plyline::leela
