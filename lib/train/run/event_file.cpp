#include "train/run/event_file.h"

#include <absl/crc/crc32c.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>
#include <tuple>

#include "core/bytes.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "train/run/event.pb.h"

namespace plyline::train {
namespace {

// TensorBoard reads files with "tfevents" in their names, in the order of those names.
constexpr std::string_view kEventFileStem = "events.out.tfevents.";
constexpr std::string_view kEventFileEnding = ".plyline";

constexpr std::string_view kEventFileVersion = "brain.Event:2";

// A record is a length, its checksum, an event, and that one's checksum.
constexpr size_t kRecordHeadBytes = sizeof(uint64_t) + sizeof(uint32_t);
constexpr uint64_t kLongestEvent = 4096;

// CRC-32C, rotated and offset as the TFRecord format has it.
uint32_t masked_crc(std::string_view bytes) {
    constexpr uint32_t kMaskOffset = 0xA282EAD8;
    return std::rotr(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), 15) + kMaskOffset;
}

std::string_view text_of(const fmt::memory_buffer& buffer) {
    return {buffer.data(), buffer.size()};
}

template <typename Number>
void put_fixed(fmt::memory_buffer& out, Number number) {
    out.append(std::bit_cast<std::array<char, sizeof number>>(number));
}

// Valid until the next call. One message is used again and again, and starts with room for any usual line of
// metrics, so that a step allocates nothing.
tensorboard::Event& new_event(double wall_time, uint64_t step) {
    thread_local tensorboard::Event event = [] {
        constexpr size_t kRoom = 64;
        tensorboard::Event roomy;
        for (size_t index = 0; index < kRoom; ++index) {
            roomy.mutable_summary()->add_scalars()->mutable_tag()->reserve(kRoom);
        }
        return roomy;
    }();
    event.Clear();
    event.set_wall_time(wall_time);
    event.set_step(step);
    return event;
}

void put_scalar(tensorboard::Summary& summary, std::string_view tag, double number) {
    tensorboard::Summary::Scalar& scalar = *summary.add_scalars();
    scalar.mutable_tag()->assign(tag);
    scalar.set_value(static_cast<float>(number));
}

void put_record(fmt::memory_buffer& records, const tensorboard::Event& event) {
    const size_t size = event.ByteSizeLong();
    put_fixed<uint64_t>(records, size);
    put_fixed(records, masked_crc(text_of(records).substr(records.size() - sizeof(uint64_t))));
    const size_t start = records.size();
    records.resize(start + size);
    std::ignore = event.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(&records[start]));
    put_fixed(records, masked_crc(text_of(records).substr(start)));
}

// Reads bytes that their checksum follows. False if they are torn.
bool read_checked(std::istream& file, size_t size, std::string& bytes) {
    uint32_t crc = 0;
    bytes.resize(size);
    file.read(bytes.data(), static_cast<std::streamsize>(size));
    file.read(reinterpret_cast<char*>(&crc), sizeof crc);
    return file && crc == masked_crc(bytes);
}

// Where the last whole record of metrics up to that step ends, or 0 if there is none.
uint64_t bytes_up_to(const std::string& path, uint64_t last_step) {
    std::ifstream file(path, std::ios::binary);
    uint64_t kept = 0;
    uint64_t place = 0;
    for (std::string bytes; read_checked(file, sizeof(uint64_t), bytes);) {
        const auto size = load_little<uint64_t>(reinterpret_cast<const std::byte*>(bytes.data()));
        if (size > kLongestEvent || !read_checked(file, size, bytes)) {
            break;
        }
        place += kRecordHeadBytes + size + sizeof(uint32_t);
        if (tensorboard::Event event;
            event.ParseFromString(bytes) && event.has_summary() && event.step() <= last_step) {
            kept = place;
        }
    }
    if (!file.is_open() || file.bad()) {
        throw_system_error(path, "cannot read");
    }
    return kept;
}

// By serial number, the newest first.
std::map<uint64_t, std::string, std::greater<>> find_event_files(const std::string& run) {
    std::map<uint64_t, std::string, std::greater<>> files;
    for (const auto& entry : std::filesystem::directory_iterator(run)) {
        const std::string name = entry.path().stem();
        if (name.starts_with(kEventFileStem) && entry.path().extension() == kEventFileEnding) {
            if (const std::optional<uint64_t> serial = parse_count(name.substr(kEventFileStem.size()))) {
                files[*serial] = entry.path();
            }
        }
    }
    return files;
}

// A trainer that is killed again and again before it saves leaves one such file each time.
void remove_old_empty_files(const std::map<uint64_t, std::string, std::greater<>>& files) {
    constexpr size_t kSparedFiles = 8;
    for (const auto& [unused, path] : files | std::views::drop(kSparedFiles)) {
        std::error_code ignored;
        if (std::filesystem::file_size(path, ignored) == 0) {
            std::filesystem::remove(path, ignored);
        }
    }
}

double seconds_since_1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

void encode_metrics_event(const Metrics& metrics, double wall_time, fmt::memory_buffer& records) {
    tensorboard::Event& event = new_event(wall_time, metrics.step);
    tensorboard::Summary& summary = *event.mutable_summary();
    put_scalar(summary, "loss", metrics.loss);
    if (metrics.validation_loss) {
        put_scalar(summary, "validation_loss", *metrics.validation_loss);
    }
    put_scalar(summary, "lr", metrics.learning_rate);
    put_scalar(summary, "epoch", metrics.epoch);
    if (metrics.passes) {
        put_scalar(summary, "passes", *metrics.passes);
    }
    if (metrics.step > 0) {
        put_scalar(summary, "samples_per_second", metrics.samples_per_second);
        put_scalar(summary, "wait_share", metrics.wait_share);
    }
    for (const Figure& figure : metrics.figures) {
        put_scalar(summary, figure.name, figure.value);
    }
    put_record(records, event);
}

EventFile::EventFile(const std::string& run, uint64_t resumed_step) {
    const auto earlier = find_event_files(run);
    const uint64_t serial = earlier.empty() ? 1 : earlier.begin()->first + 1;
    for (const auto& [unused, path] : earlier) {
        const uint64_t kept = resumed_step > 0 ? bytes_up_to(path, resumed_step) : 0;
        // One that has nothing left stays for now, empty: a running TensorBoard is stuck if the file that it
        // reads goes.
        if (truncate(path.c_str(), static_cast<off_t>(kept)) != 0) {
            throw_system_error(path, "cannot shorten");
        }
        if (kept > 0) {
            break;
        }
    }
    remove_old_empty_files(earlier);

    path_ = std::filesystem::path(run) / fmt::format("{}{:010}{}", kEventFileStem, serial, kEventFileEnding);
    file_ = open_path(path_, O_WRONLY | O_CREAT | O_EXCL);
    fmt::memory_buffer records;
    const double now = seconds_since_1970();
    tensorboard::Event& version = new_event(now, 0);
    version.set_file_version(kEventFileVersion);
    put_record(records, version);
    tensorboard::Event& start = new_event(now, resumed_step > 0 ? resumed_step + 1 : 0);
    start.mutable_session_log()->set_status(tensorboard::SessionLog::START);
    put_record(records, start);
    write_all(file_.get(), std::as_bytes(std::span(records.data(), records.size())), path_);
}

void EventFile::append(const Metrics& metrics) {
    fmt::memory_buffer record;
    encode_metrics_event(metrics, seconds_since_1970(), record);
    write_all(file_.get(), std::as_bytes(std::span(record.data(), record.size())), path_);
}

void EventFile::sync() {
    sync_data(file_.get(), path_);
}

}  // namespace plyline::train
