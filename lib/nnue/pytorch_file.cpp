#include "nnue/pytorch_file.h"

#include <algorithm>
#include <memory>

#include <fmt/ranges.h>

#include "core/error.h"
#include "nnue/parameters.h"
#include "nnue/pytorch_layout.h"
#include "train/formats/state_dict.h"

namespace plyline::nnue {
namespace {

// How well a file fits one layout.
struct LayoutFit {
    std::vector<PytorchTensor> layout;  // Under the file's own names.
    size_t matches = 0;
    std::string problem;  // The first, if there is any.
};

// What stands before this name in the file, such as "state_dict.model.".
std::optional<std::string> module_prefix(const train::StateDict& file, const std::string& name) {
    for (const train::TensorInfo& tensor : file.tensors()) {
        if (tensor.name == name || tensor.name.ends_with("." + name)) {
            return tensor.name.substr(0, tensor.name.size() - name.size());
        }
    }
    return std::nullopt;
}

// A module may also keep counters and caches, which are no part of the net.
bool is_named_as_weights(const std::string& name) {
    return name.ends_with("weight") || name.ends_with("bias") || name.ends_with("factor");
}

LayoutFit fit_layout(const train::StateDict& file, std::vector<PytorchTensor> layout) {
    const std::string prefix = module_prefix(file, layout.front().info.name).value_or("");
    std::vector<std::string> problems;
    size_t matches = 0;
    for (PytorchTensor& tensor : layout) {
        train::TensorInfo& wanted = tensor.info;
        wanted.name = prefix + wanted.name;
        const auto found = std::ranges::find(file.tensors(), wanted.name, &train::TensorInfo::name);
        if (found == file.tensors().end()) {
            problems.push_back(fmt::format("it has no tensor {:?}", wanted.name));
        } else if (found->shape != wanted.shape) {
            problems.push_back(fmt::format("its tensor {:?} is {}, not {}", wanted.name,
                                           fmt::join(found->shape, " x "), fmt::join(wanted.shape, " x ")));
            matches += 1;
        } else {
            matches += 2;
        }
    }
    for (const train::TensorInfo& tensor : file.tensors()) {
        if (tensor.name.starts_with(prefix) && is_named_as_weights(tensor.name) &&
            std::ranges::find(layout, tensor, &PytorchTensor::info) == layout.end()) {
            problems.push_back(fmt::format("the net has no place for its tensor {:?}", tensor.name));
        }
    }
    return {std::move(layout), matches, problems.empty() ? "" : problems.front()};
}

Shape with_factors(Shape shape, bool has_factors) {
    shape.is_factorised = has_factors && shape.features->factor_rows > 0;
    return shape;
}

// In any naming, with factors or without.
LayoutFit best_fit(const train::StateDict& file, const Shape& shape) {
    std::optional<LayoutFit> best;
    for (const PytorchNaming naming : pytorch_namings(shape)) {
        for (const bool has_factors : {true, false}) {
            LayoutFit fit = fit_layout(file, pytorch_layout(with_factors(shape, has_factors), naming));
            if (fit.problem.empty()) {
                return fit;
            }
            if (!best || fit.matches > best->matches) {
                best = std::move(fit);
            }
        }
    }
    return std::move(*best);
}

Shape recognise_pytorch_shape(const train::StateDict& file) {
    for (const std::string& name : stockfish_shape_names()) {
        if (Shape shape = parse_shape(name); best_fit(file, shape).problem.empty()) {
            return shape;
        }
    }
    throw Error("{}: its tensors are not those of any Stockfish version's net; name its shape with --net",
                file.name());
}

class PytorchWeights {
public:
    PytorchWeights(const std::string& path, const std::optional<std::string>& net)
        : file_(path), shape_(net ? parse_shape(*net) : recognise_pytorch_shape(file_)) {
        LayoutFit fit = best_fit(file_, shape_);
        if (!fit.problem.empty()) {
            throw Error("{}: does not hold the net {}: {}", file_.name(), shape_.name, fit.problem);
        }
        layout_ = std::move(fit.layout);
    }

