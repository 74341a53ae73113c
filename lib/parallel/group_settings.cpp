#include "parallel/group_settings.h"

#include <algorithm>

#include "core/error.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "parallel/socket_address.h"

namespace plyline::parallel {
namespace {

constexpr uint16_t kUsualPort = 29500;  // PyTorch's.
constexpr double kUsualJoinSeconds = 120;
constexpr double kUsualSilenceSeconds = 30;
constexpr double kLongestTimeout = 7 * 24 * 3600;

std::optional<uint16_t> parse_port(std::string_view text, uint16_t offset = 0) {
    const std::optional<int64_t> port = parse_in_range<int64_t>(text, 1, UINT16_MAX - offset);
    return port ? std::optional(static_cast<uint16_t>(*port + offset)) : std::nullopt;
}

uint16_t port_of_environment() {
    const std::optional<std::string> text = environment_text("MASTER_PORT");
    if (!text) {
        return kUsualPort;
    }
    const bool is_taken_by_torchrun = environment_text("TORCHELASTIC_USE_AGENT_STORE") == "True";
    const std::optional<uint16_t> port = parse_port(*text, is_taken_by_torchrun ? 1 : 0);
    if (!port) {
        throw UsageError("the variable MASTER_PORT is {}, not a port", quote(*text));
    }
    return *port;
}

// HOST, HOST:PORT, an IPv6 address, or that in brackets with or without a port.
HostAndPort parse_rendezvous(const Options& options) {
    const std::string text(trim(*options.text("rendezvous")));
    const bool has_port = std::ranges::count(text, ':') == 1 || text.find("]:") != std::string::npos;
    const size_t host_end = has_port ? text.rfind(':') : text.size();
    std::string host = text.substr(0, host_end);
    if (host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    }
    const std::optional<uint16_t> port =
        has_port ? parse_port(std::string_view(text).substr(host_end + 1)) : port_of_environment();
    if (host.empty() || !port) {
        options.refuse("rendezvous", "HOST or HOST:PORT");
    }
    return {host, *port};
}

std::optional<HostAndPort> find_rendezvous(const Options& options, const Launch& launch) {
    if (options.given("rendezvous")) {
        return parse_rendezvous(options);
    }
    // torchrun sets MASTER_ADDR to the machine's public name unasked.
    if (launch.local_ranks == launch.ranks) {
        return std::nullopt;
    }
    if (const std::optional<std::string> host = environment_text("MASTER_ADDR")) {
        return HostAndPort{*host, port_of_environment()};
    }
    if (launch.local_ranks) {
        throw UsageError(
            "the {} ranks are on several machines, so name rank 0's with --rendezvous HOST or MASTER_ADDR",
            launch.ranks);
    }
    return std::nullopt;
}

double parse_timeout(const Options& options, const std::string& name, double usual) {
    constexpr double kShortest = 2;
    const double seconds = options.seconds(name).value_or(usual);
    if (seconds < kShortest || seconds > kLongestTimeout) {
        options.refuse(name, "a time from 2s to 7d");
    }
    return seconds;
}

}  // namespace

std::vector<Flag> group_flags() {
    return {
        {"rendezvous", "HOST[:PORT]",
         "Where rank 0 listens for ranks on other machines (default: MASTER_ADDR, or this machine alone)."},
        {"join-timeout", "TIME", "How long the ranks wait for each other to start (default 2m)."},
        {"rank-timeout", "TIME", "A rank that gives no sign of life for this long is dead (default 30s)."},
    };
}

GroupSettings parse_group_settings(const Options& options, const Launch& launch) {
    GroupSettings settings = {
        .launch = launch,
        .run = options.required_text("run"),
        .rendezvous = find_rendezvous(options, launch),
        .join_seconds = parse_timeout(options, "join-timeout", kUsualJoinSeconds),
        .silence_seconds = parse_timeout(options, "rank-timeout", kUsualSilenceSeconds)};
    const bool share_machine = !settings.rendezvous || is_loopback(settings.rendezvous->host);
    settings.launch.local_rank = launch.local_rank.value_or(share_machine ? launch.rank : 0);
    settings.launch.local_ranks = launch.local_ranks.value_or(share_machine ? launch.ranks : 1);
    return settings;
}

}  // namespace plyline::parallel
