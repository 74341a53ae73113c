#include "bench/children.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>

#include "core/bytes.h"
#include "core/descriptor.h"
#include "core/error.h"
#include "core/input_file.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "train/failure.h"

namespace plyline::bench {
namespace {

using nlohmann::json;

constexpr size_t kLongestAnswer = size_t{64} << 20;

json answer_or_failure(const std::function<json(size_t)>& work, size_t index) {
    try {
        return {{"answer", work(index)}};
    } catch (const UsageError& error) {
        return {{"usage", error.what()}};
    } catch (const std::exception& error) {
        return train::is_out_of_memory(error) ? json{{"out_of_memory", true}}
                                              : json{{"error", train::describe_failure(error)}};
    }
}

[[noreturn]] void be_child(pid_t parent, int file, const std::function<json(size_t)>& work, size_t index) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(1);
    }
    // If the kernel must kill for memory, let it be this and not the user's other work.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    const std::string text = json_text(answer_or_failure(work, index));
    _exit(pwrite(file, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()) ? 0 : 1);
}

class Brood {
public:
    Brood() = default;
    Brood(const Brood&) = delete;
    Brood& operator=(const Brood&) = delete;

    ~Brood() {
        for (const auto& [process, file] : answer_files_) {
            kill(process, SIGKILL);
            waitpid(process, nullptr, 0);
        }
    }

    void start(const std::function<json(size_t)>& work, size_t index) {
        Descriptor file(memfd_create("answer", MFD_CLOEXEC));
        const pid_t parent = getpid();
        const pid_t process = file ? fork() : -1;
        if (process < 0) {
            throw_system_error("a measurement", "cannot start");
        }
        if (process == 0) {
            be_child(parent, file.get(), work, index);
        }
        answer_files_.emplace(process, std::move(file));
    }

    // Of whichever child ends next.
    json take_message() {
        int status = 0;
        pid_t process = 0;
        while (!answer_files_.contains(process)) {
            process = wait(&status);
            if (process < 0 && errno != EINTR) {
                throw_system_error("a measurement", "cannot wait for it");
            }
        }
        const auto child = answer_files_.extract(process);
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
            return {{"out_of_memory", true}};
        }
        if (status != 0) {
            throw Error("a measurement ended with {} {}", WIFSIGNALED(status) ? "signal" : "status",
                        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
        }
        const auto bytes =
            read_whole_file(fmt::format("/proc/self/fd/{}", child.mapped().get()), kLongestAnswer);
        return parse_json_or_throw(as_text(bytes));
    }

private:
    std::map<pid_t, Descriptor> answer_files_;
};

}  // namespace

std::optional<std::vector<json>> run_children(size_t count, const std::function<json(size_t)>& work) {
    // Ignored, as a parent may leave it, it would discard their statuses.
    std::signal(SIGCHLD, SIG_DFL);
    Brood brood;
    for (size_t index = 0; index < count; ++index) {
        brood.start(work, index);
    }
    std::vector<json> answers;
    while (answers.size() < count) {
        const json message = brood.take_message();
        if (message.contains("out_of_memory")) {
            return std::nullopt;
        }
        if (message.contains("usage")) {
            throw UsageError("{}", message["usage"].get<std::string>());
        }
        if (message.contains("error")) {
            throw Error("{}", message["error"].get<std::string>());
        }
        answers.push_back(message["answer"]);
    }
    return answers;
}

std::unique_ptr<void, PageReleaser> allocate_shared(size_t bytes) {
    void* pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return {pages, PageReleaser{bytes}};
}

}  // namespace plyline::bench
