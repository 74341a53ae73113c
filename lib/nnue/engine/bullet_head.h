// The dense layers of a chess768 net: in integers as far as the file has integers, and in float32 after that.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnue/engine/integer_net.h"
#include "nnue/engine/peaks.h"

namespace plyline::nnue {

class BulletHead {
public:
    // The net must outlive this.
    explicit BulletHead(const IntegerNet& net);

    // The net's value, from the transformer's activations.
    int32_t evaluate(std::span<const int32_t> activations, size_t stack);

    // The same, from the first layer's sums of integer products, without its biases.
    int32_t finish(std::span<const int32_t> sums, size_t stack);

    // The same, and faster, for a net of one layer.
    int32_t finish_single_layer(int32_t sum, size_t stack);

    // Over all calls so far.
    const Peaks& peaks() const { return peaks_; }

private:
    // An integer that stands for 1 among a layer's inputs is numerator / denominator.
    struct Unit {
        int64_t numerator = 1;
        int64_t denominator = 1;

        double real() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
    };

    // Each stage turns the values into the next ones. They are floats_ once is_float_ is set.
    void multiply(size_t index, size_t stack);
    void add_biases(size_t index, size_t stack);
    void activate_integers(size_t index);
    void activate_floats(Activation activation);
    void turn_to_floats(double one);
    int32_t run_from_first_sums(size_t stack);
    int32_t with_bias(int32_t sum, size_t index, size_t row);
    int32_t scale_to_value(int32_t sum);

    const IntegerNet& net_;
    Unit first_unit_;
    Unit unit_;
    bool is_float_ = false;
    std::vector<int32_t> integers_;
    std::vector<int32_t> spare_integers_;
    std::vector<float> floats_;
    std::vector<float> spare_floats_;
    Peaks peaks_;
};

}  // namespace plyline::nnue
