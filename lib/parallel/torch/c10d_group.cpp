#include "parallel/torch/c10d_group.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <c10/core/DeviceGuard.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#ifdef USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "core/error.h"
#include "parallel/socket_address.h"
#include "parallel/torch/meeting.h"

namespace plyline::parallel {
namespace {

using Backend = c10::intrusive_ptr<c10d::Backend>;

// The watch finds dead ranks, so a collective on the host may take as long as rank 0 is busy.
constexpr std::chrono::hours kEndless(7 * 24);

// libtorch 2.10's Gloo reports its connections on standard output, where --json prints.
class MutedOutput {
public:
    MutedOutput() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
        dup2(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDOUT_FILENO);
    }
    MutedOutput(const MutedOutput&) = delete;
    MutedOutput& operator=(const MutedOutput&) = delete;
    ~MutedOutput() {
        std::cout.flush();
        std::fflush(stdout);
        dup2(saved_.get(), STDOUT_FILENO);
    }

private:
    Descriptor saved_;
};

// c10d warns, with a stack trace, of what we report in a line.
void hide_c10d_warnings() {
    if (!environment_text("TORCH_CPP_LOG_LEVEL")) {
        setenv("TORCH_CPP_LOG_LEVEL", "FATAL", 0);
        c10::initLogging();
    }
}

at::Tensor over_bytes(std::span<const std::byte> bytes) {
    return at::from_blob(const_cast<std::byte*>(bytes.data()), {std::ssize(bytes)}, at::kByte);
}

class C10dGroup final : public Group {
public:
    C10dGroup(const GroupSettings& settings, Meeting meeting, LastResort last_resort)
        : launch_(settings.launch),
          watch_(std::move(meeting.lifelines), settings, std::move(last_resort)),
          meeting_(std::move(meeting)) {
        guarded([&] { open_gloo(join_time(settings)); });
    }
    C10dGroup(const C10dGroup&) = delete;
    C10dGroup& operator=(const C10dGroup&) = delete;

    ~C10dGroup() override {
        // Or else NCCL's destructor would wait for ranks that are gone.
        if (nccl_) {
            nccl_->abort();
        }
    }

    size_t rank() const override { return launch_.rank; }
    size_t ranks() const override { return launch_.ranks; }

    void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) override {
        std::vector<at::Tensor> input = {over_bytes(own)};
        std::vector<std::vector<at::Tensor>> outputs(1);
        for (size_t first = 0; first < all.size(); first += own.size()) {
            outputs.front().push_back(over_bytes(all.subspan(first, own.size())));
        }
        guarded([&] { gloo_->allgather(outputs, input, {.timeout = kEndless})->wait(); });
    }

    void broadcast_bytes(std::span<std::byte> of_rank_zero) override {
        std::vector<at::Tensor> tensors = {over_bytes(of_rank_zero)};
        guarded([&] { gloo_->broadcast(tensors, {.timeout = kEndless})->wait(); });
    }

    void use_device(const std::string& device) override {
        device_ = at::Device(device);
        if (!device_.is_cpu()) {
            open_nccl();
        }
    }

    void start_sum(const StridedFloats& values, bool may_round) override {
        const c10::DeviceGuard guard(device_);
        Sum sum = {.target = over_floats(values)};
        guarded([&] {
            sum.sent = {may_round ? sum.target.to(at::kBFloat16) : sum.target.contiguous()};
            sum.work = device_backend().allreduce(sum.sent, {.timeout = kEndless});
        });
        sums_.push_back(sum);
        // The caller's own memory must not be in use when a failure is thrown.
        if (sum.sent.front().is_same(sum.target)) {
            finish_sums();
        }
    }

    void finish_sums() override {
        const c10::DeviceGuard guard(device_);
        for (const Sum& sum : std::exchange(sums_, {})) {
            guarded([&] {
                // NCCL's wait() only makes the current stream wait.
                sum.work->wait();
                sum.target.copy_(sum.sent.front());
            });
        }
    }

    void broadcast(std::span<const std::span<float>> of_rank_zero) override {
        const c10::DeviceGuard guard(device_);
        for (const std::span<float> array : of_rank_zero) {
            std::vector<at::Tensor> tensors = {over_floats({array.data(), array.size()})};
            guarded([&] { device_backend().broadcast(tensors, {.timeout = kEndless})->wait(); });
        }
    }

