#include "match/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/stopwatch.h"

namespace plyline::match {
namespace {

constexpr int kCannotRunStatus = 127;
// The number of close_range on every architecture. The oldest C library that we support does not name it.
constexpr long kCloseRangeCall = 436;

struct Pipe {
    Descriptor read_end;
    Descriptor write_end;
};

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw_system_error("an engine", "cannot make a pipe");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// The child starts with every signal blocked, so that none runs a handler of ours there.
pid_t fork_without_signals() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = fork();
    if (child != 0) {
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    }
    if (child < 0) {
        throw_system_error("an engine", "cannot start a process");
    }
    return child;
}

// This and the next run between fork and exec, where nothing may allocate or lock.
[[noreturn]] void keep_group(int lifeline, long most_descriptors) {
    prctl(PR_SET_NAME, "engine-keeper");
    dup2(lifeline, STDIN_FILENO);
    if (syscall(kCloseRangeCall, STDOUT_FILENO, ~0U, 0) != 0) {
        for (int descriptor = STDOUT_FILENO; descriptor < most_descriptors; ++descriptor) {
            close(descriptor);
        }
    }
    char nothing = 0;
    while (read(STDIN_FILENO, &nothing, 1) > 0) {
    }
    kill(-getpid(), SIGKILL);
    _exit(0);
}

void restore_signals() {
    for (const int signal : {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP}) {
        std::signal(signal, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

int reap(pid_t process) {
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

bool has_ended(pid_t process) {
    siginfo_t state = {};
    return waitid(P_PID, process, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

}  // namespace

ChildProcess::ChildProcess(const Program& program) {
    try {
        start_keeper();
        start_program(program);
    } catch (...) {
        end(0);
        throw;
    }
}

ChildProcess::~ChildProcess() {
    end(0);
}

void ChildProcess::start_keeper() {
    Pipe lifeline = make_pipe();
    const long most_descriptors = sysconf(_SC_OPEN_MAX);
    keeper_ = fork_without_signals();
    if (keeper_ == 0) {
        keep_group(lifeline.read_end.get(), most_descriptors);
    }
    setpgid(keeper_, keeper_);
    lifeline_ = std::move(lifeline.write_end);
}

void ChildProcess::start_program(const Program& program) {
    std::vector<std::string> words = program.arguments;
    words.insert(words.begin(), program.path);
    std::vector<char*> arguments(words.size() + 1, nullptr);
    for (size_t index = 0; index < words.size(); ++index) {
        arguments[index] = words[index].data();
    }
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    Pipe failure = make_pipe();
    const pid_t parent = getpid();

    child_ = fork_without_signals();
    if (child_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input.read_end.get(), STDIN_FILENO);
        dup2(output.write_end.get(), STDOUT_FILENO);
        dup2(errors.write_end.get(), STDERR_FILENO);
        if (setpgid(0, keeper_) == 0 && getppid() == parent &&
            (program.folder.empty() || chdir(program.folder.c_str()) == 0)) {
            restore_signals();
            execvp(arguments[0], arguments.data());
        }
        const int code = errno;
        [[maybe_unused]] const ssize_t written = write(failure.write_end.get(), &code, sizeof code);
        _exit(kCannotRunStatus);
    }

    failure.write_end = Descriptor();
    int code = 0;
    if (read_some(failure.read_end.get(), std::as_writable_bytes(std::span(&code, 1)), program.path) > 0) {
        throw_system_error(program.path, "cannot run", code);
    }
    input_ = std::move(input.write_end);
    output_ = std::move(output.read_end);
    errors_ = std::move(errors.read_end);
    for (const int descriptor : {input_.get(), output_.get(), errors_.get()}) {
        fcntl(descriptor, F_SETFL, O_NONBLOCK);
    }
}

std::string ChildProcess::end(double grace_seconds) {
    input_ = Descriptor();
    const Stopwatch waited;
    while (child_ > 0 && waited.seconds() < grace_seconds && !has_ended(child_)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    // Neither has been reaped, so their numbers cannot have passed to anyone else.
    if (keeper_ > 0) {
        kill(-keeper_, SIGKILL);
        reap(std::exchange(keeper_, -1));
    }
    if (child_ <= 0) {
        return "ended";
    }
    kill(child_, SIGKILL);
    const int status = reap(std::exchange(child_, -1));
    return WIFSIGNALED(status) ? fmt::format("signal {}", WTERMSIG(status))
                               : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace plyline::match
