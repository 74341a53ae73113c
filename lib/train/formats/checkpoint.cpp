#include "train/formats/checkpoint.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/bytes.h"
#include "core/checksum.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "core/page_buffer.h"
#include "core/text.h"

namespace plyline::train {
namespace {

constexpr std::string_view kCheckpointFormat = "plyline-checkpoint";
constexpr uint64_t kCheckpointVersion = 1;
constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kLongestHeader = uint64_t{4} << 20;  // Room for some 40,000 tensors.

// The checksum is of the whole file, with these in place of its own digits.
constexpr std::string_view kBlankChecksum = "0000000000000000";
constexpr std::string_view kChecksumLabel = R"("checksum":")";

std::span<const std::byte> bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}

std::string checksum_digits(const RunningChecksum& sum) {
    return fmt::format("{:016x}", sum.value());
}

// The header's length and then the header, padded so that the tensors start on a multiple of 8.
std::string make_preamble(const Metadata& metadata, std::span<const TensorInfo> tensors) {
    nlohmann::json header;
    nlohmann::json& texts = header["__metadata__"] = metadata;
    texts["format"] = kCheckpointFormat;
    texts["format_version"] = std::to_string(kCheckpointVersion);
    texts["checksum"] = kBlankChecksum;
    uint64_t offset = 0;
    for (const TensorInfo& tensor : tensors) {
        const uint64_t end = offset + tensor.size() * sizeof(float);
        header[tensor.name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
        offset = end;
    }
    std::string preamble(kLengthBytes, '\0');
    preamble += json_text(header);
    preamble.resize(round_up(preamble.size(), kLengthBytes), ' ');
    store_little<uint64_t>(std::as_writable_bytes(std::span(preamble)).data(),
                           preamble.size() - kLengthBytes);
    return preamble;
}

// Without an early exit, so that it is vectorised.
bool are_all_finite(std::span<const float> values) {
    unsigned faults = 0;
    for (const float value : values) {
        faults |= static_cast<unsigned>(!(std::abs(value) <= std::numeric_limits<float>::max()));
    }
    return faults == 0;
}

struct StoredTensor {
    TensorInfo info;
    uint64_t begin = 0;
    uint64_t end = 0;
};

std::optional<std::vector<size_t>> counts_in(const nlohmann::json& entry, const char* key) {
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array()) {
        return std::nullopt;
    }
    std::vector<size_t> counts;
    for (const nlohmann::json& item : *list) {
        if (!item.is_number_unsigned()) {
            return std::nullopt;
        }
        counts.push_back(item.get<size_t>());
    }
    return counts;
}

// Nothing unless it is float32 and its shape fills its place exactly.
std::optional<StoredTensor> parse_stored_tensor(const std::string& name, const nlohmann::json& entry) {
    const auto shape = counts_in(entry, "shape");
    const auto place = counts_in(entry, "data_offsets");
    const auto type = entry.find("dtype");
    if (!shape || !place || place->size() != 2 || type == entry.end() || *type != "F32") {
        return std::nullopt;
    }
    uint64_t bytes = sizeof(float);
    for (const size_t extent : *shape) {
        if (__builtin_mul_overflow(bytes, extent, &bytes)) {
            return std::nullopt;
        }
    }
    if (place->back() < place->front() || place->back() - place->front() != bytes) {
        return std::nullopt;
    }
    return StoredTensor{{name, *shape}, place->front(), place->back()};
}

}  // namespace

void write_checkpoint(const std::string& path, const Metadata& metadata, std::span<const TensorInfo> tensors,
                      const std::function<void(const TensorInfo&, std::span<float>)>& fill) {
    const std::string preamble = make_preamble(metadata, tensors);
    if (preamble.size() > kLongestHeader) {
        throw Error("{}: the header would be longer than {}", path, format_bytes(kLongestHeader));
    }
    OutputFile file(path);
    RunningChecksum sum;
    file.write(preamble);
    sum.add(bytes_of(preamble));

    PageBuffer<float> room = room_for_largest(tensors);
    for (const TensorInfo& tensor : tensors) {
        const std::span<float> values = room.span().first(tensor.size());
        fill(tensor, values);
        if (!are_all_finite(values)) {
            throw NotFinite("the tensor {} holds a value that is not finite", tensor.name);
        }
        sum.add(std::as_bytes(values));
        file.write(std::as_bytes(values));
    }
    file.overwrite(preamble.find(kChecksumLabel) + kChecksumLabel.size(), bytes_of(checksum_digits(sum)));
    file.commit();
}

PageBuffer<float> room_for_largest(std::span<const TensorInfo> tensors) {
    size_t largest = 0;
    for (const TensorInfo& tensor : tensors) {
        largest = std::max(largest, tensor.size());
    }
    return PageBuffer<float>(largest);
}

Checkpoint::Checkpoint(const std::string& path) : file_(path) {
    const std::string header = read_header();
    parse_header(header);
    check_format(header);
}

void Checkpoint::refuse(const std::string& cause) const {
    throw DamagedCheckpoint("{}: {}", name(), cause);
}