    void part() override {
        if (nccl_) {
            guarded([&] { std::exchange(nccl_, {})->shutdown(); });
        }
        watch_.part();
    }

    void abandon(const std::string& cause) override { watch_.abandon(cause); }

private:
    struct Sum {
        at::Tensor target;
        std::vector<at::Tensor> sent;
        c10::intrusive_ptr<c10d::Work> work;
    };

    template <typename Call>
    void guarded(const Call& call) {
        try {
            call();
        } catch (const c10::Error& error) {
            watch_.explain(error.what_without_backtrace());
        } catch (const std::runtime_error& error) {
            watch_.explain(error.what());
        }
    }

    c10d::Backend& device_backend() const { return nccl_ ? *nccl_ : *gloo_; }

    at::Tensor over_floats(const StridedFloats& values) const {
        return at::from_blob(
            values.first, {static_cast<int64_t>(values.runs), static_cast<int64_t>(values.run_size)},
            {static_cast<int64_t>(values.stride), 1}, at::TensorOptions(at::kFloat).device(device_));
    }

    void open_gloo(std::chrono::milliseconds patience) {
        const MutedOutput muted;
        const auto options = c10d::ProcessGroupGloo::Options::create(patience);
        options->devices = {c10d::ProcessGroupGloo::createDeviceForHostname(meeting_.own_host)};
        options->threads = 1;
        gloo_ = open_backend<c10d::ProcessGroupGloo>("gloo", options);
    }

    template <typename Kind, typename KindOptions>
    Backend open_backend(const std::string& prefix, const KindOptions& options) {
        const c10::intrusive_ptr<c10d::Store> store =
            c10::make_intrusive<c10d::PrefixStore>(prefix, meeting_.store);
        return c10::make_intrusive<Kind>(store, static_cast<int>(rank()), static_cast<int>(ranks()), options);
    }

#ifdef USE_C10D_NCCL
    void open_nccl() {
        // Left to itself, NCCL's bootstrap prefers any interface to the loopback.
        if (const std::optional<std::string> interface = interface_of(meeting_.own_host)) {
            setenv("NCCL_SOCKET_IFNAME", ("=" + *interface).c_str(), 0);
        }
        // The watch does the work of this thread, which would complain of rank 0's store at the end.
        setenv("TORCH_NCCL_DUMP_ON_TIMEOUT", "0", 0);
        const c10::DeviceGuard guard(device_);
        watch_.set_deadline(
            "NCCL has not connected the GPUs, as behind a firewall or on a wrong NCCL_SOCKET_IFNAME; "
            "NCCL_DEBUG=INFO shows more");
        try {
            nccl_ = open_backend<c10d::ProcessGroupNCCL>("nccl", c10d::ProcessGroupNCCL::Options::create());
            nccl_->eagerConnectSingleDevice(device_);
        } catch (const c10::Error& error) {
            // Only NCCL can tell: under Slurm, every rank may know a GPU of its own as number 0.
            if (std::string_view(error.what()).find("Duplicate GPU") != std::string_view::npos) {
                throw UsageError("two ranks are on one GPU; start a rank for each GPU, or use --device cpu");
            }
            watch_.explain(error.what_without_backtrace());
        } catch (const std::runtime_error& error) {
            watch_.explain(error.what());
        }
        watch_.lift_deadline();
    }
#else
    void open_nccl() const {
        throw UsageError("ranks on {} need NCCL, which this build lacks; use --device cpu", device_.str());
    }
#endif

    Launch launch_;
    at::Device device_ = at::kCPU;
    Watch watch_;  // Before the rest, so that it also ends a destructor that hangs.
    Meeting meeting_;
    Backend gloo_;
    Backend nccl_;
    std::vector<Sum> sums_;  // Under way.
};

}  // namespace

std::unique_ptr<Group> join_group(const GroupSettings& settings, LastResort last_resort) {
    hide_c10d_warnings();
    Meeting meeting = meet(settings, last_resort);
    return std::make_unique<C10dGroup>(settings, std::move(meeting), std::move(last_resort));
}

}  // namespace plyline::parallel
