#include "nnue/engine/net_formats.h"

#include <filesystem>

#include "chess/fen.h"
#include "chess/varied_positions.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/same_file.h"
#include "nnue/engine/export_report.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/neuron_order.h"
#include "nnue/engine/raw_file.h"
#include "nnue/engine/sha256.h"
#include "nnue/engine/shape_file.h"
#include "nnue/engine/size_hint.h"
#include "nnue/engine/stockfish_file.h"
#include "search/question.h"
#include "train/net_catalogue.h"

namespace plyline::nnue {
namespace {

constexpr size_t kCheckedPositions = 1000;
constexpr std::string_view kDefaultDescription = "Trained with plyline.";

constexpr std::string_view kRawFormatName = "raw";

train::NetFormat format_of_file(bool needs_shape_file) {
    return {.name = needs_shape_file ? "bullet" : "nnue",
            .extension = needs_shape_file ? ".bin" : ".nnue",
            .can_permute = true,
            .can_name_by_sha = true};
}

// All of a file that must be of this shape, or perhaps its raw.bin.
PageBuffer<std::byte> read_all(train::NetFile& file, const Shape& shape, bool may_be_raw, size_t& size) {
    const bool is_fixed = has_fixed_size(shape);
    // LEB128 can double a number's size.
    PageBuffer<std::byte> bytes(std::max(2 * padded_bytes(shape), raw_bytes(shape)));
    size = file.bytes.read(bytes.span());
    size += count_bytes_left(file.bytes);
    const bool is_raw = size == raw_bytes(shape) && !has_size_of(shape, size);
    if (is_raw && !may_be_raw) {
        throw Error("{}: a raw.bin of floats, not an engine's net; ckpt-export makes one from it",
                    file.bytes.name());
    }
    if (!is_raw && (is_fixed ? !has_size_of(shape, size) : size > bytes.size())) {
        throw Error("{}: has {} bytes, but the net {} has {}{}", file.bytes.name(), format_count(size),
                    train::short_net_name(shape.name), format_count(padded_bytes(shape)),
                    size_hint(size, shape, file.net_flag));
    }
    return bytes;
}

// Other engines' authors call their nets .nnue too, so the name counts last.
bool is_for_stockfish(train::NetFile& file) {
    return is_stockfish_file(file) || (!file.net && !has_shape_file(file) && file.path.ends_with(".nnue"));
}

train::Weights read_weights(train::NetFile& file) {
    if (is_for_stockfish(file)) {
        return dequantise(read_stockfish_file(file));
    }
    const Shape shape = stated_shape(file);
    size_t size = 0;
    const PageBuffer<std::byte> bytes = read_all(file, shape, true, size);
    if (size != raw_bytes(shape) || has_size_of(shape, size)) {
        return dequantise(read_listed_file(shape, file.bytes.name(), bytes.span().first(size)));
    }
    if (shape.is_factorised && !has_shape_file(file)) {
        throw Error(
            "{}: bullet leaves the factoriser out of raw.bin, so this may not be the whole net; take "
            "quantised.bin, or add factors=0 to --net if it was trained without one",
            file.bytes.name());
    }
    return read_raw_file(shape, file.bytes.name(), bytes.span().first(size));
}

std::vector<chess::Position> positions_to_check(const train::ExportRequest& request) {
    if (!request.positions_path) {
        return chess::varied_positions(kCheckedPositions);
    }
    return map_to_vector(search::read_questions(*request.positions_path),
                         [](const search::Question& question) { return question.game.position(); });
}

// As Stockfish names its nets.
std::string path_by_sha(const std::string& folder, const Shape& shape, std::string_view bytes) {
    constexpr size_t kDigits = 12;
    const std::string name =
        "nn-" + sha256_digits(bytes).substr(0, kDigits) + format_of_file(shape.needs_shape_file()).extension;
    return (std::filesystem::path(folder) / name).string();
}

void commit_net(const Shape& shape, std::string_view bytes, const std::string& path, OutputFile& output) {
    output.write(bytes);
    if (shape.needs_shape_file() && !output.is_direct()) {
        // It appears first, so that whoever watches for the net finds both.
        OutputFile shape_file(shape_file_path(path));
        write_shape_file(shape, shape_file);
        output.flush();
        shape_file.commit();
    }
    output.commit();
}

void report_permutation(const NeuronOrder& order, train::ExportReport& report) {
    report.figures.insert(report.figures.end(), {{"idle_groups/before", order.idle_before},
                                                 {"idle_groups/after", order.idle_after}});
    report.lines.push_back(
        fmt::format("permutation: the engine can skip {:.1f}% of the groups of four inputs, not {:.1f}%",
                    100 * order.idle_after, 100 * order.idle_before));
}

class NnueFormats final : public train::NetFormats {
public:
    std::vector<train::NetFormat> all() const override {
        return {format_of_file(false), format_of_file(true), {std::string(kRawFormatName), "raw.bin"}};
    }