std::string Checkpoint::read_header() const {
    if (!file_.is_regular()) {
        throw Error("{}: a checkpoint must be a regular file", name());
    }
    std::array<std::byte, kLengthBytes + 1> start = {};
    if (file_.size() >= start.size()) {
        file_.read_at(0, start);
    }
    if (start.back() != std::byte{'{'}) {
        refuse(file_.size() == 0 ? "not a checkpoint: it is empty" : "not a checkpoint");
    }
    const auto length = load_little<uint64_t>(start.data());
    if (length > kLongestHeader) {
        refuse(fmt::format("its header is longer than the limit of {}", format_bytes(kLongestHeader)));
    }
    if (length > file_.size() - kLengthBytes) {
        refuse("truncated in its header");
    }
    std::string header(length, '\0');
    file_.read_at(kLengthBytes, std::as_writable_bytes(std::span(header)));
    return header;
}

void Checkpoint::parse_header(const std::string& header) {
    const nlohmann::json entries = parse_json(header);
    if (!entries.is_object()) {
        refuse(is_nested_too_deeply(header) ? "its header is nested too deeply"
                                            : "its header is not valid JSON");
    }
    std::vector<StoredTensor> stored;
    for (const auto& [key, entry] : entries.get_ref<const nlohmann::json::object_t&>()) {
        if (key == "__metadata__") {
            if (!entry.is_object() || !std::ranges::all_of(entry, &nlohmann::json::is_string)) {
                refuse("its metadata is not all text");
            }
            metadata_ = entry.get<Metadata>();
        } else if (std::optional<StoredTensor> tensor = parse_stored_tensor(key, entry)) {
            stored.push_back(std::move(*tensor));
        } else {
            refuse(fmt::format("the tensor {} is not float32 of the size that its shape needs", quote(key)));
        }
    }

    std::ranges::sort(stored, {}, [](const StoredTensor& one) { return std::pair(one.begin, one.end); });
    const uint64_t data_start = kLengthBytes + header.size();
    uint64_t data_bytes = 0;
    for (StoredTensor& tensor : stored) {
        if (tensor.begin != data_bytes) {
            refuse(fmt::format("the tensor {} does not start where the last ends", quote(tensor.info.name)));
        }
        if (tensor.end > file_.size() - data_start) {
            refuse(fmt::format("truncated in the tensor {}", quote(tensor.info.name)));
        }
        offsets_.push_back(data_start + tensor.begin);
        tensors_.push_back(std::move(tensor.info));
        data_bytes = tensor.end;
    }
    if (data_start + data_bytes != file_.size()) {
        refuse("there are bytes after the last tensor");
    }
}

void Checkpoint::check_format(const std::string& header) {
    if (metadata_["format"] != kCheckpointFormat) {
        refuse("a safetensors file, but not a plyline checkpoint");
    }
    checksum_ = text("checksum");
    const size_t label = header.find(std::string(kChecksumLabel) + checksum_);
    if (checksum_.size() != kBlankChecksum.size() || label == std::string::npos) {
        refuse("its checksum is malformed");
    }
    checksum_offset_ = kLengthBytes + label + kChecksumLabel.size();
    if (const uint64_t version = count("format_version"); version != kCheckpointVersion) {
        verify();
        throw Error("{}: checkpoint format {} needs a later plyline; this one reads format {}", name(),
                    version, kCheckpointVersion);
    }
    for (const char* key : {"format", "format_version", "checksum"}) {
        metadata_.erase(key);
    }
    text("net");
    count("step");
}

const std::string& Checkpoint::text(const std::string& key) const {
    const auto entry = metadata_.find(key);
    if (entry == metadata_.end()) {
        refuse(fmt::format("its metadata has no '{}'", key));
    }
    return entry->second;
}

uint64_t Checkpoint::count(const std::string& key) const {
    const std::string_view digits = text(key);
    uint64_t value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    if (failure != std::errc() || end != digits.end()) {
        refuse(fmt::format("its '{}' is {}, not a count", key, quote(digits)));
    }
    return value;
}

double Checkpoint::real(const std::string& key) const {
    const std::optional<double> value = parse_real(text(key));
    if (!value) {
        refuse(fmt::format("its '{}' is {}, not a number", key, quote(text(key))));
    }
    return *value;
}

void Checkpoint::verify() const {
    constexpr size_t kPieceBytes = size_t{1} << 18;
    std::vector<std::byte> piece(kPieceBytes);
    RunningChecksum sum;
    const auto add_range = [&](uint64_t begin, uint64_t end) {
        for (; begin < end; begin += kPieceBytes) {
            const auto bytes = std::span(piece).first(std::min<uint64_t>(kPieceBytes, end - begin));
            file_.read_at(begin, bytes);
            sum.add(bytes);
        }
    };
    add_range(0, checksum_offset_);
    sum.add(bytes_of(kBlankChecksum));
    add_range(checksum_offset_ + kBlankChecksum.size(), file_.size());
    if (checksum_digits(sum) != checksum_) {
        refuse("damaged: its checksum is wrong");
    }
}

void Checkpoint::read(const TensorInfo& tensor, std::span<float> values) const {
    const auto stored = std::ranges::find(tensors_, tensor.name, &TensorInfo::name);
    if (stored == tensors_.end()) {
        throw Error("{}: there is no tensor {}", name(), tensor.name);
    }
    if (stored->shape != tensor.shape || values.size() != tensor.size()) {
        throw Error("{}: the tensor {} has the shape {}, not {}", name(), tensor.name, stored->shape,
                    tensor.shape);
    }
    file_.read_at(offsets_[stored - tensors_.begin()], std::as_writable_bytes(values));
}

}  // namespace plyline::train
