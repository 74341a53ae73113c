// Files for tests: scratch folders, the project's own samples, and other projects' data.
#pragma once

#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace plyline {

// A folder that is removed with its contents at the end of the test.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    std::string path(std::string_view name = "") const;

    // Returns the new file's path.
    std::string write(std::string_view name, std::string_view contents) const;

private:
    std::string root_;
};

std::string file_contents(const std::string& path);

// A path below tests/data.
std::string own_data(std::string_view name);

// A path below $PLYLINE_TEST_DATA. A test that uses it starts with SKIP_WITHOUT_OUTSIDE_DATA().
std::string outside_data(std::string_view name);
bool has_outside_data();

#define SKIP_WITHOUT_OUTSIDE_DATA()     \
    if (!::plyline::has_outside_data()) \
    GTEST_SKIP() << "PLYLINE_TEST_DATA is not set"

// Passes if `action` throws an exception whose message contains `part`.
template <typename Action>
testing::AssertionResult fails_with(const Action& action, std::string_view part) {
    try {
        action();
    } catch (const std::exception& error) {
        if (std::string_view(error.what()).find(part) != std::string_view::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure() << "the message was: " << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace plyline
