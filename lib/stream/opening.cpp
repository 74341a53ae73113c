#include "stream/opening.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/text.h"
#include "stream/cursor.h"

namespace plyline::stream {
namespace {

// In the order of ElementType.
constexpr std::array<std::string_view, 8> kElementNames = {"u8",  "i8",  "u16", "i16",
                                                           "u32", "i32", "u64", "f32"};

size_t decode_extent(const nlohmann::json& value, size_t most, std::string_view what) {
    if (!value.is_number_unsigned() || value.get<size_t>() == 0 || value.get<size_t>() > most) {
        throw Error("{} is not a count from 1 to {}", what, format_count(most));
    }
    return value.get<size_t>();
}

TensorSpec decode_tensor(const nlohmann::json& object) {
    TensorSpec tensor;
    tensor.name = object.at("name").get<std::string>();
    const auto type_name = object.at("type").get<std::string>();
    const auto* type = std::ranges::find(kElementNames, type_name);
    if (type == kElementNames.end()) {
        throw Error("unknown element type {}", quote(type_name));
    }
    tensor.type = static_cast<ElementType>(type - kElementNames.begin());
    for (const nlohmann::json& extent : object.at("shape")) {
        tensor.sample_shape.push_back(decode_extent(extent, kLargestPayload, "an extent"));
    }
    return tensor;
}

DataFacts decode_facts(const nlohmann::json& object) {
    constexpr uint64_t kMostHeldOut = uint64_t{1} << 20;
    DataFacts facts = {.identity = json_count(object.at("identity")),
                       .positions = decode_extent(object.at("positions"), uint64_t{1} << 56, "positions"),
                       .filters = object.at("filters"),
                       .validation_share = object.at("validation_share"),
                       .held_out = json_count(object.at("held_out")),
                       .always_held_out = json_count(object.at("always_held_out")),
                       .is_finite = object.at("is_finite")};
    if (facts.held_out > kMostHeldOut) {
        throw Error("more than {} samples are held out", format_count(kMostHeldOut));
    }
    if (object.contains("whole_fingerprint")) {
        facts.whole_fingerprint = json_count(object.at("whole_fingerprint"));
    }
    return facts;
}

nlohmann::json encode_facts(const DataFacts& facts) {
    nlohmann::json object = {{"identity", facts.identity},  {"positions", facts.positions},
                             {"filters", facts.filters},    {"validation_share", facts.validation_share},
                             {"held_out", facts.held_out},  {"always_held_out", facts.always_held_out},
                             {"is_finite", facts.is_finite}};
    if (facts.whole_fingerprint) {
        object["whole_fingerprint"] = *facts.whole_fingerprint;
    }
    return object;
}

Opening decode_object(const nlohmann::json& object) {
    const std::optional<Cursor> start = parse_cursor(object.at("start").get<std::string>());
    if (!start) {
        throw Error("its start is not a cursor");
    }
    StreamHeader header;
    header.encoding.name = object.at("encoding").get<std::string>();
    header.encoding.tensors = map_to_vector(object.at("tensors"), decode_tensor);
    header.batch_size = decode_extent(object.at("batch_size"), kLargestBatchSize, "the batch size");
    header.fingerprint = start->fingerprint;
    if (object.contains("data")) {
        header.data = decode_facts(object.at("data"));
    }
    return {header, *start};
}

}  // namespace

uint64_t Opening::held_out_batches() const {
    return header.data ? divide_up(header.data->held_out, header.batch_size) : 0;
}

Cursor Opening::resume_point(std::span<const Cursor> known) const {
    auto found = std::ranges::find(known, header.fingerprint, &Cursor::fingerprint);
    if (found == known.end()) {
        found = std::ranges::find_if(
            known, [&](const Cursor& cursor) { return header.can_continue(cursor.fingerprint); });
    }
    return found == known.end() ? start : *found;
}

std::string encode_opening(const Opening& opening) {
    nlohmann::json object;
    object["encoding"] = opening.header.encoding.name;
    object["batch_size"] = opening.header.batch_size;
    object["start"] = format_cursor(opening.start);
    object["tensors"] = nlohmann::json::array();
    for (const TensorSpec& tensor : opening.header.encoding.tensors) {
        object["tensors"].push_back({{"name", tensor.name},
                                     {"type", kElementNames.at(static_cast<size_t>(tensor.type))},
                                     {"shape", tensor.sample_shape}});
    }
    if (opening.header.data) {
        object["data"] = encode_facts(*opening.header.data);
    }
    return json_text(object);
}

Opening decode_opening(std::span<const std::byte> bytes, std::string_view name) {
    try {
        return decode_object(parse_json_or_throw(as_text(bytes)));
    } catch (const nlohmann::json::exception& error) {
        throw Error("{}: the stream's header is not valid: {}", name, quote(error.what()));
    } catch (const Error& error) {
        throw Error("{}: the stream's header is not valid: {}", name, error.what());
    }
}

void check_suits(const StreamHeader& header, const SourceRequest& request, std::string_view name) {
    if (header.encoding.name != request.encoding.name) {
        throw Error(
            "{}: the stream is for another net: it holds {}, and {} needs {}; give both sides the "
            "same --net",
            name, quote(header.encoding.name), request.net, quote(request.encoding.name));
    }
    if (header.encoding != request.encoding) {
        throw Error("{}: the stream lays out {} differently; make it again with this release of plyline",
                    name, quote(header.encoding.name));
    }
    if (request.batch_size != 0 && header.batch_size != request.batch_size) {
        throw Error(
            "{}: the stream's batch size is {}, and the trainer's is {}; give both sides the same "
            "--batch-size",
            name, header.batch_size, request.batch_size);
    }
}

size_t labelled_bytes(const StreamHeader& header, std::string_view name) {
    const size_t bytes = payload_bytes(header.encoding, header.batch_size);
    if (bytes > kLargestPayload) {
        throw Error("{}: a batch of {} samples takes {}, and the limit is {}; lower --batch-size", name,
                    format_count(header.batch_size), format_bytes(bytes), format_bytes(kLargestPayload));
    }
    return kLabelBytes + bytes;
}

void check_version(uint32_t version, std::string_view name) {
    if (version == 0 || version > kStreamVersion) {
        throw Error("{}: has version {} of the stream format, and this release of plyline knows only 1 to {}",
                    name, version, kStreamVersion);
    }
}

}  // namespace plyline::stream
