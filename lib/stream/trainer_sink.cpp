// A stream to a trainer that listens in its run's folder.
#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "stream/batch_sink.h"
#include "stream/lane.h"
#include "stream/opening.h"
#include "stream/waiting.h"

namespace plyline::stream {
namespace {

// A trainer that is busy or paused answers late, so this waits for as long as it lives.
Message await_trainer(const Channel& channel, const std::string& name) {
    while (true) {
        throw_if_stopped();
        if (std::optional<Message> message = hear_consumer(channel, name)) {
            return std::move(*message);
        }
        wait_for_input(channel.descriptor(), Deadline(std::chrono::hours(1)));
    }
}

Channel find_trainer(const std::string& run_folder, Log& log, std::chrono::milliseconds patience) {
    const Deadline deadline(patience);
    const std::string time = format_duration(std::chrono::duration<double>(patience).count());
    for (bool is_first_try = true;; is_first_try = false) {
        const RunAddress place(run_folder);
        if (std::optional<Channel> channel = place ? connect_channel(place.address()) : std::nullopt) {
            return std::move(*channel);
        }
        // No folder or socket yet, the socket of a killed trainer, or a full queue.
        if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN) {
            throw_system_error(place.path(), "cannot connect");
        }
        if (deadline.has_passed()) {
            throw Error("{}: no trainer listened within {}; start train-step there with --listen", run_folder,
                        time);
        }
        if (is_first_try) {
            log.info("waiting up to {} for a trainer to listen in {}", time, run_folder);
        }
        pause_for(kProbeInterval);
        throw_if_stopped();
    }
}

class TrainerSink final : public BatchSink {
public:
    TrainerSink(Channel channel, std::string name) : channel_(std::move(channel)), name_(std::move(name)) {}

    void begin(const StreamHeader& header, const Cursor& start) override {
        const size_t slot_bytes = labelled_bytes(header, name_);
        const std::string opening = encode_opening({header, start});
        // If the trainer has gone, what it said last tells how.
        if (!channel_.send(MessageKind::opening, std::as_bytes(std::span(opening))) && errno != EPIPE &&
            errno != ECONNRESET) {
            throw_system_error(name_, "cannot send the stream's header");
        }
        lane_.emplace(channel_, await_trainer(channel_, name_), slot_bytes, name_);
    }

    Cursor wanted_position(const Cursor& position) override {
        return std::exchange(has_begun_, true) ? position : lane_->granted_cursor();
    }

    std::span<std::byte> reserve() override { return lane_->reserve(); }
    void publish(const Cursor& end) override { lane_->publish(end); }
    void drain() override { lane_->drain(); }
    void finish() override { lane_->finish(); }

private:
    Channel channel_;
    std::string name_;
    std::optional<LaneWriter> lane_;
    bool has_begun_ = false;
};

}  // namespace

TrainerLink connect_to_trainer(const std::string& run_folder, Log& log, std::chrono::milliseconds patience) {
    const std::string name = fmt::format("the trainer of {}", run_folder);
    Channel channel = find_trainer(run_folder, log, patience);
    Message welcome = await_trainer(channel, name);
    if (welcome.kind != MessageKind::welcome || welcome.body.size() < sizeof(uint64_t)) {
        throw Error("{}: sent something other than its net and batch size", name);
    }
    const std::string_view text = as_text(welcome.body).substr(sizeof(uint64_t));
    TrainerLink link;
    link.net = text.substr(0, text.find('\0'));
    if (link.net.size() < text.size() && !welcome.descriptors.empty()) {
        link.greeting = text.substr(link.net.size() + 1);
        link.attachment = std::move(welcome.descriptors.front());
    }
    link.batch_size = load_little<uint64_t>(welcome.body.data());
    link.sink = std::make_unique<TrainerSink>(std::move(channel), name);
    return link;
}

}  // namespace plyline::stream
