// The parts of a net's description, each read into a Shape. They throw UsageError, which names the line.
#pragma once

#include "nnue/description/shape.h"
#include "train/shape_options.h"

namespace plyline::nnue {

inline constexpr size_t kWidestTransformer = 8192;
inline constexpr size_t kWidestLayer = 256;
inline constexpr size_t kMostStacks = 32;

// What the later parts need to know of the formulas.
struct Formulas {
    std::vector<std::string> layer_names;      // "l1"
    std::vector<std::string> operation_lines;  // For each operation, the key of the formula that has it.
    int shift = 0;                             // Of the transformer's activations,
    double factor = 1;                         // and what the trainer multiplies them by.
};

// In this order.
void read_inputs_and_buckets(train::ShapeOptions& lines, Shape& shape);
Formulas read_formulas(train::ShapeOptions& lines, Shape& shape);
// Returns the tensors as a file of its own order would hold them.
std::vector<StoredTensor> read_quantisation(train::ShapeOptions& lines, const Formulas& formulas,
                                            Shape& shape);
void read_file_line(train::ShapeOptions& lines, const std::vector<StoredTensor>& tensors, Shape& shape);

// As bullet does: bucket (pieces - 2) / (32 over their number, rounded up).
void divide_stacks_evenly(Topology& topology);

TrainingDefaults training_defaults(const Shape& shape, Recipe recipe);

}  // namespace plyline::nnue
