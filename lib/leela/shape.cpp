#include "leela/shape.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"
#include "leela/attention_options.h"

namespace plyline::leela {
namespace {

// Beyond the largest published SE-ResNets, 512x40.
constexpr size_t kMostShapeChannels = 1024;
constexpr size_t kMostShapeBlocks = 80;
constexpr size_t kMostHeadChannels = 256;
constexpr size_t kDefaultSeRatio = 8;
constexpr std::array<uint32_t, 7> kShapeInputFormats = {1, 2, 3, 4, 5, 132, 133};

size_t se_channels_in(train::ShapeOptions& options, size_t filters) {
    const std::optional<size_t> ratio = options.number("se-ratio", 0, filters);
    const std::optional<size_t> channels = options.number("se-channels", 0, kMostShapeChannels);
    if (channels && ratio) {
        options.refuse("se-channels", "cannot go with se-ratio");
    }
    if (channels) {
        return *channels;
    }
    return ratio == size_t{0} ? 0 : std::max<size_t>(filters / ratio.value_or(kDefaultSeRatio), 1);
}

HeadShape head_shape_in(train::ShapeOptions& options, const std::string& head, const HeadShape& usual) {
    return {.channels = options.count(head + "-channels", usual.channels, kMostHeadChannels),
            .hidden = options.count(head + "-hidden", usual.hidden, kMostShapeChannels)};
}

uint32_t input_format_in(train::ShapeOptions& options) {
    std::vector<std::string> names;
    std::ranges::transform(kShapeInputFormats, std::back_inserter(names),
                           [](uint32_t format) { return std::to_string(format); });
    return kShapeInputFormats.at(options.choice("input-format", names));
}

void read_resnet_options(train::ShapeOptions& options, Shape& shape) {
    shape.filters = options.count("filters", shape.filters, kMostShapeChannels);
    shape.blocks = options.count("blocks", shape.blocks, kMostShapeBlocks);
    shape.se_channels = se_channels_in(options, shape.filters);
    shape.has_se_bias = options.boolean("se-bias", false) && shape.se_channels > 0;
    shape.has_norm = options.boolean("norm", true);
    shape.has_second_norm = options.boolean("second-norm", false);
    if (shape.has_second_norm && !shape.has_norm) {
        options.refuse("second-norm=1", "contradicts norm=0");
    }
    shape.value = head_shape_in(options, "value", shape.value);
    shape.moves_left = head_shape_in(options, "moves-left", shape.moves_left);
    if (!options.boolean("moves-left", true)) {
        shape.moves_left = {};
    }
}

std::string spell_resnet_options(const Shape& shape) {
    const Shape standard;
    std::string text = fmt::format("filters={},blocks={}", shape.filters, shape.blocks);
    const auto add = [&](std::string_view key, size_t size, size_t usual) {
        if (size != usual) {
            text += fmt::format(",{}={}", key, size);
        }
    };
    if (shape.se_channels == 0 || shape.filters % shape.se_channels == 0) {
        text += fmt::format(",se-ratio={}", shape.se_channels == 0 ? 0 : shape.filters / shape.se_channels);
    } else {
        add("se-channels", shape.se_channels, 0);
    }
    text += shape.has_se_bias ? ",se-bias=1" : "";
    text += shape.has_norm ? "" : ",norm=0";
    text += shape.has_second_norm ? ",second-norm=1" : "";
    add("value-channels", shape.value.channels, standard.value.channels);
    add("value-hidden", shape.value.hidden, standard.value.hidden);
    if (shape.has_moves_left()) {
        add("moves-left-channels", shape.moves_left.channels, standard.moves_left.channels);
        add("moves-left-hidden", shape.moves_left.hidden, standard.moves_left.hidden);
    } else {
        text += ",moves-left=0";
    }
    return text;
}

}  // namespace

bool Shape::has_short_term_head() const {
    return std::ranges::find(value_heads, "st", &ValueHeadShape::name) != value_heads.end();
}

std::string Shape::name() const {
    return fmt::format("{}:{}{}{}", kNetName, transformer ? "body=attention" : spell_resnet_options(*this),
                       spell_attention_options(*this),
                       input_format == 1 ? "" : fmt::format(",input-format={}", input_format));
}

Shape parse_shape(std::string_view net) {
    train::ShapeOptions options = with_published_shape(net);
    if (options.net() != kNetName) {
        throw UsageError("net {}: not a Leela net", quote(net));
    }
    Shape shape;
    if (options.choice("body", {"resnet", "attention"}) == 0) {
        for (const auto& option : options.given()) {
            if (option.key == "layers" || option.key == "width" || option.key == "heads") {
                throw UsageError("net {}: {} is an option of a transformer; add body=attention", quote(net),
                                 option.key);
            }
        }
        read_resnet_options(options, shape);
    } else {
        shape.transformer.emplace();
    }
    read_attention_options(options, shape);
    shape.input_format = input_format_in(options);
    options.refuse_unread();
    return shape;
}

}  // namespace plyline::leela
