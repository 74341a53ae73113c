#include "syzygy/tablebases.h"

#include <filesystem>
#include <thread>

#include "chess/fen.h"
#include "core/error.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::syzygy {
namespace {

void expect_answers_of_python_chess(const Tablebases& tables) {
    const std::string oracle = file_contents(own_data("syzygy/python-chess.tsv"));
    const std::vector<std::string_view> lines = split(trim(oracle), '\n');
    ASSERT_GT(lines.size(), 500);
    for (const std::string_view line : lines) {
        const std::vector<std::string_view> fields = split(line, '\t');
        const chess::Position position = chess::parse_fen(fields[0]);
        EXPECT_EQ(tables.result(position), std::stoi(std::string(fields[1]))) << line;
        EXPECT_EQ(tables.plies_to_zeroing(position), std::stoi(std::string(fields[2]))) << line;
    }
}

std::string table(const std::string& name) {
    return file_contents(outside_data("syzygy/" + name));
}

TEST(Tablebases, AnswerAsPythonChessDoesOnSeveralThreadsAtOnce) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const Tablebases tables(outside_data("syzygy"));
    EXPECT_EQ(tables.most_pieces(), 4);
    const std::jthread other([&] { expect_answers_of_python_chess(tables); });
    expect_answers_of_python_chess(tables);
}

TEST(Tablebases, SayNothingOfMorePiecesOrOfCastling) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const Tablebases tables(outside_data("syzygy"));
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/PP6/4K2R w - - 0 1")), std::nullopt);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/8/4K2R w K - 0 1")), std::nullopt);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/8/4K2R w - - 0 1")), 1);
}

TEST(Tablebases, AreFoundInSeveralFoldersAtAnyDepthAndAnswerOnlyWhatTheyHold) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const ScratchFolder folder;
    std::filesystem::create_directories(folder.path("a/wdl"));
    std::filesystem::create_directories(folder.path("b"));
    folder.write("a/wdl/KRvK.rtbw", table("KRvK.rtbw"));
    folder.write("a/wdl/KQvK.rtbw", table("KQvK.rtbw"));
    folder.write("a/wdl/._KQvK.rtbw", "macOS");
    folder.write("b/KRvK.rtbz", table("KRvK.rtbz"));
    const Tablebases tables(folder.path("a") + ":" + folder.path("b"));
    EXPECT_EQ(tables.most_pieces(), 3);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/8/4K2R b - - 9 9")), -1);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/8/4K2Q b - - 0 9")), -1);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/8/4K2Q b - - 9 9")), std::nullopt);
    EXPECT_EQ(tables.result(chess::parse_fen("4k3/8/8/8/8/8/P7/4K3 b - - 0 9")), std::nullopt);
}

TEST(Tablebases, RefuseAMissingOrEmptyFolder) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const ScratchFolder folder;
    EXPECT_TRUE(fails_with([&] { Tablebases(folder.path("none")); }, "none: there is no such folder"));
    EXPECT_TRUE(fails_with([&] { Tablebases(folder.path()); }, "the folder has no Syzygy tables"));
    EXPECT_TRUE(fails_with([&] { Tablebases(""); }, "no Syzygy tables"));
}

TEST(Tablebases, RefuseATableThatIsCutOrHasOneWrongBit) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const ScratchFolder folder;
    const std::string whole = table("KPvK.rtbw");
    const auto is_refused = [&](const std::string& contents) {
        folder.write("KPvK.rtbw", contents);
        return fails_with([&] { Tablebases(folder.path()); }, "KPvK.rtbw: the table is");
    };
    for (const size_t length : {0, 16, 80, 4096, 4112}) {
        EXPECT_TRUE(is_refused(whole.substr(0, length))) << length;
    }
    for (size_t place = 0; place < whole.size(); place += 97) {
        std::string damaged = whole;
        damaged[place] ^= 4;
        EXPECT_TRUE(is_refused(damaged)) << place;
    }
}

TEST(Tablebases, SayWhatToInstallWithoutFathom) {
    setenv("PLYLINE_FATHOM", "/no/libfathom.so", 1);
    EXPECT_THROW(Tablebases("."), UsageError);
    EXPECT_TRUE(fails_with([] { Tablebases("."); }, "apt install libfathom-dev"));
    unsetenv("PLYLINE_FATHOM");
}

}  // namespace
}  // namespace plyline::syzygy
