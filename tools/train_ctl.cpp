// train-ctl: asks or steers a running train-step.
#include <map>

#include <fmt/ranges.h>

#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/collect.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/utf8.h"
#include "stream/cursor.h"
#include "stream/waiting.h"
#include "train/run/control_client.h"
#include "train/run/run_checkpoints.h"
#include "train/run/run_state.h"

namespace plyline {
namespace {

using train::Order;
using train::RunPhase;

constexpr std::chrono::seconds kAnswerPatience(5);
constexpr int kStoppedShortStatus = 3;
constexpr int kKilledStatus = 4;

train::ControlRequest parse_setting(std::span<const std::string> words) {
    if (words.size() != 2 || words.front() != "lr") {
        throw UsageError("the one setting that can change while a run trains is: set lr X");
    }
    const std::optional<double> rate = parse_real(words.back());
    if (words.back() != "schedule" && !(rate >= 0.0)) {
        throw UsageError("set lr: {} is not a number from 0, or the word schedule", quote(words.back()));
    }
    return {Order::set_rate, rate};
}

// Nothing for "cursor", which needs no trainer.
std::optional<train::ControlRequest> parse_request(std::span<const std::string> words) {
    const std::map<std::string, std::optional<Order>> orders = {
        {"status", Order::status}, {"save", Order::save}, {"pause", Order::pause}, {"resume", Order::resume},
        {"set", Order::set_rate},  {"stop", Order::stop}, {"wait", Order::wait},   {"cursor", std::nullopt}};
    const auto order = orders.find(words.front());
    if (order == orders.end()) {
        throw UsageError("unknown command {}{}", quote(words.front()),
                         suggest_nearest(words.front(), keys_of(orders)));
    }
    if (order->second == Order::set_rate) {
        return parse_setting(words.subspan(1));
    }
    if (words.size() > 1) {
        throw UsageError("unexpected {} after {}", quote(words[1]), words.front());
    }
    return order->second ? std::optional(train::ControlRequest{*order->second}) : std::nullopt;
}

// Of the checkpoint that the run would resume from, whatever a trainer has done since.
void print_cursor(const std::string& run, bool wants_json, Log& log) {
    const train::RunState state = train::checkpoint_steps(run).empty()
                                      ? train::RunState()
                                      : train::read_run_state(train::open_checkpoint(run, {}, log));
    const std::vector<std::string> cursors = map_to_vector(state.cursors, stream::format_cursor);
    if (wants_json) {
        print_output(fmt::format("{{\"cursors\":{}}}\n", cursors));
    } else if (state.ranks > 1) {
        print_output(fmt::format("{}\n", fmt::join(cursors, ",")));
    } else if (!cursors.empty()) {
        print_output(cursors.back() + "\n");
    }
}

train::RunStatus find_run(const std::string& run, double patience_seconds) {
    const Deadline deadline = Deadline::in_seconds(patience_seconds);
    std::optional<train::RunStatus> status = train::ask_status(run, kAnswerPatience);
    while (!(status && status->has_trainer()) && !deadline.has_passed()) {
        stream::pause_for(stream::kProbeInterval);
        status = train::ask_status(run, kAnswerPatience);
    }
    if (!status) {
        throw Error("{}: there is no run here", run);
    }
    return *status;
}

train::RunStatus carry_out(const std::string& run, const train::ControlRequest& request,
                           const train::RunStatus& before, Log& log) {
    if (before.phase == RunPhase::unreachable && request.order != Order::wait) {
        throw Error("{}: {}", run, before.detail);
    }
    const std::optional<train::ControlReply> reply = train::ask_trainer(run, request);
    if (!reply) {
        train::RunStatus status = find_run(run, 0);
        if (request.order != Order::wait && request.order != Order::stop) {
            throw Error("{}: no trainer is running; the run's state is: {}", run, phase_name(status.phase));
        }
        return status;
    }
    if (reply->is_refusal) {
        throw Error("{}: {}", run, reply->remark);
    }
    if (!reply->remark.empty()) {
        log.info("{}", reply->remark);
    }
    return reply->status;
}

int ending_status(const std::string& run, const train::RunStatus& status, Log& log) {
    if (status.phase == RunPhase::failed) {
        throw Error("{}: the trainer failed: {}", run, displayable(status.detail));
    }
    if (status.phase == RunPhase::killed) {
        log.error(fmt::format("{}: the trainer died without a word: {}", run, describe_status(status)));
        return kKilledStatus;
    }
    log.info("{}", displayable(describe_status(status)));
    return status.phase == RunPhase::finished ? 0 : kStoppedShortStatus;
}

int control_run(Options& options, Log& log) {
    const std::span<const std::string> operands = options.operands();
    if (operands.size() < 2) {
        throw UsageError("name a run and a command, such as: train-ctl runs/a status");
    }
    const std::string& run = operands.front();
    const std::optional<train::ControlRequest> request = parse_request(operands.subspan(1));
    const bool wants_json = options.is_on("json");
    if (!request) {
        print_cursor(run, wants_json, log);
        return 0;
    }
    const train::RunStatus before = find_run(run, options.seconds("patience").value_or(0));
    const train::RunStatus status =
        request->order == Order::status ? before : carry_out(run, *request, before, log);
    if (wants_json) {
        print_output(status_json(status) + "\n");
    } else if (request->order == Order::status) {
        print_output(displayable(describe_status(status)) + "\n");
    }
    if (request->order == Order::wait) {
        return ending_status(run, status, log);
    }
    if (request->order == Order::stop && before.has_trainer()) {
        return ending_status(run, status, log) == kKilledStatus ? kKilledStatus : 0;
    }
    if (request->order == Order::stop) {
        log.info("{}: no trainer is running", run);
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::train_ctl_command(), argc, argv, plyline::control_run);
}
