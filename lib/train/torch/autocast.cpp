#include "train/torch/autocast.h"

// As ATen/autocast_mode.h has them. That header brings in every operator, which triples the compile time.
namespace at::autocast {
bool is_autocast_enabled(at::DeviceType device_type);
void set_autocast_enabled(at::DeviceType device_type, bool enabled);
void set_autocast_dtype(at::DeviceType device_type, at::ScalarType dtype);
at::ScalarType get_autocast_dtype(at::DeviceType device_type);
void clear_cache();
}  // namespace at::autocast

namespace plyline::train {

Autocast::Autocast(c10::Device device, Precision precision)
    : type_(device.type()), was_on_(at::autocast::is_autocast_enabled(type_)) {
    const bool is_on = precision != Precision::float32;
    if (is_on) {
        at::autocast::set_autocast_dtype(type_, precision == Precision::float16 ? at::kHalf : at::kBFloat16);
    }
    at::autocast::set_autocast_enabled(type_, is_on);
}

Autocast::~Autocast() {
    at::autocast::set_autocast_enabled(type_, was_on_);
    // Or else the next pass would use these casts of the weights.
    at::autocast::clear_cache();
}

Precision Autocast::precision(c10::Device device) {
    if (!at::autocast::is_autocast_enabled(device.type())) {
        return Precision::float32;
    }
    return at::autocast::get_autocast_dtype(device.type()) == at::kHalf ? Precision::float16
                                                                        : Precision::bfloat16;
}

at::Tensor Autocast::cast(const at::Tensor& factor) {
    const c10::DeviceType type = factor.device().type();
    return at::autocast::is_autocast_enabled(type) ? factor.to(at::autocast::get_autocast_dtype(type))
                                                   : factor;
}

}  // namespace plyline::train
