#include "leela/engine/attention_fields.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace plyline::leela {
namespace {

using lc0::PolicyHeads;
using lc0::ValueHeads;

template <typename Heads, typename Head>
struct HeadField {
    bool (Heads::*has)() const;
    const Head& (Heads::*get)() const;
    Head* (Heads::*make)();
};

// In the order of policy_head_names and value_head_names.
constexpr std::array<HeadField<PolicyHeads, lc0::PolicyHead>, 4> kPolicyFields = {{
    {&PolicyHeads::has_vanilla, &PolicyHeads::vanilla, &PolicyHeads::mutable_vanilla},
    {&PolicyHeads::has_optimistic, &PolicyHeads::optimistic, &PolicyHeads::mutable_optimistic},
    {&PolicyHeads::has_soft, &PolicyHeads::soft, &PolicyHeads::mutable_soft},
    {&PolicyHeads::has_opponent, &PolicyHeads::opponent, &PolicyHeads::mutable_opponent},
}};
constexpr std::array<HeadField<ValueHeads, lc0::ValueHead>, 3> kValueFields = {{
    {&ValueHeads::has_winner, &ValueHeads::winner, &ValueHeads::mutable_winner},
    {&ValueHeads::has_q, &ValueHeads::q, &ValueHeads::mutable_q},
    {&ValueHeads::has_st, &ValueHeads::st, &ValueHeads::mutable_st},
}};

template <typename Heads, typename Head, size_t kCount>
auto list_heads(const Heads& heads, const std::array<HeadField<Heads, Head>, kCount>& fields,
                const std::vector<std::string>& names) {
    std::vector<std::pair<std::string, const Head*>> found;
    for (size_t index = 0; index < kCount; ++index) {
        if (index == 0 || (heads.*fields[index].has)()) {
            found.emplace_back(names[index], &(heads.*fields[index].get)());
        }
    }
    for (const auto& named : heads.named()) {
        // It becomes part of --net and of the tensors' names.
        if (named.name().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
            throw Error(
                "it has a head called {}; such names are read only in lower-case letters, digits, _ and -",
                quote(named.name()));
        }
        found.emplace_back(std::string(kNamedHead) + named.name(), &named.head());
    }
    return found;
}

template <typename Heads, typename Head, size_t kCount>
Head& head_called(const std::string& name, Heads& heads,
                  const std::array<HeadField<Heads, Head>, kCount>& fields,
                  const std::vector<std::string>& names) {
    if (!name.starts_with(kNamedHead)) {
        return *(heads.*fields.at(std::ranges::find(names, name) - names.begin()).make)();
    }
    const std::string own_name = name.substr(kNamedHead.size());
    auto& list = *heads.mutable_named();
    const auto found =
        std::find_if(list.begin(), list.end(), [&](const auto& one) { return one.name() == own_name; });
    auto& named = found == list.end() ? *list.Add() : *found;
    named.set_name(own_name);
    return *named.mutable_head();
}

class FieldWalk {
public:
    explicit FieldWalk(const FieldVisitor& visit) : visit_(visit) {}

    void transformer(const Layers& layers, lc0::Weights& stored) const {
        const TransformerLayers& body = *layers.transformer;
        layer(layers.stem, {stored.mutable_embedding_weights(), stored.mutable_embedding_biases()});
        if (body.position_code) {
            visit_(layers.stem, Role::norm_scale, *stored.mutable_embedding_scales());
            visit_(layers.stem, Role::norm_shift, *stored.mutable_embedding_shifts());
            layer(*body.position_code, {stored.mutable_code_weights(), stored.mutable_code_biases()});
            ffn(*body.ffn, *stored.mutable_embedding_ffn(), stored.mutable_embedding_ffn_scales(),
                stored.mutable_embedding_ffn_shifts());
        }
        if (body.multiplying_gate) {
            layer(*body.multiplying_gate, {stored.mutable_multiplying_gate()});
            layer(*body.adding_gate, {stored.mutable_adding_gate()});
        }
        encoders(body.encoders, *stored.mutable_encoders());
        if (body.smolgen_generator) {
            layer(*body.smolgen_generator, {stored.mutable_smolgen_generator()});
        }
        if (const std::optional<HeadLayers>& head = layers.moves_left) {
            layer(head->convolution, {stored.mutable_moves_left_embedding_weights(),
                                      stored.mutable_moves_left_embedding_biases()});
            layer(head->hidden,
                  {stored.mutable_moves_left_hidden_weights(), stored.mutable_moves_left_hidden_biases()});
            layer(head->output,
                  {stored.mutable_moves_left_output_weights(), stored.mutable_moves_left_output_biases()});
        }
    }

