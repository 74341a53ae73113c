// Seeded nets for tests, and the ways to and from their files.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

// Small nets that have between them every kind of input, activation, number and order in a chess768 file.
inline constexpr std::array kVariedBulletNets = {
    "chess768:hidden=40,king-buckets=0/1/2/3/4/4/5/5/6/6/6/6/7/7/7/7/8/8/8/8/8/8/8/8/9/9/9/9/9/9/9/"
    "9,output-buckets=8",
    "chess768:hidden=33,activation=crelu,l1w=i8/input-major,output-buckets=2,qa=127,rounding=truncate",
    "chess768:hidden=70,activation=pairwise,l0w=output-major,order=l1b/l0b/l1w/l0w,padding=1",
    "chess768:hidden=150,activation=pairwise,layers=16/32,output-buckets=8",
    "chess768:hidden=72,layers=8/8,layer-activation=dual/crelu,shift=8",
    "chess768:hidden=72,activation=crelu,layers=9,l1w=f32,l2w=i16",
    "chess768:hidden=64,layers=8/8/8,layer-activation=screlu/dual/"
    "crelu,l1w=i16,l1b=i32,l2w=i16,l2b=i32,l3w=i16,l3b=i32,l4w=i16,l4b=i32",
    "chess768:hidden=8,threats=1,pawn-pairs=1,l0t=i8"};

// Sized so that some activations are 0, some 1 and most between, and nothing overflows.
IntegerNet seeded_net(const Shape& shape);
inline IntegerNet seeded_net(const std::string& name) {
    return seeded_net(parse_shape(name));
}

// Likewise, at whatever scales the net has.
IntegerNet lifelike_net(const std::string& name);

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
