// Any of the NNUE kernels with its arguments, and what runs one.
#pragma once

#include <functional>
#include <variant>

#include "nnue/gpu/first_layer_kernels.h"
#include "nnue/gpu/head_kernels.h"
#include "nnue/gpu/optimiser_kernels.h"
#include "nnue/gpu/row_kernels.h"

namespace plyline::nnue::on_gpu {

using Kernel =
    std::variant<SumRows<int16_t>, SumRows<float>, FirstLayerForward<int16_t>, FirstLayerForward<float>, Head,
                 HeadGradient, SumDeltas<int16_t>, SumDeltas<float>, FirstLayerGradient<int16_t>,
                 FirstLayerGradient<float>, CountUses, ClaimPlaces, PlaceUses, RowGradients, CompleteGradient,
                 FoldGradient, SumSquares, AcceptNorm, Publish<uint8_t>, Publish<int16_t>, Publish<float>,
                 Update<uint8_t>, Update<int16_t>, Update<float>>;

// Queues a kernel on the device's compute stream.
using Launcher = std::function<void(const Kernel&)>;

// Only in a build with CUDA.
void launch_on_cuda(const Kernel& kernel);

}  // namespace plyline::nnue::on_gpu