    const Shape& shape() const { return shape_; }

    void read(const train::TensorInfo& tensor, std::span<float> values) const {
        const Parameters parameters(shape_);
        const Parameter& parameter = parameters[parameters.index_of(tensor)];
        gather(tensor, values);
        if (!shape_.is_factorised && !is_dense(parameter.role)) {
            add_factors(parameter, values);
        }
    }

private:
    // Factors that the file lacks are 0.
    void gather(const train::TensorInfo& parameter, std::span<float> values) const {
        std::ranges::fill(values, 0.0F);
        for (const PytorchTensor& tensor : layout_) {
            const auto part = std::ranges::find(tensor.parts, parameter, &ParameterRows::parameter);
            if (part == tensor.parts.end()) {
                continue;
            }
            std::vector<float> stored(tensor.info.size());
            file_.read(tensor.info, stored);
            float* next = &values[part->first_value];
            for (const size_t start : part->starts) {
                next = std::copy_n(&stored[start], part->row_size, next);
            }
        }
    }

    void add_factors(const Parameter& own, std::span<float> values) const {
        const Parameters parameters(with_factors(shape_, true));
        const std::optional<size_t> addend = parameters.addend_of(own);
        if (!addend) {
            return;
        }
        std::vector<float> factors(parameters[*addend].tensor.size());
        gather(parameters[*addend].tensor, factors);
        const size_t width = own.tensor.shape.back();
        for (size_t row = 0; row < shape_.features->rows(); ++row) {
            for_each_added_line(shape_, own.role, row, [&](size_t factor) {
                float* sums = &values[row * width];
                std::transform(sums, sums + width, &factors[factor * width], sums, std::plus());
            });
        }
    }

    train::StateDict file_;
    Shape shape_;
    std::vector<PytorchTensor> layout_;
};

void scatter_parameters(const train::Weights& weights, const PytorchTensor& tensor, std::span<float> stored) {
    std::ranges::fill(stored, 0.0F);
    for (const ParameterRows& part : tensor.parts) {
        std::vector<float> values(part.parameter.size());
        weights.read(part.parameter, values);
        for (size_t row = 0; row < part.starts.size(); ++row) {
            std::copy_n(&values[part.first_value + row * part.row_size], part.row_size,
                        &stored[part.starts[row]]);
        }
    }
}

}  // namespace

bool holds_nnue_tensors(const std::string& path) {
    const train::StateDict file(path);
    return module_prefix(file, "input.bias") || module_prefix(file, "transformer.bias");
}

train::Weights read_pytorch_file(const std::string& path, const std::optional<std::string>& net) {
    const auto source = std::make_shared<const PytorchWeights>(path, net);
    train::Weights weights = {.net = source->shape().name, .tensors = Parameters(source->shape()).tensors()};
    weights.read = [source](const train::TensorInfo& tensor, std::span<float> values) {
        source->read(tensor, values);
    };
    return weights;
}

void write_pytorch_file(const train::Weights& weights, const std::string& path) {
    const Shape shape = parse_shape(weights.net);
    const PytorchNaming naming = pytorch_namings(shape).front();
    const bool is_inside_module = naming == PytorchNaming::nested || naming == PytorchNaming::composed;
    std::vector<PytorchTensor> layout = pytorch_layout(shape, naming);
    std::vector<train::TensorInfo> tensors;
    for (PytorchTensor& tensor : layout) {
        tensor.info.name.insert(0, is_inside_module ? "model." : "");
        tensors.push_back(tensor.info);
    }
    train::write_state_dict(path, tensors, [&](const train::TensorInfo& info, std::span<float> stored) {
        scatter_parameters(weights, *std::ranges::find(layout, info, &PytorchTensor::info), stored);
    });
}

}  // namespace plyline::nnue
