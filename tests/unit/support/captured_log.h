// A log whose lines a test can read back, from its own process or a child's.
#pragma once

#include <fcntl.h>

#include <string>

#include "core/descriptor.h"
#include "core/log.h"
#include "support/test_files.h"

namespace plyline {

class CapturedLog {
public:
    Log& log() { return log_; }
    std::string text() const { return file_contents(folder_.path("log")); }

    testing::AssertionResult says(std::string_view part) const {
        return testing::AssertionResult(text().find(part) != std::string::npos) << "the log was: " << text();
    }

private:
    ScratchFolder folder_;
    Descriptor file_{open(folder_.path("log").c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0600)};
    Log log_{"test", file_.get()};
};

}  // namespace plyline
