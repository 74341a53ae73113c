#include "families/net_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>

#include <fmt/ranges.h>

#include "core/byte_source.h"
#include "core/bytes.h"
#include "core/collect.h"
#include "core/decompressor.h"
#include "core/error.h"
#include "core/file_names.h"
#include "core/folder_files.h"
#include "core/numbers.h"
#include "core/text.h"
#include "families/families.h"
#include "train/formats/state_dict.h"
#include "train/run/weight_average.h"

namespace plyline {
namespace {

constexpr std::string_view kCheckpointSuffix = ".safetensors";

// These promise what no family writes. Any other unknown name may hold anything.
constexpr std::array<std::string_view, 3> kForeignSuffixes = {".onnx", ".gz", ".zst"};

std::string kind_of_net_member(const std::string& name, std::span<const std::byte> start) {
    return is_plain_text(start) ? "" : kind_by_extension(name, start);
}

// Text, as a checkpoint's metadata must be.
std::string padding_as_text(std::string_view padding) {
    return fmt::to_string(fmt::join(std::as_bytes(std::span(padding)), " "));
}

std::string padding_in(const train::Checkpoint& checkpoint) {
    std::string padding;
    if (checkpoint.metadata().contains("padding")) {
        for (const std::string_view number : split_words(checkpoint.text("padding"))) {
            padding += static_cast<char>(parse_count(number).value_or(0));
        }
    }
    return padding;
}

// One of a run holds its progress too, and with it the optimiser's state.
bool is_exported_checkpoint(train::NetFile& file) {
    const train::Checkpoint checkpoint(file.path);
    return checkpoint.count("step") == 0 && !checkpoint.metadata().contains("samples");
}

void complete_net(train::NetFile& file) {
    if (const auto complete = file.net ? family_of(*file.net).completed_net : nullptr) {
        file.net = complete(file);
    }
}

// A safetensors file starts with the length of its JSON header, which is far below 2^32.
bool looks_like_checkpoint(train::NetFile& file) {
    constexpr size_t kHeaderStart = sizeof(uint64_t);
    const std::span<const std::byte> start = file.bytes.peek(kHeaderStart + 2);
    return file.path.ends_with(kCheckpointSuffix) ||
           (start.size() == kHeaderStart + 2 && load_little<uint64_t>(start.data()) >> 32 == 0 &&
            start[kHeaderStart] == std::byte{'{'} && start[kHeaderStart + 1] == std::byte{'"'});
}

// Nothing for a run or a checkpoint.
std::optional<train::NetFile> open_engine_file(const std::string& path,
                                               const std::optional<std::string>& net) {
    if (is_folder(path)) {
        for (const Family& family : all_families()) {
            const auto file = family.file_in_folder ? family.file_in_folder(path) : std::nullopt;
            if (file && train::checkpoint_steps(path).empty()) {
                return open_engine_file(*file, net);
            }
        }
        return std::nullopt;
    }
    train::NetFile file = open_net_file(path, net);
    if (file.bytes.peek(1).empty()) {
        throw Error("{}: not a net: it is empty", file.bytes.name());
    }
    if (looks_like_checkpoint(file)) {
        return std::nullopt;
    }
    return file;
}

const train::NetFormats& formats_of(const std::string& net) {
    const train::NetFormats* formats = family_of(net).formats;
    if (!formats) {
        throw UsageError("the net {} has no engine file, only checkpoints", net);
    }
    return *formats;
}

const Family& family_of_file(train::NetFile& file, Log& log) {
    if (file.net) {
        formats_of(*file.net);
        const Family& family = family_of(*file.net);
        if (const auto warning = family.overruled_shape ? family.overruled_shape(file) : std::nullopt) {
            log.warn("{}", *warning);
        }
        return family;
    }
    for (const Family& family : all_families()) {
        if (family.formats && family.formats->recognises(file)) {
            return family;
        }
    }
    throw Error("{}: not a net in a known format; one without a header needs {}", file.bytes.name(),
                file.net_flag);
}

bool is_pytorch_file(train::NetFile& file) {
    return train::looks_like_state_dict(file.bytes.peek(train::kStateDictStartSize));
}

const PytorchFiles& pytorch_files_of(const std::string& net) {
    const PytorchFiles& files = family_of(net).pytorch;
    if (!files.read) {
        throw UsageError("the net {} has no PyTorch file", net);
    }
    return files;
}

train::Weights weights_in_pytorch_file(const train::NetFile& file) {
    if (file.bytes.is_compressed() || !file.bytes.file().is_regular()) {
        throw Error("{}: a PyTorch file must be a regular file, and not compressed", file.bytes.name());
    }
    if (file.net) {
        return pytorch_files_of(*file.net).read(file.path, file.net);
    }
    for (const Family& family : all_families()) {
        if (family.pytorch.holds && family.pytorch.holds(file.path)) {
            return family.pytorch.read(file.path, std::nullopt);
        }
    }
    throw Error("{}: a PyTorch file, but its tensors are not those of a known net", file.bytes.name());
}

std::vector<train::NetFormat> all_net_formats() {
    std::vector<train::NetFormat> all;
    for (const Family& family : all_families()) {
        if (family.formats) {
            std::ranges::copy(family.formats->all(), std::back_inserter(all));
        }
    }
    all.push_back({std::string(kPytorchFormatName), ".pt"});
    all.push_back({std::string(kCheckpointFormatName), std::string(kCheckpointSuffix)});
    return all;
}

std::optional<std::string> format_implied_by(const std::string& path) {
    const std::string name = to_lower(path);
    // Backwards, so that raw.bin comes before .bin.
    for (const train::NetFormat& format : all_net_formats() | std::views::reverse) {
        const bool is_whole_name = !format.extension.starts_with('.');
        if (is_whole_name ? std::filesystem::path(name).filename() == format.extension
                          : name.ends_with(format.extension)) {
            return format.name;
        }
    }
    return name.ends_with(".pth") ? std::optional(std::string(kPytorchFormatName)) : std::nullopt;
}

void refuse_foreign_name(const std::string& path) {
    for (const std::string_view suffix : kForeignSuffixes) {
        if (to_lower(path).ends_with(suffix)) {
            throw UsageError("{}: no net is written as a {} file; change the name or give --output-format",
                             path, suffix);
        }
    }
}

void refuse_unsupported(const train::ExportRequest& request, const std::string& format_name) {
    const std::vector<train::NetFormat> formats = all_net_formats();
    const auto format = std::ranges::find(formats, format_name, &train::NetFormat::name);
    if (request.permutes && (format == formats.end() || !format->can_permute)) {
        throw UsageError("the format {} cannot be written with its neurons permuted", format_name);
    }
    if (request.names_by_sha && (format == formats.end() || !format->can_name_by_sha)) {
        throw UsageError("the format {} cannot be named by its SHA-256", format_name);
    }
}

std::optional<std::string> converted_net(const std::string& held, const std::string& wanted) {
    const Family& family = family_of(wanted);
    if (!family.conversion.converted_net || &family_of(held) != &family) {
        return std::nullopt;
    }
    return family.conversion.converted_net(held, wanted);
}

train::FoundWeights weights_in_engine_file(train::NetFile& file, const WeightsSource& source, Log& log) {
    if (source.completes_net) {
        complete_net(file);
    }
    const std::optional<std::string> wanted = file.net;
    const auto smaller_net_in = wanted ? family_of(*wanted).conversion.smaller_net_in : nullptr;
    const std::optional<std::string> smaller = smaller_net_in ? smaller_net_in(file) : std::nullopt;
    if (smaller) {
        file.net = smaller;
        if (source.completes_net) {
            complete_net(file);
        }
    }
    return convert_to(smaller ? wanted : std::nullopt,
                      {family_of_file(file, log).formats->read(file), file.bytes.name(), std::nullopt},
                      source.seed, log);
}

train::FoundWeights weights_in_checkpoint(const WeightsSource& source, Log& log) {
    const auto checkpoint =
        std::make_shared<const train::Checkpoint>(train::open_checkpoint(source.path, source.choice, log));
    train::Weights weights = {.net = checkpoint->text("net")};
    if (checkpoint->metadata().contains("description")) {
        weights.description = checkpoint->text("description");
    }
    weights.padding = padding_in(*checkpoint);
    weights.tensors = train::weights_among(checkpoint->tensors());
    std::string prefix;
    if (source.prefers_average && checkpoint->metadata().contains(train::kAveragedKey)) {
        log.info("{}: taking the running mean of the weights", checkpoint->name());
        prefix = train::kAveragePrefix;
    }
    weights.read = [checkpoint, prefix](const train::TensorInfo& tensor, std::span<float> values) {
        checkpoint->read({prefix + tensor.name, tensor.shape}, values);
    };
    return {std::move(weights), checkpoint->name(), checkpoint->count("step"),
            checkpoint->metadata().contains(train::kValidationShareKey)
                ? checkpoint->real(train::kValidationShareKey)
                : 0};
}

}  // namespace

train::NetFile open_net_file(const std::string& path, const std::optional<std::string>& net) {
    // A PyTorch file is a zip, and the first weights of a net without a header can look like any short magic.
    Contents contents = {.kind_of = kind_of_net_member, .is_plain = train::looks_like_state_dict};
    if (lower_extension(path) == ".bin") {
        contents.is_plain = [](std::span<const std::byte> start) { return !starts_as_gzip_or_zstd(start); };
    }
    return {path, ByteReader(path, contents), net};
}

train::FoundWeights convert_to(const std::optional<std::string>& wanted, train::FoundWeights found,
                               std::optional<uint64_t> seed, Log& log) {
    if (!wanted) {
        return found;
    }
    const Family& family = family_of(*wanted);
    const std::string held = found.weights.net;
    const std::string stated = family.catalogue->resolve(*wanted, Options());
    const std::string differences = family.catalogue->difference(held, stated).value_or("");
    if (const std::optional<std::string> net = converted_net(held, stated)) {
        log.info("{}: converting the net {} to {}{}", found.file, train::short_net_name(held),
                 train::short_net_name(*net),
                 differences.empty() ? "" : " (in the first, " + differences + ")");
        found.weights = family.conversion.convert(found.weights, *net, seed);
    } else if (held != stated) {
        throw Error("{}: holds the net {}, not {}{}", found.file, train::short_net_name(held),
                    train::short_net_name(stated), differences.empty() ? "" : ": " + differences);
    }
    return found;
}

train::FoundWeights find_weights(const WeightsSource& source, Log& log) {
    std::optional<train::NetFile> file = open_engine_file(source.path, source.net);
    if (!file) {
        train::FoundWeights found = weights_in_checkpoint(source, log);
        const std::string& held = found.weights.net;
        // A recipe's other flags may have added shape options to a net that it names without any.
        const std::string stated =
            source.net ? family_of(*source.net).catalogue->resolve(*source.net, Options()) : held;
        if (held.starts_with(stated + ":") && !converted_net(held, stated)) {
            return found;
        }
        return convert_to(source.net, std::move(found), source.seed, log);
    }
    if (source.choice.step || source.choice.wants_best) {
        throw UsageError("{} is not a run, so it has no checkpoints to choose from", file->bytes.name());
    }
    if (is_pytorch_file(*file)) {
        return {weights_in_pytorch_file(*file), file->bytes.name(), std::nullopt};
    }
    return weights_in_engine_file(*file, source, log);
}

std::vector<std::string> net_format_names() {
    return map_to_vector(all_net_formats(), &train::NetFormat::name);
}

bool is_for_training(const std::string& path, const std::optional<std::string>& stated) {
    const std::optional<std::string> wanted = stated ? stated : format_implied_by(path);
    return wanted == kCheckpointFormatName || wanted == kPytorchFormatName;
}

std::string choose_net_format(const std::string& net, const std::string& path,
                              const std::optional<std::string>& stated) {
    const std::optional<std::string> wanted = stated ? stated : format_implied_by(path);
    if (is_for_training(path, wanted)) {
        return *wanted;
    }
    const train::NetFormat own = formats_of(net).format_of(net);
    if (wanted == own.float_format) {
        return own.float_format;
    }
    if (!stated && own.takes_any_name) {
        return own.name;
    }
    if (!wanted) {
        refuse_foreign_name(path);
    }
    if (wanted && wanted != own.name) {
        throw UsageError("{}: the net {} is written as {}, not {}; {}give --output-format {}", path, net,
                         own.name, *wanted, stated ? "" : fmt::format("name it *{} or ", own.extension),
                         own.name);
    }
    return own.name;
}

std::vector<train::OutputNetFile> files_to_write(const std::string& net, const std::string& format,
                                                 const std::string& path) {
    if (format == kCheckpointFormatName) {
        return {{path, "an exported checkpoint", is_exported_checkpoint}};
    }
    if (format == kPytorchFormatName) {
        return {{path, "an exported PyTorch file", [](train::NetFile& file) {
                     return train::is_own_state_dict(file.bytes.peek(ByteSource::kStartBytes));
                 }}};
    }
    return formats_of(net).files_of(net, path);
}

train::ExportReport write_weights(const train::Weights& weights, const std::string& format,
                                  const train::ExportRequest& request) {
    refuse_unsupported(request, format);
    if (format != kCheckpointFormatName && format != kPytorchFormatName) {
        train::ExportRequest in_format = request;
        in_format.format = format;
        return formats_of(weights.net).write(weights, in_format);
    }
    if (request.table_path) {
        throw UsageError("a table lists an engine's answers, so it cannot come with a {} file", format);
    }
    if (format == kPytorchFormatName) {
        const PytorchFiles& files = pytorch_files_of(weights.net);
        if (!files.write) {
            throw UsageError("the net {} is not written as one PyTorch file", weights.net);
        }
        files.write(weights, request.path);
        train::ExportReport report;
        if (weights.description) {
            report.warnings.emplace_back(
                "the pytorch format has no place for a description, so it is left out");
        }
        return report;
    }
    std::error_code ignored;
    if (request.path == "-" || std::filesystem::is_other(request.path, ignored)) {
        throw UsageError("{}: a checkpoint can be written only to a regular file", request.path);
    }
    train::Metadata metadata = {{"net", weights.net}, {"step", "0"}};
    if (weights.description) {
        metadata["description"] = *weights.description;
    }
    if (!weights.padding.empty()) {
        metadata["padding"] = padding_as_text(weights.padding);
    }
    train::write_checkpoint(request.path, metadata, weights.tensors, weights.read);
    return {};
}

ChessNetFile open_chess_net(const std::string& path, const std::optional<std::string>& net,
                            std::string_view net_flag, Log& log) {
    if (path == "-") {
        throw UsageError("the net cannot come from standard input, where the positions come");
    }
    std::optional<train::NetFile> file = open_engine_file(path, net);
    if (!file) {
        throw Error("{}: a {}, not an engine's net; ckpt-export makes one from a run or a checkpoint", path,
                    is_folder(path) ? "folder" : "checkpoint");
    }
    if (is_pytorch_file(*file)) {
        throw Error("{}: a PyTorch file, not an engine's net; ckpt-export makes one from it", path);
    }
    file->net_flag = net_flag;
    complete_net(*file);
    const Family& family = family_of_file(*file, log);
    if (!family.load_chess_net) {
        throw UsageError("{}: a {} net does not play chess", path, family.name);
    }
    return {std::move(*file), &family};
}

std::unique_ptr<search::ChessNet> load_chess_net(const std::string& path,
                                                 const std::optional<std::string>& net, Log& log) {
    ChessNetFile opened = open_chess_net(path, net, "--net", log);
    return opened.family->load_chess_net(opened.file);
}

}  // namespace plyline
