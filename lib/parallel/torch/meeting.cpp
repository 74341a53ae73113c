#include "parallel/torch/meeting.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <numeric>

#include <fmt/ranges.h>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/utf8.h"
#include "core/version.h"
#include "parallel/socket_address.h"
#include "stream/channel.h"

namespace plyline::parallel {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kOneAttempt(3);

std::string key_of(std::string_view name, size_t rank) {
    return fmt::format("{}/{}", name, rank);
}

// Keeps two jobs at one port apart. Machines need not agree on the working directory.
std::string run_name(const GroupSettings& settings) {
    return settings.rendezvous ? (fs::path(settings.run) / "").lexically_normal().native() : "";
}

std::string describe_place(const GroupSettings& settings) {
    const std::optional<HostAndPort>& named = settings.rendezvous;
    // In digits, since a machine may know its own name as a loopback address.
    return named ? fmt::format("at {} port {}", SocketAddress::of_host(named->host, 0).front().host(),
                               named->port)
                 : fmt::format("on this machine for the run {}", settings.run);
}

std::string describe_launch(const Launch& launch) {
    return fmt::format("{} make this rank {} of {}, and WORLD_SIZE=1 would train alone", launch.source,
                       launch.rank, launch.ranks);
}

fs::path private_folder(const GroupSettings& settings) {
    return fs::path(settings.run) / ".ranks";
}

enum class Use { listen, connect };

// A rank's socket is at `place` on several machines, and in the private folder on one. A failure gives an
// empty one, and leaves errno set.
Descriptor open_socket(const GroupSettings& settings, size_t rank, const HostAndPort& place, Use use) {
    const stream::RunAddress in_folder(private_folder(settings), std::to_string(rank));
    for (const SocketAddress& address : settings.rendezvous
                                            ? SocketAddress::of_host(place.host, place.port)
                                            : std::vector{SocketAddress::of_path(in_folder.address())}) {
        if (Descriptor socket =
                use == Use::listen ? address.listen() : address.connect(Deadline(kOneAttempt))) {
            return socket;
        }
    }
    return {};
}

Descriptor listen_as_rank(const GroupSettings& settings, const HostAndPort& place) {
    const size_t rank = settings.launch.rank;
    Descriptor listener = open_socket(settings, rank, place, Use::listen);
    if (const int cause = errno; !listener) {
        throw_system_error(fmt::format("rank {}", rank), "cannot listen " + describe_place(settings), cause);
    }
    return listener;
}

// Rank 0 has it while the ranks meet. Afterwards they keep the store open, so a killed run leaves nothing.
class PrivateFolder {
public:
    explicit PrivateFolder(const GroupSettings& settings) : path_(private_folder(settings)) {
        if (open_socket(settings, 0, {}, Use::connect)) {
            throw Error("two processes are rank 0 {}", describe_place(settings));
        }
        std::error_code ignored;
        is_run_new_ = fs::create_directories(path_.parent_path(), ignored);
        fs::remove_all(path_, ignored);
        if (mkdir(path_.c_str(), S_IRWXU) != 0) {
            throw_system_error(path_.native(), "cannot make the folder");
        }
    }
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
        if (is_run_new_) {
            rmdir(path_.parent_path().c_str());
        }
    }

private:
    fs::path path_;
    bool is_run_new_ = false;
};

// `socket` is rank 0's listener, or another rank's connection to that.
Meeting open_store(const GroupSettings& settings, const Descriptor& socket) {
    Meeting meeting;
    if (settings.rendezvous) {
        const bool is_server = settings.launch.rank == 0;
        const auto address =
            is_server ? SocketAddress::of_own_end(socket) : SocketAddress::of_other_end(socket);
        c10d::TCPStoreOptions options = {.port = address.port(),
                                         .isServer = is_server,
                                         .waitWorkers = false,
                                         .timeout = join_time(settings),
                                         .useLibUV = false};
        if (is_server) {
            // Given a port and no socket, the store would listen on every interface.
            options.masterListenFd = fcntl(socket.get(), F_DUPFD_CLOEXEC, 0);
        }
        meeting.store = c10::make_intrusive<c10d::TCPStore>(address.host(), options);
        return meeting;
    }
    constexpr int kNeverRemoved = -1;
    const std::string path = private_folder(settings) / "store";
    meeting.store_file = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!meeting.store_file) {
        throw_system_error(path, "cannot open");
    }
    meeting.store = c10::make_intrusive<c10d::FileStore>(key_of("/proc/self/fd", meeting.store_file.get()),
                                                         kNeverRemoved);
    meeting.store->setTimeout(join_time(settings));
    return meeting;
}

// The store's own wait cannot be interrupted, and does not say who is missing.
void wait_for_ranks(const GroupSettings& settings, c10d::Store& store) {
    const Deadline deadline = Deadline::in_seconds(settings.join_seconds);
    std::vector<size_t> missing(settings.launch.ranks - 1);
    std::iota(missing.begin(), missing.end(), 1);
    while (!missing.empty()) {
        if (deadline.has_passed()) {
            throw Error("rank{} {} did not come within {} (--join-timeout) to rank 0, which listens {}; {}",
                        missing.size() > 1 ? "s" : "", fmt::join(missing, ", "),
                        format_duration(settings.join_seconds), describe_place(settings),
                        describe_launch(settings.launch));
        }
        stream::pause_for(stream::kProbeInterval);
        throw_if_stopped();
        std::erase_if(missing, [&](size_t rank) { return store.check({key_of("port", rank)}); });
        if (store.check({"fault"})) {
            throw Error("{}", displayable(store.get_to_str("fault")));
        }
    }
}

