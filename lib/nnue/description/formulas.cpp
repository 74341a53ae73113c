// The formulas of a description, from the accumulators to the output y, as a Head.
#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/text.h"
#include "nnue/description/described.h"
#include "nnue/description/scanner.h"

namespace plyline::nnue {
namespace {

using Value = Head::Value;

constexpr int64_t kLongestShift = 30;
constexpr size_t kMostOperations = 64;
constexpr uint32_t kWidestValue = 1024;

bool is_layer_name(std::string_view name) {
    return name.size() == 2 && name[0] == 'l' && name[1] >= '1' && name[1] <= '9';
}

// What may follow a function's operand, up to the bracket.
struct Arguments {
    Arguments(Scanner& line, size_t most) {
        if (most >= 1 && line.take(",")) {
            ceiling = line.positive("a ceiling");
        }
        if (most >= 2 && line.take(",")) {
            factor = line.positive("a factor");
        }
        line.expect(")");
    }

    double ceiling = 1;
    double factor = 1;
};

// A formula is read where its value is first used, so the lines may come in any order.
class HeadReader {
public:
    HeadReader(train::ShapeOptions& lines, Head& head, Formulas& formulas)
        : lines_(lines), head_(head), formulas_(formulas) {}

    Value read(const std::string& name) {
        values_[name] = std::nullopt;
        Scanner line(lines_, name);
        const Value value = shifted(line);
        line.expect_end();
        values_[name] = value;
        return value;
    }

    uint32_t width_of(Value value) const { return head_.operations[value].width; }

private:
    Value made(const Scanner& line, Value value) {
        if (head_.operations.size() > kMostOperations || width_of(value) > kWidestValue) {
            line.refuse(fmt::format("makes the head too large: it may have {} operations, each on {} values",
                                    kMostOperations, kWidestValue));
        }
        formulas_.operation_lines.resize(head_.operations.size(), line.key());
        return value;
    }

    Value combined(const Scanner& line, char sign, Value one, Value other) {
        if (width_of(one) != width_of(other)) {
            line.refuse(fmt::format("has {} values on the left of {} and {} on the right", width_of(one),
                                    sign, width_of(other)));
        }
        if (sign == '*') {
            return made(line, head_.multiply(one, other));
        }
        return made(line, head_.add(one, sign == '+' ? other : head_.activate(other, {Activation::negate})));
    }

    Value shifted(Scanner& line) {
        Value value = sum(line);
        while (line.take(">>")) {
            value = made(
                line,
                head_.shift(value, static_cast<uint8_t>(line.plain_integer("a shift", 1, kLongestShift))));
        }
        return value;
    }

    Value sum(Scanner& line) {
        Value value = product(line);
        while (line.peek() == "+" || line.peek() == "-") {
            const char sign = line.peek().front();
            line.take(line.peek());
            value = combined(line, sign, value, product(line));
        }
        return value;
    }

    Value product(Scanner& line) {
        Value value = prefixed(line);
        while (line.take("*")) {
            value = combined(line, '*', value, prefixed(line));
        }
        return value;
    }

    Value prefixed(Scanner& line) {
        if (line.take("-")) {
            return made(line, head_.activate(prefixed(line), {Activation::negate}));
        }
        if (is_layer_name(line.peek())) {
            return affine(line);
        }
        Value value = operand(line);
        while (line.take("[")) {
            const int64_t start = line.plain_integer("a place", 0, width_of(value) - 1);
            const int64_t end =
                line.take(":") ? line.plain_integer("an end", start + 1, width_of(value)) : start + 1;
            line.expect("]");
            value = made(
                line, head_.slice(value, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)));
        }
        return value;
    }

    Value affine(Scanner& line) {
        constexpr std::array<std::string_view, 2> kWords = {"shared", "no-bias"};
        const std::string name = line.word("a layer");
        const Value input = head_.operations.empty() && line.take("x") ? Head::kTransformer : prefixed(line);
        if (std::ranges::count(formulas_.layer_names, name) > 0) {
            line.refuse(fmt::format("applies {} a second time; give its result a name, and use that", name));
        }
        if (!lines_.text(name)) {
            line.refuse(fmt::format("applies {0}, but no line gives its outputs, as '{0} = 32' would", name));
        }
        Scanner size(lines_, name);
        DenseLayer layer = {.outputs = static_cast<size_t>(size.integer("its outputs", 1, kWidestLayer))};
        while (size.take(",") || !size.is_at_end()) {
            if (size.choice(kWords) == 0) {
                layer.has_shared_part = true;
            } else {
                layer.has_bias = false;
            }
        }
        formulas_.layer_names.push_back(name);
        return made(line, head_.affine(input, layer));
    }