    void policy(const PolicyLayers& head, lc0::PolicyHead& stored) const {
        if (head.embedding) {
            layer(*head.embedding, {stored.mutable_embedding_weights(), stored.mutable_embedding_biases()});
        }
        encoders(head.encoders, *stored.mutable_encoders());
        layer(head.query, {stored.mutable_query_weights(), stored.mutable_query_biases()});
        layer(head.key, {stored.mutable_key_weights(), stored.mutable_key_biases()});
        layer(head.promotion, {stored.mutable_promotion_weights()});
    }

    void value(const ValueLayers& head, lc0::ValueHead& stored) const {
        layer(head.convolution, {stored.mutable_embedding_weights(), stored.mutable_embedding_biases()});
        layer(head.hidden, {stored.mutable_hidden_weights(), stored.mutable_hidden_biases()});
        layer(head.output, {stored.mutable_output_weights(), stored.mutable_output_biases()});
        if (head.error) {
            layer(*head.error, {stored.mutable_error_weights(), stored.mutable_error_biases()});
        }
        if (head.categorical) {
            layer(*head.categorical,
                  {stored.mutable_categorical_weights(), stored.mutable_categorical_biases()});
        }
    }

    // The fields stand in the order of the layer's roles.
    void layer(const Layer& one, const std::vector<lc0::Tensor*>& fields) const {
        const std::vector<Role> roles = one.roles();
        for (size_t index = 0; index < fields.size(); ++index) {
            visit_(one, roles.at(index), *fields[index]);
        }
    }

private:
    void ffn(const FfnLayers& layers, lc0::Ffn& stored, lc0::Tensor* scales, lc0::Tensor* shifts) const {
        layer(layers.hidden, {stored.mutable_hidden_weights(), stored.mutable_hidden_biases()});
        layer(layers.output,
              {stored.mutable_output_weights(), stored.mutable_output_biases(), scales, shifts});
    }

    void smolgen(const SmolgenLayers& layers, lc0::Smolgen& stored) const {
        layer(layers.compress, {stored.mutable_compress_weights()});
        layer(layers.hidden, {stored.mutable_hidden_weights(), stored.mutable_hidden_biases(),
                              stored.mutable_hidden_scales(), stored.mutable_hidden_shifts()});
        layer(layers.output, {stored.mutable_output_weights(), stored.mutable_output_biases(),
                              stored.mutable_output_scales(), stored.mutable_output_shifts()});
    }

    void encoders(const std::vector<EncoderLayers>& stack,
                  google::protobuf::RepeatedPtrField<lc0::Encoder>& list) const {
        for (int index = 0; std::cmp_less(index, stack.size()); ++index) {
            const EncoderLayers& layers = stack[index];
            lc0::Encoder& stored = index < list.size() ? list[index] : *list.Add();
            lc0::Attention& attention = *stored.mutable_attention();
            layer(layers.query, {attention.mutable_query_weights(), attention.mutable_query_biases()});
            layer(layers.key, {attention.mutable_key_weights(), attention.mutable_key_biases()});
            layer(layers.value, {attention.mutable_value_weights(), attention.mutable_value_biases()});
            layer(layers.output, {attention.mutable_output_weights(), attention.mutable_output_biases(),
                                  stored.mutable_attention_scales(), stored.mutable_attention_shifts()});
            if (layers.smolgen) {
                smolgen(*layers.smolgen, *attention.mutable_smolgen());
            }
            ffn(layers.ffn, *stored.mutable_ffn(), stored.mutable_ffn_scales(), stored.mutable_ffn_shifts());
        }
    }

