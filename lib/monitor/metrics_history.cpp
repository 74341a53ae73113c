#include "monitor/metrics_history.h"

#include <algorithm>

#include "core/file_system.h"
#include "core/text.h"
#include "train/run/metrics_file.h"

namespace plyline::monitor {
namespace {

constexpr uint64_t kLongestBacklog = uint64_t{4} << 20;  // About 25,000 lines.
constexpr uint64_t kWholeTailBytes = uint64_t{128} << 10;
constexpr uint64_t kBacklogSamples = 1200;
constexpr uint64_t kSampleBytes = 2048;
constexpr uint64_t kPieceBytes = uint64_t{256} << 10;
constexpr uint64_t kLandmarkBytes = 256;

// Hands over the whole lines that start in [from, end) and end before `end`, many at a time. Returns the
// offset after the last.
template <typename Take>
uint64_t read_whole_lines(const InputFile& file, uint64_t from, uint64_t end, const Take& take) {
    bool is_inside_line = from > 0;
    uint64_t taken = from;
    std::string piece;
    for (uint64_t place = from - (is_inside_line ? 1 : 0); place < end;) {
        piece.resize(std::min(kPieceBytes, end - place));
        file.read_at(place, std::as_writable_bytes(std::span(piece)));
        const size_t last = piece.rfind('\n');
        if (last == std::string::npos) {
            place += piece.size();
            is_inside_line = true;
            continue;
        }
        const size_t first = is_inside_line ? piece.find('\n') + 1 : 0;
        take(std::string_view(piece).substr(first, last + 1 - first));
        place += last + 1;
        taken = place;
        is_inside_line = false;
    }
    return taken;
}

void find_validation_losses(std::string_view lines, Curve& curve) {
    constexpr std::string_view kKey = "validation_loss";
    for (size_t key = lines.find(kKey); key != std::string_view::npos; key = lines.find(kKey, key + 1)) {
        const size_t start = lines.rfind('\n', key) + 1;
        key = lines.find('\n', key);
        const std::optional<train::Metrics> line = train::parse_metrics(lines.substr(start, key - start));
        if (line && line->validation_loss) {
            curve.add(line->samples, *line->validation_loss);
        }
    }
}

}  // namespace

bool MetricsHistory::refresh() {
    if (!is_file(path_)) {
        forget();
        return false;
    }
    const InputFile file(path_);
    if (file.size() < offset_ || bytes_before_offset(file) != landmark_) {
        forget();
    }
    const uint64_t before = offset_;
    try {
        if (file.size() - offset_ > kLongestBacklog) {
            sample_backlog(file, file.size() - kWholeTailBytes);
        }
        offset_ = read_whole_lines(file, offset_, file.size(), [&](std::string_view lines) {
            for (const std::string_view line : split(lines, '\n')) {
                take_line(line, true);
            }
        });
        landmark_ = bytes_before_offset(file);
    } catch (...) {
        forget();
        throw;
    }
    return offset_ != before;
}

void MetricsHistory::forget() {
    *this = MetricsHistory(path_, validations_);
}

std::string MetricsHistory::bytes_before_offset(const InputFile& file) const {
    std::string bytes(std::min(offset_, kLandmarkBytes), '\0');
    file.read_at(offset_ - bytes.size(), std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

void MetricsHistory::sample_backlog(const InputFile& file, uint64_t end) {
    const uint64_t stride = (end - offset_) / kBacklogSamples;
    for (uint64_t sample = 0; sample < kBacklogSamples; ++sample) {
        const uint64_t from = offset_ + sample * stride;
        read_whole_lines(file, from, from + kSampleBytes, [&](std::string_view lines) {
            for (const std::string_view line : split(lines, '\n')) {
                take_line(line, validations_ == Validations::sampled);
            }
        });
    }
    if (validations_ == Validations::all) {
        end = read_whole_lines(file, offset_, end, [&](std::string_view lines) {
            find_validation_losses(lines, curves_.validation_loss);
        });
    }
    offset_ = end;
}

void MetricsHistory::take_line(std::string_view line, bool takes_validation) {
    if (trim(line).empty()) {
        return;
    }
    const std::optional<train::Metrics> metrics = train::parse_metrics(line);
    if (!metrics) {
        ++damaged_lines_;
        return;
    }
    if (metrics->validation_loss && takes_validation) {
        curves_.validation_loss.add(metrics->samples, *metrics->validation_loss);
    }
    // Step 0 has trained on nothing.
    if (metrics->step > 0) {
        curves_.loss.add(metrics->samples, metrics->loss);
        curves_.speed.add(metrics->samples, metrics->samples_per_second);
        curves_.learning_rate.add(metrics->samples, metrics->learning_rate);
    }
}

}  // namespace plyline::monitor
