#include "nnue/engine/net_formats.h"

#include "chess/fen.h"
#include "chess/varied_positions.h"
#include "core/error.h"
#include "nnue/engine/bullet_file.h"
#include "nnue/engine/export_report.h"
#include "nnue/engine/stockfish_file.h"
#include "search/question.h"

namespace plyline::nnue {
namespace {

constexpr size_t kCheckedPositions = 1000;
constexpr std::string_view kDefaultDescription = "Trained with plyline.";

train::NetFormat format_of_lineage(Lineage lineage) {
    return lineage == Lineage::bullet ? train::NetFormat{"bullet", ".bin"}
                                      : train::NetFormat{"nnue", ".nnue"};
}

bool is_named_for(Lineage lineage, const train::NetFile& file) {
    return file.path.ends_with(format_of_lineage(lineage).extension);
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

void write_integer_net(const IntegerNet& net, const std::string& path, OutputFile& output) {
    if (net.shape.lineage == Lineage::stockfish) {
        write_stockfish_file(net, output);
        return;
    }
    write_bullet_file(net, output);
    if (!output.is_direct()) {
        // It appears first, so that whoever watches for the net finds both.
        OutputFile shape_file(shape_file_path(path));
        write_shape_file(net.shape, shape_file);
        output.flush();
        shape_file.commit();
    }
}

class NnueFormats final : public train::NetFormats {
public:
    std::vector<train::NetFormat> all() const override {
        return {format_of_lineage(Lineage::stockfish), format_of_lineage(Lineage::bullet)};
    }

    train::NetFormat format_of(const std::string& net) const override {
        return format_of_lineage(parse_shape(net).lineage);
    }

    bool recognises(train::NetFile& file) const override {
        return is_stockfish_file(file) || has_shape_file(file) || is_named_for(Lineage::stockfish, file) ||
               is_named_for(Lineage::bullet, file);
    }

    train::Weights read(train::NetFile& file) const override { return dequantise(read_integer_net(file)); }

    train::ExportReport write(const train::Weights& weights,
                              const train::ExportRequest& request) const override {
        OutputFile output(request.path);
        std::optional<OutputFile> table;
        if (request.table_path) {
            table.emplace(*request.table_path);
        }
        const std::vector<chess::Position> positions = positions_to_check(request);
        const FloatNet floats(weights);
        QuantisedNet quantised = quantise(floats);
        quantised.net.description = weights.description.value_or(std::string(kDefaultDescription));
        const std::vector<Comparison> comparisons = compare_nets(floats, quantised.net, positions);

        train::ExportReport report = report_export(quantised, comparisons);
        if (weights.description && floats.shape().lineage == Lineage::bullet) {
            report.warnings.emplace_back(
                "the bullet format has no place for a description, so it is left out");
        }
        write_integer_net(quantised.net, request.path, output);
        output.commit();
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

IntegerNet read_integer_net(train::NetFile& file) {
    // Other engines' authors call their headerless nets .nnue too, so the name counts last.
    const bool is_described = file.net || has_shape_file(file);
    if (is_stockfish_file(file) || (!is_described && is_named_for(Lineage::stockfish, file))) {
        return read_stockfish_file(file);
    }
    return read_bullet_file(file);
}

}  // namespace plyline::nnue
