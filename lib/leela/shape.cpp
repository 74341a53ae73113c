#include "leela/shape.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::leela {
namespace {

// Beyond the largest published SE-ResNets, 512x40.
constexpr size_t kMostShapeChannels = 1024;
constexpr size_t kMostShapeBlocks = 80;
constexpr size_t kMostHeadChannels = 256;
constexpr size_t kDefaultSeRatio = 8;
constexpr std::array<uint32_t, 7> kShapeInputFormats = {1, 2, 3, 4, 5, 132, 133};

// What follows the colon, by key. Of two values for one key, the later counts.
class ShapeOptions {
public:
    explicit ShapeOptions(std::string_view net) : net_(net) {
        const size_t colon = net.find(':');
        if (to_lower(trim(net.substr(0, colon))) != kNetName) {
            throw UsageError("net {}: not a Leela net", quote(net));
        }
        if (colon != std::string_view::npos) {
            for (const std::string_view option : split(net.substr(colon + 1), ',')) {
                add(option);
            }
        }
    }

    std::optional<size_t> count(const std::string& key, size_t least, size_t most) const {
        if (!values_.contains(key)) {
            return std::nullopt;
        }
        const std::optional<uint64_t> value = parse_count(values_.at(key));
        if (!value || *value < least || *value > most) {
            refuse(fmt::format("{} must be between {} and {}", key, least, most));
        }
        return value;
    }

    bool boolean(const std::string& key, bool otherwise) const {
        const std::optional<bool> value = values_.contains(key) ? parse_boolean(values_.at(key)) : otherwise;
        if (!value) {
            refuse(key + " must be 0 or 1");
        }
        return *value;
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw UsageError("net {}: {}", quote(net_), cause);
    }

private:
    void add(std::string_view option) {
        static const std::vector<std::string> keys = {
            "filters",          "blocks",       "se-ratio",    "se-channels",
            "se-bias",          "norm",         "second-norm", "value-channels",
            "value-hidden",     "input-format", "moves-left",  "moves-left-channels",
            "moves-left-hidden"};
        const size_t equals = option.find('=');
        std::string key = to_lower(trim(option.substr(0, equals)));
        std::ranges::replace(key, '_', '-');
        if (std::ranges::find(keys, key) == keys.end()) {
            refuse(fmt::format("unknown shape option {}; there are {}{}", quote(key), fmt::join(keys, ", "),
                               suggest_nearest(key, keys)));
        }
        values_[key] = equals == std::string_view::npos ? "" : trim(option.substr(equals + 1));
    }

    std::string_view net_;
    std::map<std::string, std::string_view> values_;
};

size_t se_channels_in(const ShapeOptions& options, size_t filters) {
    const std::optional<size_t> channels = options.count("se-channels", 0, kMostShapeChannels);
    const std::optional<size_t> ratio = options.count("se-ratio", 0, filters);
    if (channels && ratio) {
        options.refuse("give se-ratio or se-channels, not both");
    }
    if (channels) {
        return *channels;
    }
    return ratio == size_t{0} ? 0 : std::max<size_t>(filters / ratio.value_or(kDefaultSeRatio), 1);
}

HeadShape head_shape_in(const ShapeOptions& options, const std::string& head, const HeadShape& usual) {
    return {.channels = options.count(head + "-channels", 1, kMostHeadChannels).value_or(usual.channels),
            .hidden = options.count(head + "-hidden", 1, kMostShapeChannels).value_or(usual.hidden)};
}

}  // namespace

std::string Shape::name() const {
    const Shape standard;
    std::string text = fmt::format("{}:filters={},blocks={}", kNetName, filters, blocks);
    const auto add = [&](std::string_view key, size_t size, size_t usual) {
        if (size != usual) {
            text += fmt::format(",{}={}", key, size);
        }
    };
    if (se_channels == 0 || filters % se_channels == 0) {
        text += fmt::format(",se-ratio={}", se_channels == 0 ? 0 : filters / se_channels);
    } else {
        add("se-channels", se_channels, 0);
    }
    text += has_se_bias ? ",se-bias=1" : "";
    text += has_norm ? "" : ",norm=0";
    text += has_second_norm ? ",second-norm=1" : "";
    add("value-channels", value.channels, standard.value.channels);
    add("value-hidden", value.hidden, standard.value.hidden);
    if (has_moves_left()) {
        add("moves-left-channels", moves_left.channels, standard.moves_left.channels);
        add("moves-left-hidden", moves_left.hidden, standard.moves_left.hidden);
    } else {
        text += ",moves-left=0";
    }
    add("input-format", input_format, standard.input_format);
    return text;
}

Shape parse_shape(std::string_view net) {
    const ShapeOptions options(net);
    Shape shape;
    shape.filters = options.count("filters", 1, kMostShapeChannels).value_or(shape.filters);
    shape.blocks = options.count("blocks", 1, kMostShapeBlocks).value_or(shape.blocks);
    shape.se_channels = se_channels_in(options, shape.filters);
    shape.has_se_bias = options.boolean("se-bias", false) && shape.se_channels > 0;
    shape.has_norm = options.boolean("norm", true);
    shape.has_second_norm = options.boolean("second-norm", false);
    if (shape.has_second_norm && !shape.has_norm) {
        options.refuse("second-norm=1 contradicts norm=0");
    }
    shape.value = head_shape_in(options, "value", shape.value);
    shape.moves_left = head_shape_in(options, "moves-left", shape.moves_left);
    if (!options.boolean("moves-left", true)) {
        shape.moves_left = {};
    }
    const size_t format = options.count("input-format", 1, kShapeInputFormats.back()).value_or(1);
    if (std::ranges::find(kShapeInputFormats, format) == kShapeInputFormats.end()) {
        options.refuse(fmt::format("input-format must be one of {}", fmt::join(kShapeInputFormats, ", ")));
    }
    shape.input_format = static_cast<uint32_t>(format);
    return shape;
}

}  // namespace plyline::leela
