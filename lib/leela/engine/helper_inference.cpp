#include "leela/engine/helper_inference.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "core/error.h"

namespace plyline::leela {

HelperInference::HelperInference(const FloatNet& net, const search::NetOptions& options) {
    start();
    try {
        send_net(net, options);
    } catch (const HelperChannel::Closed&) {
        throw Error("{} ended as it loaded the net: {}", kHelperName, stop());
    } catch (...) {
        stop();
        throw;
    }
}

HelperInference::~HelperInference() {
    stop();
}

void HelperInference::evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    const std::scoped_lock lock(turn_);
    if (!channel_) {
        throw Error("{} has ended", kHelperName);
    }
    try {
        channel_->send_one(uint64_t{inputs.size()});
        channel_->send(inputs);
        receive_status();
        channel_->receive(results.first(inputs.size()));
    } catch (const HelperChannel::Closed&) {
        throw Error("{} has ended: {}", kHelperName, stop());
    }
}

size_t HelperInference::best_batch_size() const {
    return is_on_cpu() ? 24 : 256;
}

void HelperInference::start() {
    std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(kHelperName);
    std::array<int, 2> ends = {};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw_system_error(path, "cannot make a socket");
    }
    channel_.emplace(Descriptor(ends[0]));
    const Descriptor its_end(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_end.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    // Ctrl-C reaches it too, but it must serve until we have saved our work.
    sigset_t stops;
    sigemptyset(&stops);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        sigaddset(&stops, signal);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &stops);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const std::array<char*, 2> arguments = {path.data(), nullptr};
    const int failure =
        posix_spawn(&process_, path.c_str(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        throw UsageError("this net needs {}, which cannot be started: {}", path,
                         std::generic_category().message(failure));
    }
}

void HelperInference::send_net(const FloatNet& net, const search::NetOptions& options) {
    channel_->send_one(HelperChannel::Request{.threads = options.threads});
    for (const std::string& text :
         {net.shape.name(), options.device, options.policy_head, options.value_head}) {
        channel_->send_text(text);
    }
    device_ = receive_status();
    for (const Parameter& parameter : parameters_of(net.shape)) {
        channel_->send(std::span(net[parameter.layer][parameter.role]));
    }
    receive_status();
}

std::string HelperInference::receive_status() const {
    const auto status = channel_->receive_one<HelperChannel::Status>();
    std::string text = channel_->receive_text();
    if (status == HelperChannel::Status::misused) {
        throw UsageError("{}", text);
    }
    if (status != HelperChannel::Status::done) {
        throw Error("{}: {}", kHelperName, text);
    }
    return text;
}

std::string HelperInference::stop() {
    channel_.reset();
    int status = 0;
    while (process_ > 0 && waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = -1;
    if (!WIFSIGNALED(status)) {
        return fmt::format("exit status {}", WEXITSTATUS(status));
    }
    return WTERMSIG(status) == SIGKILL ? "it was killed, perhaps for want of memory"
                                       : fmt::format("signal {}", WTERMSIG(status));
}

}  // namespace plyline::leela
