// Compiles the kernels once for each instruction set, and chooses among them at run time.
#include "nnue/tuned/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "core/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnue/tuned/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

// These have no include guards, since each target needs its own copy. Each may use those above it.
// clang-format off
#include "kernels/real-inl.h"
#include "train/optim/vector_rule-inl.h"
#include "nnue/tuned/vectors-inl.h"
#include "nnue/tuned/halves-inl.h"
#include "nnue/tuned/prefetcher-inl.h"
#include "nnue/tuned/multiply-inl.h"
#include "nnue/tuned/update-inl.h"
#include "nnue/tuned/integer_sums-inl.h"
#include "nnue/tuned/paired_products-inl.h"
#include "nnue/tuned/head-inl.h"
#include "nnue/tuned/relations-inl.h"
#include "nnue/tuned/tile_activation-inl.h"
#include "nnue/tuned/tile_forward-inl.h"
#include "nnue/tuned/tile_backward-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {
namespace {

Kernels target_kernels() {
    return {.target = hwy::TargetName(HWY_TARGET),
            .pair_inputs = pair_inputs,
            .pair_outputs = pair_outputs,
            .forward_tile = forward_tile,
            .backward_tile = backward_tile,
            .finish_split_rows = finish_split_rows,
            .stage_relations = stage_relations,
            .backward_relations = backward_relations,
            .run_head = run_head,
            .add_copies = add_copies,
            .update_rows = update_rows,
            .catch_up = catch_up_rows};
}

}  // namespace
}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::nnue::tuned {

HWY_EXPORT(target_kernels);

Kernels best_kernels() {
    return HWY_DYNAMIC_DISPATCH(target_kernels)();
}

}  // namespace plyline::nnue::tuned
#endif