    Value operand(Scanner& line) {
        if (line.take("(")) {
            const Value value = shifted(line);
            line.expect(")");
            return value;
        }
        if (line.take("[")) {
            Value value = shifted(line);
            while (line.take(",")) {
                value = made(line, head_.concatenate(value, shifted(line)));
            }
            line.expect("]");
            return value;
        }
        const std::string name = line.word("a value's name, a layer or a function");
        return line.take("(") ? made(line, call(line, name)) : named(line, name);
    }

    Value named(const Scanner& line, const std::string& name) {
        if (name == "x" || name == "acc") {
            line.refuse("uses the accumulators, but they can only go into the first layer, as 'L1 x'");
        }
        if (const auto known = values_.find(name); known != values_.end()) {
            if (!known->second) {
                line.refuse(fmt::format("makes {} depend on itself", name));
            }
            return *known->second;
        }
        if (!lines_.text(name)) {
            line.refuse(
                fmt::format("uses {}, which no line defines{}", quote(name),
                            name.find('-') == std::string::npos ? "" : "; a minus needs blanks round it"));
        }
        return read(name);
    }

    Value call(Scanner& line, const std::string& name) {
        std::vector<std::string> names = {"csqr", "dual", "gated", "two-sided", "float"};
        std::ranges::transform(kNamedActivations, std::back_inserter(names),
                               [](const NamedActivation& named) { return std::string(named.name); });
        if (std::ranges::count(names, name) == 0) {
            line.refuse(fmt::format("has the function {}, but there are {}{}", quote(name),
                                    fmt::join(names, ", "), suggest_nearest(name, names)));
        }
        const Value input = shifted(line);
        const bool squares = name == "csqr" || name == "dual";
        const Arguments arguments(line, squares ? 2 : static_cast<size_t>(name.ends_with("crelu")));
        const auto activated = [&](Value value, Activation kind) {
            return head_.activate(
                value, {kind, static_cast<float>(arguments.ceiling),
                        static_cast<float>(kind == Activation::clipped_square ? arguments.factor : 1)});
        };
        if (name == "csqr") {
            return activated(input, Activation::clipped_square);
        }
        if (name == "dual") {
            const Value values = activated(input, Activation::crelu);
            return head_.concatenate(values, activated(input, Activation::clipped_square));
        }
        if (name == "two-sided") {
            const Value negated = activated(input, Activation::negate);
            const Value front = activated(input, Activation::squared_relu);
            return head_.concatenate(front, activated(negated, Activation::squared_relu));
        }
        if (name == "gated") {
            const uint32_t half = width_of(input) / 2;
            if (width_of(input) % 2 != 0) {
                line.refuse(fmt::format("cannot halve the {} values in gated()", width_of(input)));
            }
            const Value gate = activated(head_.slice(input, 0, half), Activation::hard_swish);
            return head_.multiply(gate, head_.slice(input, half, half));
        }
        return name == "float"
                   ? head_.to_floats(input)
                   : activated(input,
                               std::ranges::find(kNamedActivations, name, &NamedActivation::name)->kind);
    }

    train::ShapeOptions& lines_;
    Head& head_;
    Formulas& formulas_;
    std::map<std::string, std::optional<Value>> values_;  // Nothing while its formula is being read.
};

// "x = pairwise(acc) >> 9".
void read_transformer(train::ShapeOptions& lines, Topology& topology, Formulas& formulas) {
    constexpr std::array<std::string_view, 3> kNames = {"crelu", "screlu", "pairwise"};
    Scanner line(lines, "x");
    TransformerFunction& function = topology.activation;
    function.kind = static_cast<TransformerActivation>(line.choice(kNames));
    line.expect("(");
    line.expect("acc");
    const Arguments arguments(line, function.is_pairwise() ? 2 : 1);
    function.ceiling = static_cast<float>(arguments.ceiling);
    function.product_scale = static_cast<float>(arguments.factor);
    formulas.factor = arguments.factor;
    formulas.shift = line.take(">>") ? static_cast<int>(line.plain_integer("a shift", 0, kLongestShift)) : 0;
    line.expect_end();
    if (function.is_pairwise() && topology.width % 2 != 0) {
        lines.refuse("hidden", "must be even for pairwise products");
    }
}

}  // namespace

Formulas read_formulas(train::ShapeOptions& lines, Shape& shape) {
    Formulas formulas;
    read_transformer(lines, shape, formulas);
    HeadReader reader(lines, shape.head, formulas);
    if (const uint32_t width = reader.width_of(reader.read("y")); width != 1) {
        lines.refuse("y", fmt::format("has {} values, but the output must be one", width));
    }
    shape.set_width(shape.width);
    return formulas;
}

}  // namespace plyline::nnue
