#include "core/output_file.h"

#include <csignal>
#include <filesystem>

#include "support/test_files.h"

namespace plyline {

namespace fs = std::filesystem;

TEST(OutputFile, TheOldFileStaysUntilTheCommit) {
    const ScratchFolder folder;
    const std::string path = folder.write("file", "old");
    const std::string large(1'000'000, 'x');
    OutputFile output(path);
    output.write("....");
    output.write(large);
    output.overwrite(1, std::as_bytes(std::span(std::string_view("ab"))));
    output.write("end");
    EXPECT_EQ(file_contents(path), "old");
    output.commit();
    EXPECT_TRUE(file_contents(path) == ".ab." + large + "end");
    EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder.path())), 1);
}

TEST(OutputFile, NothingIsLeftWithoutACommitEvenAfterSigkill) {
    const ScratchFolder folder;
    OutputFile(folder.path("dropped")).write("half");
    const auto die_writing = [&] {
        OutputFile output(folder.path("killed"));
        output.write("half");
        output.flush();
        raise(SIGKILL);
    };
    EXPECT_EXIT(die_writing(), testing::KilledBySignal(SIGKILL), "");
    EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(OutputFile, AReplacedFileKeepsItsModeAndItsLinks) {
    const ScratchFolder folder;
    const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(folder.write("file", "old"), mode);
    fs::create_symlink("file", folder.path("link"));
    write_whole_file(folder.path("link"), "new");
    EXPECT_TRUE(fs::is_symlink(folder.path("link")));
    EXPECT_EQ(file_contents(folder.path("file")), "new");
    EXPECT_EQ(fs::status(folder.path("file")).permissions(), mode);
}

TEST(OutputFile, ALinkToAFileThatIsNotThereYetIsFollowed) {
    const ScratchFolder folder;
    fs::create_symlink("file", folder.path("link"));
    write_whole_file(folder.path("link"), "new");
    EXPECT_TRUE(fs::is_symlink(folder.path("link")));
    EXPECT_EQ(file_contents(folder.path("link")), "new");
}

TEST(OutputFile, APlaceThatCannotBeWrittenIsRefusedBeforeTheWork) {
    const ScratchFolder folder;
    const auto is_refused = [](const std::string& path, std::string_view cause) {
        return fails_with([&] { OutputFile(path).name(); }, cause);
    };
    EXPECT_TRUE(is_refused(folder.path("absent/file"), "absent/file: cannot create: No such file"));
    EXPECT_TRUE(is_refused(folder.path(), "Is a directory"));
    EXPECT_TRUE(is_refused(folder.path(std::string(300, 'x')), "name too long"));
    EXPECT_TRUE(is_refused("", "empty"));
}

TEST(OutputFile, AFullDeviceIsReported) {
    EXPECT_TRUE(
        fails_with([] { write_whole_file("/dev/full", "text"); }, "/dev/full: cannot write: No space"));
}

}  // namespace plyline
