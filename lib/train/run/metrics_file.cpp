#include "train/run/metrics_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/file_system.h"
#include "core/input_file.h"
#include "core/json_input.h"
#include "core/output_file.h"
#include "core/text.h"

namespace plyline::train {
namespace {

bool is_line_up_to(const std::string& line, uint64_t last_step) {
    const nlohmann::json object = parse_json(line);
    const auto step = object.find("step");
    return step != object.end() && step->is_number_unsigned() && step->get<uint64_t>() <= last_step;
}

// The file is replaced only if a line goes, so that "tail -f" mostly carries on.
void trim_metrics(const std::string& path, uint64_t resumed_step) {
    std::ifstream lines(path, std::ios::binary);
    if (!lines) {
        return;
    }
    OutputFile kept(path);
    bool has_changed = false;
    for (std::string line; std::getline(lines, line);) {
        const bool is_kept = resumed_step > 0 && is_line_up_to(line, resumed_step);
        if (is_kept) {
            kept.write(line + "\n");
        }
        has_changed = has_changed || !is_kept || lines.eof();
    }
    if (lines.bad()) {
        throw_system_error(path, "cannot read");
    }
    if (has_changed) {
        kept.commit();
    }
}

}  // namespace

std::string metrics_path(const std::string& run) {
    return std::filesystem::path(run) / "metrics.jsonl";
}

std::optional<Metrics> parse_metrics(std::string_view line) {
    const nlohmann::json object = parse_json(line);
    const auto real = [&](const char* key) {
        const auto value = object.find(key);
        return value != object.end() && value->is_number() ? std::optional(value->get<double>())
                                                           : std::nullopt;
    };
    const auto count = [&](const char* key) {
        const auto value = object.find(key);
        return value != object.end() && value->is_number_unsigned() ? std::optional(value->get<uint64_t>())
                                                                    : std::nullopt;
    };
    if (!count("step") || !real("loss")) {
        return std::nullopt;
    }
    return Metrics{.step = *count("step"),
                   .samples = count("samples").value_or(0),
                   .epoch = real("epoch").value_or(0),
                   .loss = *real("loss"),
                   .learning_rate = real("lr").value_or(0),
                   .samples_per_second = real("samples_per_second").value_or(0),
                   .wait_share = real("wait_share").value_or(0),
                   .seconds = real("seconds").value_or(0),
                   .validation_loss = real("validation_loss"),
                   .passes = real("passes")};
}

std::optional<Metrics> last_metrics(const std::string& path) {
    constexpr uint64_t kLastLinesBytes = 16384;
    if (!is_file(path)) {
        return std::nullopt;
    }
    const InputFile file(path);
    std::string tail(std::min(file.size(), kLastLinesBytes), '\0');
    file.read_at(file.size() - tail.size(), std::as_writable_bytes(std::span(tail)));
    const std::vector<std::string_view> lines = split(tail, '\n');
    for (auto line = lines.rbegin() + 1; line != lines.rend(); ++line) {
        if (const std::optional<Metrics> metrics = parse_metrics(*line)) {
            return metrics;
        }
    }
    return std::nullopt;
}

MetricsFile::MetricsFile(std::string path, uint64_t resumed_step) : path_(std::move(path)) {
    trim_metrics(path_, resumed_step);
    file_ = open_path(path_, O_WRONLY | O_APPEND | O_CREAT);
}

void MetricsFile::append(const Metrics& metrics) {
    fmt::memory_buffer line;
    fmt::format_to(fmt::appender(line),
                   R"({{"step":{},"samples":{},"epoch":{:.6g},"loss":{:.9g},"lr":{:.9g},)"
                   R"("samples_per_second":{:.1f},"wait_share":{:.4f},"seconds":{:.4f})",
                   metrics.step, metrics.samples, metrics.epoch, metrics.loss, metrics.learning_rate,
                   metrics.samples_per_second, metrics.wait_share, metrics.seconds);
    if (metrics.validation_loss) {
        fmt::format_to(fmt::appender(line), R"(,"validation_loss":{:.9g})", *metrics.validation_loss);
    }
    if (metrics.passes) {
        fmt::format_to(fmt::appender(line), R"(,"passes":{:.6g})", *metrics.passes);
    }
    for (const Figure& figure : metrics.figures) {
        fmt::format_to(fmt::appender(line), R"(,"{}":{:.12g})", figure.name, figure.value);
    }
    line.append(std::string_view("}\n"));
    write_all(file_.get(), std::as_bytes(std::span(line.data(), line.size())), path_);
}

void MetricsFile::sync() {
    sync_data(file_.get(), path_);
}

}  // namespace plyline::train
