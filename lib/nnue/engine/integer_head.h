// An NNUE's head as its engine computes it: in integers as far as its file has integers, and in float32 after
// that.
#pragma once

#include <cmath>

#include "nnue/engine/inference_kernels.h"
#include "nnue/engine/peaks.h"

namespace plyline::nnue {

class IntegerHead {
public:
    // The net must outlive this. Without kernels it takes plain loops, and notes every sum in peaks().
    explicit IntegerHead(const IntegerNet& net, const InferenceKernels* kernels = nullptr);

    // Whether the kernels can do the first layer.
    bool takes_bytes() const { return steps_.front().packed.has_value(); }

    // The net's value: from the transformer's activations, or from the sum of products of a first layer with
    // one output. `psqt` is half the difference of the perspectives' sums.
    int32_t evaluate(std::span<const int32_t> activations, size_t stack, int32_t psqt);
    int32_t evaluate(const uint8_t* activations, size_t stack, int32_t psqt);
    int32_t finish(int32_t sum, size_t stack, int32_t psqt);

    // Over all calls so far.
    const Peaks& peaks() const { return peaks_; }

private:
    // How a value is held.
    struct Held {
        bool is_float = false;
        double one = 1;          // The integer that stands for 1.
        double most = INFINITY;  // Unless it can be negative.

        bool fits_bytes() const { return most <= INT8_MAX; }
    };

    // One layer of every stack, padded and ordered for InferenceKernels::dense.
    struct PackedLayer {
        size_t inputs = 0;
        size_t outputs = 0;
        PageBuffer<int8_t> weights;
        std::vector<int32_t> biases;  // Zeros, unless they are on the scale of the sums.
        bool has_biases = false;
    };

    struct Step : HeadProgram::Step {
        Held held_first;
        Held held_second;
        Held held_result;
        Ratio ratio;  // To the scale that the step needs; in a sum or a product, for the second operand.
        Ratio first_ratio;  // For the first of a sum, or for a layer's biases.
        int32_t ceiling = 0;
        bool is_exact = false;
        std::optional<PackedLayer> packed;
        // Of a later layer that does not take bytes, [stacks][inputs][outputs]: one of these, in the type of
        // its sums.
        std::vector<float> float_columns;
        std::vector<int32_t> integer_columns;
    };

    void plan_affine(Step& step) const;
    void plan_activation(Step& step) const;
    static void plan_exactly(Step& step);
    void add_step(Step step, std::vector<Held>& line);
    Held gather(uint32_t& place, uint32_t width, std::vector<Held>& line);
    void transpose(Step& step) const;
    PackedLayer pack(const Step& step) const;

    void multiply_bytes(const Step& step, const uint8_t* inputs, size_t stack);
    const float* floats_of(const Held& held, size_t place, const int32_t* integers, size_t count);
    void multiply_plainly(const Step& step, const int32_t* inputs, size_t stack);
    void add_biases(const Step& step, size_t stack);
    void activate_integers(const Step& step);
    void multiply_columns(const Step& step, size_t stack);
    void element_wise(const Step& step);
    void element_wise_exactly(const Step& step);
    int32_t run(size_t stack, int32_t psqt);
    int32_t output_value(int32_t psqt);

    const IntegerNet& net_;
    const Quantisation& quantisation_;
    const InferenceKernels* kernels_;
    std::vector<Step> steps_;
    size_t output_ = 0;
    Held held_output_;
    Ratio output_ratio_;
    Ratio by_divisor_;
    // The program's line, in each type.
    std::vector<int32_t> integers_;
    std::vector<float> floats_;
    std::vector<uint8_t> bytes_;
    Peaks peaks_;
};

}  // namespace plyline::nnue
