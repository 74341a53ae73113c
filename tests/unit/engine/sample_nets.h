// Seeded nets for tests, and the ways to and from their files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

// Sized so that some activations are 0, some 1 and most between, and nothing overflows.
IntegerNet seeded_net(const std::string& name);

// Every weight anywhere in its type's range, so that sums overflow everywhere.
IntegerNet overflowing_net(const std::string& name);

// Float tensors that a test can edit by name. They start at zero.
class EditableWeights {
public:
    explicit EditableWeights(const std::string& net);

    std::vector<float>& operator[](const std::string& name) { return values_.at(name); }

    // Valid while this is.
    train::Weights view() const;

private:
    std::string net_;
    std::map<std::string, std::vector<float>> values_;
};

// Without a shape file.
void save_net(const IntegerNet& net, const std::string& path);
IntegerNet load_net(const std::string& path, const std::optional<std::string>& net = std::nullopt);

bool have_equal_integers(const IntegerNet& one, const IntegerNet& other);

}  // namespace plyline::nnue
