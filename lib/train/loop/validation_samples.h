// The different samples of a validation source: held in memory if they are few, and else read each time.
#pragma once

#include <string>
#include <vector>

#include "stream/validation_source.h"

namespace plyline::train {

struct ValidationLimits {
    uint64_t held_bytes = uint64_t{1} << 30;  // The default size fits, also with threats.
    size_t compared_samples = stream::kMostDistinctSamples;
};

class ValidationSamples {
public:
    // Reads the source's first `most` samples, and leaves out repeats. `name` is for messages. A run stores
    // the identity, which covers the samples and `measure`.
    ValidationSamples(stream::ValidationSource source, size_t most, stream::Encoding encoding,
                      std::string name, std::string_view measure, const ValidationLimits& limits = {});

    const std::string& name() const { return name_; }
    const std::string& identity() const { return identity_; }
    size_t size() const { return size_; }
    bool is_held() const { return is_kept_.empty(); }

    // Throws what the source throws, and Error if it has changed.
    void read(const stream::BatchVisitor& visit) const;

    // How many different samples of a batch are among the first of its own.
    size_t count_shared(const stream::Batch& batch) const;

private:
    void choose(size_t most, const ValidationLimits& limits, const stream::BatchVisitor& visit);
    bool visit_kept(const stream::Batch& batch, size_t first, const stream::BatchVisitor& visit) const;

    stream::ValidationSource source_;
    stream::Encoding encoding_;
    std::string name_;
    std::string identity_;
    size_t size_ = 0;
    // For samples that are not held: which of the source's count, and the checksum of those.
    std::vector<bool> is_kept_;
    uint64_t checksum_ = 0;
};

}  // namespace plyline::train
