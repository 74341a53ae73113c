#include "stream/validation_source.h"

#include <memory>

namespace plyline::stream {

ValidationSource source_of(ValidationSet set) {
    return {[held = std::make_shared<const ValidationSet>(std::move(set))](const BatchVisitor& visit) {
        for (const ValidationSet::Part& part : held->batches) {
            if (!visit({.samples = part.samples, .payload = part.payload})) {
                return;
            }
        }
    }};
}

}  // namespace plyline::stream
