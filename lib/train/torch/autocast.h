// libtorch's mixed precision.
#pragma once

#include <ATen/core/Tensor.h>

#include "train/precision.h"

namespace plyline::train {

// While one lives, this thread's products and convolutions on the device have that precision.
// One that lives inside another has the same precision, or float32.
class Autocast {
public:
    Autocast(c10::Device device, Precision precision);
    Autocast(const Autocast&) = delete;
    Autocast& operator=(const Autocast&) = delete;
    ~Autocast();

    static Precision precision(c10::Device device);
    // As a product would, which several can then share.
    static at::Tensor cast(const at::Tensor& factor);

private:
    c10::DeviceType type_;
    bool was_on_;
};

}  // namespace plyline::train