Meeting meet_as_rank_zero(const GroupSettings& settings) {
    const auto folder = settings.rendezvous ? nullptr : std::make_unique<PrivateFolder>(settings);
    const Descriptor listener = listen_as_rank(settings, settings.rendezvous.value_or(HostAndPort()));
    Meeting meeting = open_store(settings, listener);
    c10d::Store& store = *meeting.store;
    store.set("run", run_name(settings));
    store.set("release", std::string(version()));
    store.set("ranks", std::to_string(settings.launch.ranks));
    wait_for_ranks(settings, store);
    for (size_t rank = 1; rank < settings.launch.ranks; ++rank) {
        const HostAndPort place = {store.get_to_str(key_of("host", rank)),
                                   static_cast<uint16_t>(store.add(key_of("port", rank), 0))};
        Descriptor socket = open_socket(settings, rank, place, Use::connect);
        if (!socket) {
            throw Error("rank {} has gone before all had come, or cannot be reached", rank);
        }
        // The last rank has the best chance of being on another machine.
        meeting.own_host = SocketAddress::of_own_end(socket).host();
        meeting.lifelines.emplace_back(std::move(socket));
    }
    store.set(key_of("host", 0), meeting.own_host);
    return meeting;
}

// The store's own attempts cannot be interrupted, and a file may be that of a job that was killed.
Descriptor reach_rank_zero(const GroupSettings& settings) {
    const Deadline deadline = Deadline::in_seconds(settings.join_seconds);
    while (true) {
        if (Descriptor socket =
                open_socket(settings, 0, settings.rendezvous.value_or(HostAndPort()), Use::connect)) {
            return socket;
        }
        if (const int cause = errno; deadline.has_passed()) {
            throw Error("found no rank 0 {} within {} (--join-timeout): {}; {}", describe_place(settings),
                        format_duration(settings.join_seconds), std::strerror(cause),
                        describe_launch(settings.launch));
        }
        stream::pause_for(stream::kProbeInterval);
        throw_if_stopped();
    }
}

// Only a rank of this very run ends rank 0 too.
void check_belongs(const GroupSettings& settings, c10d::Store& store) {
    const Launch& launch = settings.launch;
    if (store.get_to_str("run") != run_name(settings)) {
        throw Error("the rank 0 that listens {} has another --run", describe_place(settings));
    }
    std::string fault;
    if (const std::string release = store.get_to_str("release"); release != version()) {
        fault = fmt::format("rank {} runs plyline {}, and rank 0 runs {}", launch.rank, version(), release);
    } else if (const std::string ranks = store.get_to_str("ranks"); ranks != std::to_string(launch.ranks)) {
        fault =
            fmt::format("rank {} counts {} ranks, and rank 0 counts {}", launch.rank, launch.ranks, ranks);
    } else if (store.add(key_of("claims", launch.rank), 1) > 1) {
        fault = fmt::format("two processes are rank {}", launch.rank);
    } else {
        return;
    }
    store.set("fault", fault);
    throw Error("{}", displayable(fault));
}

Meeting meet_as_other_rank(const GroupSettings& settings, const LastResort& last_resort) {
    const Descriptor to_rank_zero = reach_rank_zero(settings);
    Watch watch({}, settings, last_resort);
    watch.set_deadline(
        fmt::format("what listens {} has not answered: rank 0 hangs, or that is another program",
                    describe_place(settings)));
    Meeting meeting = open_store(settings, to_rank_zero);
    c10d::Store& store = *meeting.store;
    check_belongs(settings, store);

    const HostAndPort place = {SocketAddress::of_own_end(to_rank_zero).host(), 0};
    const Descriptor listener = listen_as_rank(settings, place);
    store.set(key_of("host", settings.launch.rank), place.host);
    store.add(key_of("port", settings.launch.rank), SocketAddress::of_own_end(listener).port());
    // Rank 0 names its host once it has connected to all, and only then closes its listener.
    while (true) {
        const bool is_closed = stream::wait_for_input(to_rank_zero.get(), Deadline(stream::kProbeInterval));
        throw_if_stopped();
        if (store.check({key_of("host", 0)})) {
            break;
        }
        if (is_closed) {
            throw Error("rank 0 has ended before all had come; its log says why");
        }
    }
    stream::wait_for_input(listener.get(), Deadline(kOneAttempt));
    meeting.lifelines.emplace_back(
        Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
    // One that came by loopback shares rank 0's machine, and must be reached wherever rank 0 is.
    meeting.own_host = is_loopback(place.host) ? store.get_to_str(key_of("host", 0)) : place.host;
    return meeting;
}

}  // namespace

Meeting meet(const GroupSettings& settings, const LastResort& last_resort) {
    try {
        return settings.launch.rank == 0 ? meet_as_rank_zero(settings)
                                         : meet_as_other_rank(settings, last_resort);
    } catch (const c10::Error& error) {
        throw Error("the store {} has failed, as when rank 0 ends before all have come: {}",
                    describe_place(settings), error.what_without_backtrace());
    }
}

}  // namespace plyline::parallel
