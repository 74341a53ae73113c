#include "leela/attention_options.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/ranges.h>

#include "core/ranged_number.h"

namespace plyline::leela {
namespace {

// Beyond the largest published nets.
constexpr size_t kMostEncoderLayers = 64;
constexpr size_t kMostTokenWidth = 4096;
constexpr size_t kMostHiddenWidth = 16384;
constexpr size_t kMostSmallWidth = 1024;
constexpr size_t kMostNamedHeads = 16;
constexpr size_t kUsualHeadWidth = 32;

// The layers, widths and heads are the published ones. Sizes that were not published are chosen to give about
// the published number of weights.
constexpr std::string_view kPublishedSmolgen =
    "body=attention,smolgen-channels=32,smolgen-hidden=256,smolgen-generator=256";
constexpr std::string_view kSingleHeads = "embedding=map,ffn-activation=squared-relu,value-channels=32";
constexpr std::string_view kAllHeads = "policy-heads=vanilla/optimistic/soft,value-heads=winner/q/st";
struct PublishedShape {
    std::string_view name;
    std::string_view heads;
    std::string_view sizes;
};
constexpr std::array<PublishedShape, 5> kPublishedShapes = {{
    {"t1-256", kSingleHeads, "layers=10,width=256,heads=8,ffn=1024"},
    {"t1", kSingleHeads, "layers=15,width=512,heads=8,ffn=2048"},
    {"t3", kAllHeads, "layers=15,width=512,heads=16,ffn=1024,position-code=512"},
    {"bt3", kAllHeads, "layers=15,width=768,heads=24,ffn=1024,position-code=128,value-channels=32"},
    {"bt4", kAllHeads, "layers=15,width=1024,heads=32,ffn=1536,position-code=512"},
}};

// In the order of Activation.
const std::vector<std::string> activation_names = {"mish",    "relu", "none",  "tanh",
                                                   "sigmoid", "selu", "swish", "squared-relu"};

// Given options, each call sets a field from them. Either way it spells a field that is not the usual.
class OptionList {
public:
    explicit OptionList(train::ShapeOptions* options) : options_(options) {}

    const std::string& spelling() const { return spelling_; }

    void size(const std::string& key, size_t& value, size_t usual, size_t most, size_t least = 1) {
        value = options_ ? options_->number(key, least, most).value_or(usual) : value;
        spell_if(value != usual, key, value);
    }

    // Likewise, but it is always spelt.
    void main_size(const std::string& key, size_t& value, size_t usual, size_t most) {
        size(key, value, usual, most);
        spell_if(value == usual, key, value);
    }

    bool is_on(const std::string& key, bool value) {
        value = options_ ? options_->boolean(key, true) : value;
        spell_if(!value, key, 0);
        return value;
    }

    size_t choice(const std::string& key, size_t value, size_t usual, const std::vector<std::string>& names) {
        if (options_) {
            value = options_->text(key) ? options_->choice(key, names) : usual;
        }
        spell_if(value != usual, key, names.at(value));
        return value;
    }

    // Among the first so many.
    void activation(const std::string& key, Activation& value, Activation usual, size_t count) {
        const std::vector<std::string> names(activation_names.begin(),
                                             activation_names.begin() + static_cast<ptrdiff_t>(count));
        const auto place = [](Activation one) { return static_cast<size_t>(one) - 1; };
        value = static_cast<Activation>(choice(key, place(value), place(usual), names) + 1);
    }

    template <typename Head>
    void heads(const std::string& key, std::vector<Head>& heads, const std::vector<std::string>& known) {
        std::vector<std::string> names;
        std::ranges::transform(heads, std::back_inserter(names), &Head::name);
        if (options_) {
            names = options_->list(key).value_or(std::vector{known.front()});
            check_head_names(key, names, known);
            heads.assign(names.size(), {});
            for (size_t index = 0; index < names.size(); ++index) {
                heads[index].name = names[index];
            }
        }
        spell_if(names.size() > 1, key, fmt::join(names, "/"));
    }