    train::NetFormat format_of(const std::string& net) const override {
        const Shape shape = parse_shape(net);
        train::NetFormat format = format_of_file(shape.needs_shape_file());
        if (shape.needs_shape_file()) {
            format.takes_any_name = !shape.file_layout().is_bullets;
            format.float_format = kRawFormatName;
        }
        return format;
    }

    bool recognises(train::NetFile& file) const override {
        return is_stockfish_file(file) || has_shape_file(file) || file.path.ends_with(".nnue") ||
               file.path.ends_with(".bin");
    }

    train::Weights read(train::NetFile& file) const override { return read_weights(file); }

    std::vector<train::OutputNetFile> files_of(const std::string& net,
                                               const std::string& path) const override {
        const Shape shape = parse_shape(net);
        std::vector<train::OutputNetFile> files = {{path, "an NNUE", [shape](train::NetFile& file) {
                                                        return is_stockfish_file(file) ||
                                                               may_be_bullet_file(file, shape);
                                                    }}};
        std::error_code ignored;
        if (shape.needs_shape_file() && path != "-" && !std::filesystem::is_other(path, ignored)) {
            files.push_back({shape_file_path(path), "a shape file", is_shape_file});
        }
        return files;
    }

    train::ExportReport write(const train::Weights& weights,
                              const train::ExportRequest& request) const override {
        // What cannot be written or read should fail before the long work.
        std::optional<OutputFile> output;
        if (!request.names_by_sha) {
            output.emplace(request.path);
        }
        std::optional<OutputFile> table;
        if (request.table_path) {
            if (request.format == kRawFormatName) {
                throw UsageError("a table lists an engine's answers, so it cannot come with a raw file");
            }
            refuse_to_replace(std::array{shape_file_path(request.path)}, *request.table_path,
                              "the net's shape file");
            table.emplace(*request.table_path);
        }
        const std::vector<chess::Position> positions = positions_to_check(request);
        const FloatNet floats(weights);
        const Shape& shape = floats.shape();
        if (request.format == kRawFormatName && output) {
            commit_net(shape, raw_file_bytes(floats), request.path, *output);
            return {};
        }
        QuantisedNet quantised = quantise(floats);
        quantised.net.description = weights.description.value_or(std::string(kDefaultDescription));
        quantised.net.padding = weights.padding;
        std::optional<NeuronOrder> order;
        if (request.permutes) {
            order = find_neuron_order(quantised.net, positions_to_order_by(request.permutation_data));
            permute_neurons(order->old_places, quantised.net);
        }
        const std::vector<Comparison> comparisons = compare_nets(floats, quantised.net, positions);

        if (!request.allows_overflow) {
            refuse_misjudging(request.path, quantised, comparisons);
        }
        // A few positions of the user's prove little.
        if (!request.allows_overflow && request.positions_path) {
            refuse_misjudging(
                request.path, quantised,
                compare_nets(floats, quantised.net, chess::varied_positions(kCheckedPositions)));
        }

        train::ExportReport report = report_export(quantised, comparisons);
        if (order) {
            report_permutation(*order, report);
        }
        if (weights.description && shape.needs_shape_file()) {
            report.warnings.emplace_back(
                "the bullet format has no place for a description, so it is left out");
        }
        const std::string bytes = file_bytes(quantised.net);
        if (request.names_by_sha) {
            report.chosen_path = path_by_sha(request.path, shape, bytes);
            output.emplace(*report.chosen_path);
        }
        commit_net(shape, bytes, report.chosen_path.value_or(request.path), *output);
        if (table) {
            for (size_t index = 0; index < positions.size(); ++index) {
                table->write(
                    fmt::format("{}\t{}\n", comparisons[index].integer.value, to_fen(positions[index])));
            }
            table->commit();
        }
        return report;
    }
};

}  // namespace

const train::NetFormats& net_formats() {
    static const NnueFormats instance;
    return instance;
}

std::string file_bytes(const IntegerNet& net) {
    return net.shape.needs_shape_file() ? listed_file_bytes(net) : stockfish_file_bytes(net);
}

IntegerNet read_integer_net(train::NetFile& file) {
    if (is_for_stockfish(file)) {
        return read_stockfish_file(file);
    }
    const Shape shape = stated_shape(file);
    size_t size = 0;
    const PageBuffer<std::byte> bytes = read_all(file, shape, false, size);
    return read_listed_file(shape, file.bytes.name(), bytes.span().first(size));
}

}  // namespace plyline::nnue
