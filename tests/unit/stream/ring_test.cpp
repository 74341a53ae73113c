#include "stream/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/test_files.h"

namespace plyline::stream {

TEST(Ring, AWriterHasRoomOnlyForReleasedSlots) {
    const Descriptor memory = create_shared_memory(Ring::total_bytes(64));
    RingWriter writer(Ring(memory, 64), Doorbell());
    RingReader reader(Ring(memory, 64), "ring");
    for (int number = 0; number < 8; ++number) {
        ASSERT_TRUE(writer.wait_for_room());
        writer.slot()[0] = static_cast<std::byte>(number + 1);
        writer.publish();
    }
    EXPECT_EQ(reader.take()->front(), std::byte{1});
    EXPECT_FALSE(writer.wait_for_room());
    reader.release();
    EXPECT_TRUE(writer.wait_for_room());
    writer.mark_end();
    EXPECT_FALSE(reader.has_ended());
}

TEST(Ring, ACountBeyondItsSlotsIsRefused) {
    const Descriptor memory = create_shared_memory(Ring::total_bytes(64));
    const Ring ring(memory, 64);
    for (int number = 0; number < 9; ++number) {
        ring.published().increment();
    }
    EXPECT_TRUE(fails_with([&] { RingReader(Ring(memory, 64), "ring").take(); }, "9 batches in 8 slots"));
}

TEST(Ring, OnlyMemoryThatCannotShrinkIsMapped) {
    const Descriptor sealed = create_shared_memory(4096);
    EXPECT_NE(ftruncate(sealed.get(), 0), 0);
    EXPECT_TRUE(fails_with([&] { Mapping(sealed, 8192).bytes(); }, "not sealed at the agreed size"));
    const Descriptor loose(memfd_create("loose", MFD_CLOEXEC));
    ASSERT_EQ(ftruncate(loose.get(), 4096), 0);
    EXPECT_TRUE(fails_with([&] { Mapping(loose, 4096).bytes(); }, "not sealed"));
}

}  // namespace plyline::stream