    // One number for all heads, or one for each.
    template <typename Head, typename Field, typename Usual>
    void by_head(const std::string& key, std::vector<Head>& heads, Field Head::* field, const Usual& usual,
                 size_t most, size_t least) {
        const auto typed = options_ ? options_->list(key) : std::nullopt;
        if (typed && typed->size() != 1 && typed->size() != heads.size()) {
            options_->refuse(key, fmt::format("needs one number, or one for each of {} heads", heads.size()));
        }
        std::vector<size_t> values;
        bool is_usual = true;
        for (Head& head : heads) {
            if (typed) {
                head.*field =
                    static_cast<Field>(number(key, (*typed)[values.size() % typed->size()], least, most));
            } else if (options_) {
                head.*field = usual(head);
            }
            values.push_back(head.*field);
            is_usual = is_usual && head.*field == usual(head);
        }
        spell_if(!is_usual, key, fmt::join(values, "/"));
    }

    void require(bool holds, const std::string& key, std::string_view problem) const {
        if (options_ && !holds) {
            options_->refuse(key, problem);
        }
    }

private:
    template <typename Value>
    void spell_if(bool is_spelt, const std::string& key, Value&& value) {
        spelling_ += is_spelt ? fmt::format(",{}={}", key, std::forward<Value>(value)) : "";
    }

    size_t number(const std::string& key, const std::string& text, size_t least, size_t most) const {
        const std::optional<uint64_t> value = parse_in_range<uint64_t>(text, least, most);
        if (!value) {
            options_->refuse_value(key, text, fmt::format("between {} and {}", least, most));
        }
        return *value;
    }

    // One order gives a net one spelling, and the lists of numbers follow it.
    void check_head_names(const std::string& key, const std::vector<std::string>& names,
                          const std::vector<std::string>& known) const {
        const auto place = [&](const std::string& name) { return std::ranges::find(known, name); };
        for (const std::string& name : names) {
            if (place(name) == known.end() && !name.starts_with(kNamedHead)) {
                options_->refuse_value(key, name, fmt::format("among {}", fmt::join(known, ", ")));
            }
        }
        require(
            !names.empty() && names.front() == known.front() && names.size() <= kMostNamedHeads &&
                std::ranges::is_sorted(names, {}, place) &&
                std::set(names.begin(), names.end()).size() == names.size(),
            key,
            fmt::format("must start with {}, and keep the order {}", known.front(), fmt::join(known, "/")));
    }

