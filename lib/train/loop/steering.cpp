#include "train/loop/steering.h"

#include <cmath>

#include "core/numbers.h"

namespace plyline::train {

void Steering::attend(Recorder* recorder) {
    if (recorder != nullptr && std::exchange(owes_save_, false)) {
        recorder->finish();
    }
    while (const std::optional<PendingRequest> errand = run_.control.next_errand()) {
        ControlReply reply;
        try {
            reply.remark = carry_out(errand->request, recorder);
        } catch (const NotFinite&) {
            throw;
        } catch (const Error& error) {
            run_.log.warn("on request: {}", error.what());
            reply = {.is_refusal = true, .remark = error.what()};
        }
        reply.status = run_.control.status();
        send_reply(errand->client, reply);
    }
}

std::string Steering::carry_out(const ControlRequest& request, Recorder* recorder) {
    if (request.order == Order::set_rate) {
        return set_rate(request.rate, recorder);
    }
    if (request.order != Order::save) {
        return set_paused(request.order == Order::pause, recorder);
    }
    if (recorder) {
        recorder->finish();
    } else if (run_.state.done.steps == 0) {
        throw Error("there is nothing to save, since no batch has come yet");
    }
    return fmt::format("saved at step {}", format_count(run_.state.done.steps));
}

std::string Steering::set_paused(bool is_paused, Recorder* recorder) {
    if (std::exchange(is_paused_, is_paused) == is_paused) {
        return is_paused ? "it is paused already" : "it is not paused";
    }
    if (recorder) {
        recorder->skip_pause();
    }
    const RunPhase at_work = recorder ? RunPhase::training : RunPhase::starting;
    run_.control.update([&](RunStatus& status) { status.phase = is_paused ? RunPhase::paused : at_work; });
    std::string remark =
        fmt::format("{} at step {}", is_paused ? "paused" : "going on", format_count(run_.state.done.steps));
    run_.log.info("{}", remark);
    return remark;
}

// The checkpoint makes the step of the change a fact of the run, which no kill can move.
std::string Steering::set_rate(std::optional<double> rate, Recorder* recorder) {
    Schedule after_warmup = run_.settings.schedule;
    after_warmup.warmup_steps = 0;
    const double scheduled = run_.rate_of(after_warmup);
    const double factor = rate ? *rate / scheduled : 1;
    if (!std::isfinite(factor)) {
        throw Error("the schedule's rate is {:.6g} here, which no factor turns into {:.6g}", scheduled,
                    *rate);
    }
    run_.state.rate_factor = factor;
    run_.control.update([&](RunStatus& status) {
        status.rate_factor = factor;
        status.learning_rate = run_.next_rate();
    });
    const std::string remark =
        fmt::format("after step {} the learning rate is {:.6g}, {:.6g} times the schedule's",
                    format_count(run_.state.done.steps), run_.next_rate(), factor);
    run_.log.info("{}", remark);
    if (!recorder) {
        owes_save_ = true;
        return remark + "; that is saved with the first step, since no batch has come yet";
    }
    try {
        recorder->save_now();
    } catch (const NotFinite&) {
        throw;
    } catch (const Error& error) {
        throw Error("{}, but that is not saved: {}", remark, error.what());
    }
    return remark + "; saved";
}

}  // namespace plyline::train
