#include "nnue/engine/net_formats.h"

#include <filesystem>

#include "chess/fen.h"
#include "chess/varied_positions.h"
#include "core/error.h"
#include "core/same_file.h"
#include "nnue/engine/bullet_file.h"
#include "nnue/engine/export_report.h"
#include "nnue/engine/neuron_order.h"
#include "nnue/engine/sha256.h"
#include "nnue/engine/stockfish_file.h"
#include "search/question.h"

namespace plyline::nnue {
namespace {

constexpr size_t kCheckedPositions = 1000;
constexpr std::string_view kDefaultDescription = "Trained with plyline.";

train::NetFormat format_of_file(bool is_headerless) {
    return {.name = is_headerless ? "bullet" : "nnue",
            .extension = is_headerless ? ".bin" : ".nnue",
            .can_permute = true,
            .can_name_by_sha = true};
}

std::vector<chess::Position> positions_to_check(const train::ExportRequest& request) {
    if (!request.positions_path) {
        return chess::varied_positions(kCheckedPositions);
    }
    std::vector<chess::Position> positions;
    for (const search::Question& question : search::read_questions(*request.positions_path)) {
        positions.push_back(question.game.position());
    }
    return positions;
}

// As Stockfish names its nets.
std::string path_by_sha(const std::string& folder, const Shape& shape, std::string_view bytes) {
    constexpr size_t kDigits = 12;
    const std::string name =
        "nn-" + sha256_digits(bytes).substr(0, kDigits) + format_of_file(shape.is_headerless()).extension;
    return (std::filesystem::path(folder) / name).string();
}

void commit_net(const Shape& shape, std::string_view bytes, const std::string& path, OutputFile& output) {
    output.write(bytes);
    if (shape.is_headerless() && !output.is_direct()) {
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
        return {format_of_file(false), format_of_file(true)};
    }

    train::NetFormat format_of(const std::string& net) const override {
        return format_of_file(parse_shape(net).is_headerless());
    }

    bool recognises(train::NetFile& file) const override {
        return is_stockfish_file(file) || has_shape_file(file) || file.path.ends_with(".nnue") ||
               file.path.ends_with(".bin");
    }

    train::Weights read(train::NetFile& file) const override { return dequantise(read_integer_net(file)); }

    std::vector<train::OutputNetFile> files_of(const std::string& net,
                                               const std::string& path) const override {
        const Shape shape = parse_shape(net);
        std::vector<train::OutputNetFile> files = {{path, "an NNUE", [shape](train::NetFile& file) {
                                                        return is_stockfish_file(file) ||
                                                               may_be_bullet_file(file, shape);
                                                    }}};
        std::error_code ignored;
        if (shape.is_headerless() && path != "-" && !std::filesystem::is_other(path, ignored)) {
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
            refuse_to_replace(std::array{shape_file_path(request.path)}, *request.table_path,
                              "the net's shape file");
            table.emplace(*request.table_path);
        }
        const std::vector<chess::Position> positions = positions_to_check(request);
        const FloatNet floats(weights);
        const Shape& shape = floats.shape();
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
        if (weights.description && shape.is_headerless()) {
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
    return net.shape.is_headerless() ? bullet_file_bytes(net) : stockfish_file_bytes(net);
}

IntegerNet read_integer_net(train::NetFile& file) {
    // Other engines' authors call their headerless nets .nnue too, so the name counts last.
    const bool is_described = file.net || has_shape_file(file);
    if (is_stockfish_file(file) || (!is_described && file.path.ends_with(".nnue"))) {
        return read_stockfish_file(file);
    }
    return read_bullet_file(file);
}

}  // namespace plyline::nnue