    train::ShapeOptions* options_;
    std::string spelling_;
};

void list_encoder(OptionList& list, const std::string& prefix, EncoderShape& encoder, size_t width) {
    list.size(prefix + "heads", encoder.heads, std::max<size_t>(width / kUsualHeadWidth, 1), kMostSmallWidth);
    list.size(prefix + "qkv", encoder.qkv, width, kMostTokenWidth);
    list.size(prefix + "ffn", encoder.ffn, width, kMostHiddenWidth);
    list.require(encoder.heads > 0 && encoder.qkv % encoder.heads == 0, prefix + "heads",
                 fmt::format("must divide the width, {}", encoder.qkv));
}

// The defaults grow with the width, and at 1,024 they are BT4's.
void list_transformer(OptionList& list, TransformerShape& body, Activation activation) {
    const size_t width = body.width;
    list_encoder(list, "", body.encoder, width);
    if (list.choice("embedding", body.has_dense_embedding() ? 0 : 1, 0, {"dense", "map"}) == 0) {
        list.size("position-code", body.position_code, std::clamp<size_t>(width / 2, 1, 512),
                  kMostSmallWidth);
        list.size("embedding-ffn", body.embedding_ffn, body.encoder.ffn, kMostHiddenWidth);
    }
    body.has_gates = list.is_on("gates", body.has_gates);
    list.activation("ffn-activation", body.ffn_activation, activation, activation_names.size());
    if (list.is_on("smolgen", body.smolgen.has_value())) {
        SmolgenShape& smolgen = body.smolgen ? *body.smolgen : body.smolgen.emplace();
        const size_t usual = std::clamp<size_t>(width / 4, 16, 256);
        list.size("smolgen-channels", smolgen.channels, std::clamp<size_t>(width / 32, 4, 32),
                  kMostSmallWidth);
        list.size("smolgen-hidden", smolgen.hidden, usual, kMostSmallWidth);
        list.size("smolgen-generator", smolgen.generator, usual, kMostSmallWidth);
        list.activation("smolgen-activation", smolgen.activation, Activation::swish, activation_names.size());
    }
}

void list_policy(OptionList& list, Shape& shape) {
    AttentionPolicyShape& policy =
        shape.attention_policy ? *shape.attention_policy : shape.attention_policy.emplace();
    list.size("policy-width", policy.width, shape.transformer ? shape.transformer->width : shape.filters,
              kMostTokenWidth);
    list.size("policy-layers", policy.encoder.layers, 0, kMostEncoderLayers, 0);
    if (policy.encoder.layers > 0) {
        list_encoder(list, "policy-layer-", policy.encoder, policy.width);
    }
    if (shape.transformer) {
        list.heads("policy-heads", policy.heads, policy_head_names);
        list.by_head(
            "policy-own-embedding", policy.heads, &PolicyHeadShape::has_own_embedding,
            [](const auto&) { return false; }, 1, 0);
    } else if (policy.heads.empty()) {
        policy.heads = {{policy_head_names.front()}};
    }
    list.by_head(
        "policy-qk", policy.heads, &PolicyHeadShape::qk, [&](const auto&) { return policy.width; },
        kMostTokenWidth, 1);
}

void list_head(OptionList& list, const std::string& name, HeadShape& head, size_t usual_channels) {
    constexpr size_t kUsualHidden = 128;
    list.size(name + "-channels", head.channels, usual_channels, kMostSmallWidth);
    list.size(name + "-hidden", head.hidden, kUsualHidden, kMostSmallWidth);
}

void list_token_heads(OptionList& list, Shape& shape) {
    constexpr size_t kUsualBins = 32;
    const size_t width = shape.transformer->width;
    const auto learns_search = [](const ValueHeadShape& head) {
        return head.name == "q" || head.name == "st";
    };
    list_head(list, "value", shape.value, std::clamp<size_t>(width / 8, 8, 128));
    list.heads("value-heads", shape.value_heads, value_head_names);
    list.by_head("value-error", shape.value_heads, &ValueHeadShape::has_error, learns_search, 1, 0);
    list.by_head(
        "value-bins", shape.value_heads, &ValueHeadShape::bins,
        [&](const ValueHeadShape& head) { return learns_search(head) ? kUsualBins : 0; }, kMostSmallWidth, 0);
    if (list.is_on("moves-left", shape.has_moves_left())) {
        list_head(list, "moves-left", shape.moves_left, std::clamp<size_t>(width / 32, 4, 32));
    } else {
        shape.moves_left = {};
    }
}

void list_options(OptionList& list, Shape& shape) {
    constexpr size_t kBodyActivations = 2;
    if (!shape.transformer) {
        list.activation("activation", shape.activation, Activation::relu, kBodyActivations);
        if (list.choice("policy", shape.attention_policy ? 1 : 0, 0, {"convolution", "attention"}) == 1) {
            list_policy(list, shape);
        }
        return;
    }
    list.main_size("layers", shape.transformer->encoder.layers, 10, kMostEncoderLayers);
    list.main_size("width", shape.transformer->width, 256, kMostTokenWidth);
    list.activation("activation", shape.activation, Activation::mish, kBodyActivations);
    list_transformer(list, *shape.transformer, shape.activation);
    list_policy(list, shape);
    list_token_heads(list, shape);
}

}  // namespace

train::ShapeOptions with_published_shape(std::string_view net) {
    train::ShapeOptions options(net);
    if (!options.text("shape")) {
        return options;
    }
    std::vector<std::string> names;
    std::ranges::transform(kPublishedShapes, std::back_inserter(names),
                           [](const PublishedShape& shape) { return std::string(shape.name); });
    const PublishedShape& shape = kPublishedShapes.at(options.choice("shape", names));
    train::ShapeOptions completed(fmt::format("{}:{},{},{},{}", options.net(), kPublishedSmolgen, shape.heads,
                                              shape.sizes, net.substr(net.find(':') + 1)));
    // The user may have turned off the parts to which these belong.
    for (const char* key :
         {"shape", "position-code", "smolgen-channels", "smolgen-hidden", "smolgen-generator"}) {
        completed.text(key);
    }
    return completed;
}

void read_attention_options(train::ShapeOptions& options, Shape& shape) {
    OptionList list(&options);
    list_options(list, shape);
}

std::string spell_attention_options(Shape shape) {
    OptionList list(nullptr);
    list_options(list, shape);
    return list.spelling();
}

}  // namespace plyline::leela
