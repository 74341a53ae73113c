// Inference by leela-infer, which links libtorch so that the tools need not.
#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>

#include "leela/engine/helper_channel.h"

namespace plyline::leela {

// Starts the program of that name beside this one, and no other. It ends when its socket closes, however we
// end.
class HelperInference final : public Inference {
public:
    HelperInference(const FloatNet& net, const search::NetOptions& options);
    HelperInference(const HelperInference&) = delete;
    HelperInference& operator=(const HelperInference&) = delete;
    ~HelperInference() override;

    void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) override;
    size_t best_batch_size() const override;

    bool is_on_cpu() const { return device_ == "cpu"; }

private:
    void start();
    void send_net(const FloatNet& net, const search::NetOptions& options);
    std::string receive_status() const;
    // Returns how it ended.
    std::string stop();

    std::mutex turn_;
    std::optional<HelperChannel> channel_;
    pid_t process_ = -1;
    std::string device_;
};

}  // namespace plyline::leela
