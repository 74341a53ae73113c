// All that a validation source gives, for a test to look at.
#pragma once

#include "stream/validation_source.h"

namespace plyline {

inline stream::ValidationSet held_batches(const stream::ValidationSource& source) {
    stream::ValidationSet set;
    source.read([&](const stream::Batch& batch) {
        set.add(batch);
        return true;
    });
    return set;
}

}  // namespace plyline
