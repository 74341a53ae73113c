#include "core/bytes.h"
#include "engine/sample_nets.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

uint32_t word_at(const std::string& bytes, size_t offset) {
    return load_little<uint32_t>(std::as_bytes(std::span(bytes)).data() + offset);
}

std::string bytes_of(const IntegerNet& net) {
    const ScratchFolder folder;
    save_net(net, folder.path("net"));
    return file_contents(folder.path("net"));
}

testing::AssertionResult is_refused(const std::string& name, const std::string& bytes,
                                    const std::optional<std::string>& net, std::string_view cause) {
    const ScratchFolder folder;
    return fails_with([&] { load_net(folder.write(name, bytes), net); }, cause);
}

TEST(StockfishFile, HasTheEnginesHashesAndSizeAndIsRecognisedByThem) {
    struct Layout {
        const char* net;
        std::array<uint32_t, 4> words;  // The version, and the file's, transformer's and stack's hashes.
        size_t transformer_bytes;
        size_t size;
    };
    for (const Layout& layout :
         {Layout{"sf12", {0x7AF32F16, 0x3E5AA6EE, 0x5D69D7B8, 0x63337156}, size_t{41025} * 512, 21'022'520},
          Layout{"sf15.1",
                 {0x7AF32F20, 0x1C102EF2, 0x7F2344B8, 0x63336A4A},
                 2048 + size_t{22528} * 2080,
                 47'001'424}}) {
        IntegerNet net = seeded_net(layout.net);
        net.description = "four";
        const std::string bytes = bytes_of(net);
        EXPECT_EQ(bytes.size(), layout.size + 4);
        EXPECT_EQ((std::array{word_at(bytes, 0), word_at(bytes, 4), word_at(bytes, 16),
                              word_at(bytes, 20 + layout.transformer_bytes)}),
                  layout.words);

        const ScratchFolder folder;
        const IntegerNet read = load_net(folder.write("any-name", bytes));
        EXPECT_EQ(read.shape.name, layout.net);
        EXPECT_EQ(read.description, "four");
        EXPECT_TRUE(have_equal_integers(net, read));
    }
}

TEST(StockfishFile, DamageIsRefusedWithItsCause) {
    const std::string bytes = bytes_of(IntegerNet(parse_shape("sf12")));
    const auto changed = [&](size_t offset) { return std::string(bytes).replace(offset, 1, "x"); };
    EXPECT_TRUE(
        is_refused("a.nnue", bytes.substr(0, 1000), {}, "truncated: the net ends early, after 1,000"));
    EXPECT_TRUE(is_refused("a.nnue", bytes + "x", {}, "the file goes on"));
    EXPECT_TRUE(is_refused("a.nnue", changed(4), {}, "known shape (sf12, sf15.1"));
    EXPECT_TRUE(is_refused("a.nnue", changed(11), {}, "its description claims"));
    EXPECT_TRUE(is_refused("a.nnue", changed(12), {}, "byte 12: damaged"));
    EXPECT_TRUE(is_refused("a.nnue", bytes, "sf15.1", "holds the net sf12, not sf15.1"));
    EXPECT_TRUE(is_refused("a.nnue", "<html>not found</html>", {}, "not a Stockfish net"));
}

TEST(BulletFile, HoldsTheTensorsInOrderAndThenItsPadding) {
    IntegerNet net(parse_shape("chess768:hidden=1"));
    net.transformer_weights[767] = 0x0201;
    net.transformer_biases = {0x0403};
    net.layers[0] = {{0x0605, 0x0807}, {-2}};
    const std::string bytes = bytes_of(net);
    ASSERT_EQ(bytes.size(), 1600);
    EXPECT_EQ(bytes.substr(1534, 19),
              "\1\2\3\4\5\6\7\10\xFE\xFF"
              "bulletbul");

    const ScratchFolder folder;
    EXPECT_TRUE(have_equal_integers(load_net(folder.write("padded", bytes), net.shape.name), net));
    EXPECT_TRUE(
        have_equal_integers(load_net(folder.write("cut", bytes.substr(0, 1544)), net.shape.name), net));
}

TEST(BulletFile, AWrongSizeIsRefusedWithBothSizes) {
    const std::string bytes = bytes_of(IntegerNet(parse_shape("chess768:hidden=256")));
    EXPECT_TRUE(
        is_refused("q.bin", bytes, "chess768",
                   "has 394,816 bytes, but the net chess768:hidden=128 has 197,440; its size fits --net "
                   "chess768:hidden=256"));
    EXPECT_TRUE(is_refused("q.bin", bytes.substr(1), "chess768:hidden=256", "has 394,815 bytes"));
    EXPECT_TRUE(is_refused("q.bin", bytes, {}, "needs --net, or its shape file"));
    EXPECT_TRUE(is_refused("q.bin", bytes, "sf12", "no Stockfish header"));
}

TEST(BulletFile, AShapeFileDescribesItUnlessTheUserDoes) {
    const ScratchFolder folder;
    const std::string path = folder.write("q.nnue", bytes_of(seeded_net("chess768:hidden=3")));
    const auto load_with = [&](std::string_view shape_file, const std::optional<std::string>& net = {}) {
        folder.write("q.nnue.shape", shape_file);
        return load_net(path, net).shape.width;
    };
    EXPECT_EQ(load_with("\xEF\xBB\xBFversion = 1\r\nnet = chess768:hidden=3 \r\n"), 3);
    EXPECT_EQ(load_with("nonsense", "chess768:hidden=3"), 3);
    EXPECT_TRUE(fails_with([&] { load_with("version = 2\nlayers = 3\n"); }, "has version '2'"));
    EXPECT_TRUE(fails_with([&] { load_with("version = 1\n"); }, "needs one line 'net = ...'"));
    EXPECT_TRUE(
        fails_with([&] { load_with("version = 1\nnet = chess768:hidden=3\nqa = 181"); }, "line 3: unknown"));
    EXPECT_TRUE(fails_with([&] { load_with("version = 1\nnet = chess\n"); }, "line 2: unknown NNUE"));
}

}  // namespace
}  // namespace plyline::nnue
