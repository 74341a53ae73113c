// With this library in LD_PRELOAD, the tools take their AVX2 kernels on a CPU that has AVX-512.
#include <hwy/targets.h>

namespace {

[[gnu::constructor]] void disable_wider_targets() {
    hwy::DisableTargets(HWY_AVX2 - 1);  // A better target has a lower bit.
}

}  // namespace