    const FieldVisitor& visit_;
};

void swap_policy_embedding(lc0::Weights& single) {
    single.mutable_policy_embedding_weights()->Swap(
        single.mutable_policy_heads()->mutable_embedding_weights());
    single.mutable_policy_embedding_biases()->Swap(single.mutable_policy_heads()->mutable_embedding_biases());
}

// These two exchange a single head's fields with the first head in the message for several.
void swap_policy_head(lc0::Weights& single) {
    swap_policy_embedding(single);
    lc0::PolicyHead& head = *single.mutable_policy_heads()->mutable_vanilla();
    single.mutable_policy_query_weights()->Swap(head.mutable_query_weights());
    single.mutable_policy_query_biases()->Swap(head.mutable_query_biases());
    single.mutable_policy_key_weights()->Swap(head.mutable_key_weights());
    single.mutable_policy_key_biases()->Swap(head.mutable_key_biases());
    single.mutable_policy_promotion_weights()->Swap(head.mutable_promotion_weights());
    single.mutable_policy_encoders()->Swap(head.mutable_encoders());
    const uint32_t heads = head.encoder_heads();
    head.set_encoder_heads(single.policy_encoder_heads());
    single.set_policy_encoder_heads(heads);
}

void swap_value_head(lc0::Weights& single) {
    lc0::ValueHead& head = *single.mutable_value_heads()->mutable_winner();
    single.mutable_value_embedding_weights()->Swap(head.mutable_embedding_weights());
    single.mutable_value_embedding_biases()->Swap(head.mutable_embedding_biases());
    single.mutable_value_hidden_weights()->Swap(head.mutable_hidden_weights());
    single.mutable_value_hidden_biases()->Swap(head.mutable_hidden_biases());
    single.mutable_value_output_weights()->Swap(head.mutable_output_weights());
    single.mutable_value_output_biases()->Swap(head.mutable_output_biases());
}

}  // namespace

bool has_single_heads(const Shape& shape) {
    const std::vector<PolicyHeadShape>& policies = shape.attention_policy->heads;
    return policies.size() == 1 && !policies.front().has_own_embedding &&
           shape.value_heads == Shape().value_heads &&
           !(shape.transformer && shape.transformer->has_dense_embedding());
}

void write_attention_fields(const Shape& shape, lc0::Weights& weights, const FieldVisitor& visit) {
    visit_attention_fields(shape, weights, visit);
    if (has_single_heads(shape)) {
        swap_policy_head(weights);
        if (shape.transformer) {
            swap_value_head(weights);
        }
        weights.clear_policy_heads();
        weights.clear_value_heads();
    }
}

void gather_heads(lc0::Weights& weights, bool is_transformer) {
    if (!weights.has_policy_heads()) {
        swap_policy_head(weights);
    } else if (!weights.policy_heads().has_embedding_weights()) {
        swap_policy_embedding(weights);
    }
    if (is_transformer && !weights.has_value_heads()) {
        swap_value_head(weights);
    }
}

void visit_attention_fields(const Shape& shape, lc0::Weights& weights, const FieldVisitor& visit) {
    const Layers layers = layers_of(shape);
    const FieldWalk walk(visit);
    PolicyHeads& policies = *weights.mutable_policy_heads();
    if (shape.transformer) {
        walk.transformer(layers, weights);
        weights.set_encoder_heads(static_cast<uint32_t>(shape.transformer->encoder.heads));
        for (size_t index = 0; index < shape.value_heads.size(); ++index) {
            walk.value(layers.value_head(index),
                       head_called(shape.value_heads[index].name, *weights.mutable_value_heads(),
                                   kValueFields, value_head_names));
        }
    }
    if (!layers.policy_hidden.name.empty()) {
        walk.layer(layers.policy_hidden,
                   {policies.mutable_embedding_weights(), policies.mutable_embedding_biases()});
    }
    for (size_t index = 0; index < layers.policies.size(); ++index) {
        lc0::PolicyHead& head = head_called(shape.attention_policy->heads[index].name, policies,
                                            kPolicyFields, policy_head_names);
        walk.policy(layers.policies[index], head);
        head.set_encoder_heads(static_cast<uint32_t>(shape.attention_policy->encoder.heads));
    }
}

std::vector<std::pair<std::string, const lc0::PolicyHead*>> heads_in(const PolicyHeads& heads) {
    return list_heads(heads, kPolicyFields, policy_head_names);
}

std::vector<std::pair<std::string, const lc0::ValueHead*>> heads_in(const ValueHeads& heads) {
    return list_heads(heads, kValueFields, value_head_names);
}

}  // namespace plyline::leela
