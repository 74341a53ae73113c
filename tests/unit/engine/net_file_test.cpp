#include "core/bytes.h"
#include "core/random.h"
#include "engine/sample_nets.h"
#include "nnue/engine/leb128.h"
#include "nnue/engine/net_formats.h"
#include "nnue/engine/sha256.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

uint32_t word_at(const std::string& bytes, size_t offset) {
    return load_little<uint32_t>(std::as_bytes(std::span(bytes)).data() + offset);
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
        const std::string bytes = file_bytes(net);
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
    const std::string bytes = file_bytes(IntegerNet(parse_shape("sf12")));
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

TEST(Leb128, GivesTheBytesOfTheDwarfStandardsExamples) {
    using namespace std::string_view_literals;
    for (const auto& [value, expected] :
         std::vector<std::pair<int32_t, std::string_view>>{{2, "\x02"},
                                                           {-2, "~"},
                                                           {127, "\xFF\x00"sv},
                                                           {-127, "\x81\x7F"},
                                                           {128, "\x80\x01"},
                                                           {-128, "\x80\x7F"},
                                                           {63, "?"},
                                                           {-64, "@"},
                                                           {-2147483647 - 1, "\x80\x80\x80\x80\x78"}}) {
        std::string bytes;
        append_leb128(value, bytes);
        EXPECT_EQ(bytes, expected);
        std::span<const std::byte> left = std::as_bytes(std::span(expected));
        EXPECT_EQ(take_leb128<int32_t>(left), value);
        EXPECT_TRUE(left.empty());
    }
    for (const std::string_view bad : {"\x80"sv, "\x80\x80\x02"sv, "\x80\x80\x80\x00"sv}) {
        std::span<const std::byte> left = std::as_bytes(std::span(bad));
        EXPECT_EQ(take_leb128<int16_t>(left), std::nullopt);
    }
}

TEST(Leb128, ManyAreReadAsTheyWereWrittenInAnyMixOfLengths) {
    Random random(3);
    for (size_t count = 0; count < 300; ++count) {
        std::vector<int16_t> written(count);
        std::string bytes;
        for (int16_t& value : written) {
            const int limit = 1 << (count % 3 == 0 ? 13 : random.below(16));
            value = static_cast<int16_t>((static_cast<int>(random.below(uint64_t{2} * limit)) - limit) >>
                                         random.below(2) * 7);
            append_leb128(value, bytes);
        }
        std::vector<int16_t> read(count + 1);
        std::span<const std::byte> left = std::as_bytes(std::span(bytes));
        EXPECT_FALSE(take_leb128s(left, std::span(read)));
        read.pop_back();
        bytes += "what follows";
        left = std::as_bytes(std::span(bytes));
        EXPECT_TRUE(take_leb128s(left, std::span(read)));
        EXPECT_EQ(read, written);
        EXPECT_EQ(as_text(left), "what follows");
    }
}

TEST(Sha256, GivesTheDigestsOfTheStandardsExamples) {
    EXPECT_EQ(sha256_digits("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    EXPECT_EQ(sha256_digits("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
              "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    EXPECT_EQ(sha256_digits(std::string(1'000'000, 'a')),
              "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(StockfishFile, EveryLayoutIsReadBackAtAnyWidthByItsHash) {
    for (const char* name : {"sf12:hidden=32", "sf15.1:hidden=128", "sf-small", "sf17:hidden=64",
                             "sf18:hidden=32", "sf19:hidden=32", "sf-dev-2026-10:hidden=32"}) {
        const IntegerNet net = overflowing_net(name);
        const ScratchFolder folder;
        const IntegerNet read = load_net(folder.write("any-name", file_bytes(net)));
        EXPECT_EQ(read.shape.name, name);
        EXPECT_TRUE(have_equal_integers(net, read)) << name;
    }
}

TEST(StockfishFile, TheHashOfEachVersionNamesIt) {
    for (const auto& [hash, name] :
         std::vector<std::pair<uint32_t, std::string>>{{0x1C102B72, "sf16"},
                                                       {0x1C103072, "sf16.1"},
                                                       {0x1C1020F2, "sf17"},
                                                       {0x1C103C92, "sf-small"},
                                                       {0xEC102EF2, "sf18"},
                                                       {0x1C102EF2, "sf17:hidden=1024"}}) {
        const std::array<uint32_t, 4> words = {0x7AF32F20, hash, 0, 0};
        const std::string start = std::string(as_text(std::as_bytes(std::span(words)))) + "COMPRESSED_LEB128";
        EXPECT_TRUE(is_refused("a.nnue", start, "sf15.1", "holds the net " + name + ", not sf15.1"));
    }
}

TEST(StockfishFile, ADamagedLeb128BlockIsRefusedWithItsPlace) {
    // The biases' block starts at byte 16, its size at 33 and its 128 zeros at 37.
    const std::string bytes = file_bytes(IntegerNet(parse_shape("sf-small")));
    const auto is_refused_with = [&](size_t offset, std::string_view text, std::string_view cause) {
        return is_refused("a.nnue", std::string(bytes).replace(offset, text.size(), text), "sf-small", cause);
    };
    EXPECT_TRUE(
        is_refused_with(36, "\x7F", "byte 16: damaged: the LEB128 block of 128 numbers claims to have"));
    EXPECT_TRUE(is_refused_with(33, "\x81", "has too many"));
    EXPECT_TRUE(is_refused_with(40, "\x81", "has too few"));
    EXPECT_TRUE(
        is_refused_with(165, "x", "byte 165: damaged: the LEB128 block of 2,883,584 numbers is missing"));
    EXPECT_TRUE(is_refused("a.nnue", bytes.substr(0, 5000), {}, "truncated"));
}

TEST(BulletFile, HoldsTheTensorsInOrderAndThenItsPadding) {
    IntegerNet net(parse_shape("chess768:hidden=1"));
    net.transformer_weights[767] = 0x0201;
    net.transformer_biases = {0x0403};
    net.layers[0] = {.weights = {0x0605, 0x0807}, .biases = {-2}};
    const std::string bytes = file_bytes(net);
    ASSERT_EQ(bytes.size(), 1600);
    EXPECT_EQ(bytes.substr(1534, 19),
              "\1\2\3\4\5\6\7\10\xFE\xFF"
              "bulletbul");

    const ScratchFolder folder;
    EXPECT_TRUE(have_equal_integers(load_net(folder.write("padded", bytes), net.shape.name), net));
    EXPECT_TRUE(
        have_equal_integers(load_net(folder.write("cut", bytes.substr(0, 1544)), net.shape.name), net));
}

TEST(BulletFile, FollowsTheStatedOrderTypesAndTranspositions) {
    IntegerNet net(
        parse_shape("chess768:hidden=1,output-buckets=3,l1w=i8/input-major,l1b=f32,l0b=i8,order=l1w/l0b/l1b/"
                    "l0w,padding=1"));
    net.layers[0].weights = {1, 2, 3, 4, 5, -6};
    net.transformer_biases = {7};
    net.layers[0].float_biases = {0, 1, 0};
    net.transformer_weights[0] = 0x0908;
    const std::string bytes = file_bytes(net);
    EXPECT_EQ(bytes.size(), 6 + 1 + 12 + 1536);
    EXPECT_EQ(bytes.substr(0, 7), "\1\3\5\2\4\xFA\7");
    EXPECT_EQ(word_at(bytes, 11), 0x3F800000);
    EXPECT_EQ(bytes.substr(19, 2), "\10\11");
    EXPECT_TRUE(is_refused("q.bin", std::string(bytes).replace(13, 2, "\xFF\xFF"), net.shape.name,
                           "l1b holds a value that is not finite"));
}

TEST(BulletFile, EveryKindOfNetIsReadBack) {
    for (const char* name : kVariedBulletNets) {
        const IntegerNet net = seeded_net(name);
        const ScratchFolder folder;
        EXPECT_TRUE(have_equal_integers(load_net(folder.write("q.bin", file_bytes(net)), name), net)) << name;
    }
}

TEST(BulletFile, AWrongSizeIsExplainedByOtherBucketsOrLayers) {
    const auto is_explained = [](size_t size, std::string_view hint) {
        return is_refused("q.bin", std::string(size, ' '), "chess768:hidden=64", hint);
    };
    EXPECT_TRUE(is_explained(1'607'744, "its size fits --net chess768:hidden=1024,output-buckets=8"));
    EXPECT_TRUE(is_explained(size_t{2} * (768 * 10 * 64 + 64 + 128 + 1),
                             "chess768:hidden=64, but with 10 king buckets"));
    EXPECT_TRUE(is_explained(2 * 769 * 128 + 16 * 128 + 4 * (16 + 32 * 17 + 33),
                             "hidden=128,activation=pairwise,layers=16/32"));
}

TEST(BulletFile, AWrongSizeIsRefusedWithBothSizes) {
    const std::string bytes = file_bytes(IntegerNet(parse_shape("chess768:hidden=256")));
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
    const std::string path = folder.write("q.nnue", file_bytes(seeded_net("chess768:hidden=3")));
    const auto load_with = [&](std::string_view shape_file, const std::optional<std::string>& net = {}) {
        folder.write("q.nnue.shape", shape_file);
        return load_net(path, net).shape.width;
    };
    EXPECT_EQ(load_with("\xEF\xBB\xBFversion = 1\r\nnet = chess768:hidden=3 \r\n"), 3);
    EXPECT_EQ(load_with("nonsense", "chess768:hidden=3"), 3);
    EXPECT_TRUE(
        fails_with([&] { load_with("version = 2\nlayers = 3\n"); }, "format '2' needs a later plyline"));
    EXPECT_TRUE(fails_with([&] { load_with("version = 1\n"); }, "needs one line 'net = ...'"));
    EXPECT_TRUE(
        fails_with([&] { load_with("version = 1\nnet = chess768:hidden=3\nqa = 181"); }, "line 3: unknown"));
    EXPECT_TRUE(fails_with([&] { load_with("version = 1\nnet = chess\n"); }, "line 2: unknown NNUE"));
}

}  // namespace
}  // namespace plyline::nnue
