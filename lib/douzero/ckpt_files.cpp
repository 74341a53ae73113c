#include "douzero/ckpt_files.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/file_system.h"
#include "douzero/parameters.h"
#include "train/formats/state_dict.h"

namespace plyline::douzero {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCkptSuffix = ".ckpt";
constexpr std::string_view kLandlordFile = "landlord.ckpt";

// The file of `seat` beside that of any seat. Nothing if the name holds no seat's.
std::optional<std::string> file_of_seat(const fs::path& path, doudizhu::Seat seat) {
    std::string name = path.filename();
    for (const doudizhu::Seat named : {doudizhu::kUp, doudizhu::kDown, doudizhu::kLandlord}) {
        if (const size_t start = name.rfind(doudizhu::kSeatNames[named]); start != std::string::npos) {
            name.replace(start, doudizhu::kSeatNames[named].size(), doudizhu::kSeatNames.at(seat));
            return path.parent_path() / name;
        }
    }
    return std::nullopt;
}

std::string prefix_in_model_tar(doudizhu::Seat seat) {
    return fmt::format("model_state_dict.{}.", doudizhu::kSeatNames.at(seat));
}

bool holds_a_net(const train::StateDict& file, const std::string& prefix) {
    const train::TensorInfo first = as_in_pytorch(doudizhu::kLandlord, kRoundKernel);
    return std::ranges::count(file.tensors(), train::TensorInfo{prefix + first.name, first.shape}) > 0;
}

struct SeatFile {
    std::shared_ptr<const train::StateDict> file;
    std::string prefix;
};

std::array<SeatFile, doudizhu::kSeats> open_seat_files(const std::string& path) {
    const auto named = std::make_shared<const train::StateDict>(path);
    const bool holds_all = holds_a_net(*named, prefix_in_model_tar(doudizhu::kLandlord));
    std::array<SeatFile, doudizhu::kSeats> files;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        if (holds_all) {
            files[seat] = {named, prefix_in_model_tar(seat)};
        } else if (const std::optional<std::string> own = file_of_seat(path, seat)) {
            files[seat] = {std::make_shared<const train::StateDict>(*own)};
        } else {
            throw Error("{}: the name must hold 'landlord', so that the other two seats' files can be found",
                        path);
        }
    }
    return files;
}

std::string landlord_output(const std::string& path) {
    if (path == "-") {
        throw UsageError("{} is written as three files, so name a folder and not standard output", kNetName);
    }
    if (!path.ends_with(kCkptSuffix)) {
        return fs::path(path) / kLandlordFile;
    }
    if (file_of_seat(path, doudizhu::kLandlord) != path) {
        throw UsageError("{}: {} is written as three files; name a folder, or the landlord's, such as {}",
                         path, kNetName, kLandlordFile);
    }
    return path;
}

void make_output_folder(const std::string& path) {
    std::error_code failure;
    fs::create_directory(path, failure);
    if (failure) {
        throw_system_error(path, "cannot make the folder", failure.value());
    }
}

bool is_exported_seat(train::NetFile& file) {
    constexpr size_t kTellingBytes = 4096;
    return train::is_own_state_dict(file.bytes.peek(kTellingBytes)) && is_ckpt_file(file.path);
}

class CkptFormats final : public train::NetFormats {
public:
    std::vector<train::NetFormat> all() const override { return {format_of("")}; }

    train::NetFormat format_of(const std::string& /*net*/) const override {
        return {std::string(kNetName), std::string(kCkptSuffix)};
    }

    bool recognises(train::NetFile& file) const override {
        return train::looks_like_state_dict(file.bytes.peek(train::kStateDictStartSize)) &&
               is_ckpt_file(file.path);
    }

    train::Weights read(train::NetFile& file) const override { return read_ckpt_files(file.path, file.net); }

    std::vector<train::OutputNetFile> files_of(const std::string& /*net*/,
                                               const std::string& path) const override {
        std::vector<train::OutputNetFile> files;
        files.reserve(doudizhu::kSeats);
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            files.push_back(
                {*file_of_seat(landlord_output(path), seat), "an exported douzero net", is_exported_seat});
        }
        return files;
    }

    train::ExportReport write(const train::Weights& weights,
                              const train::ExportRequest& request) const override {
        if (request.positions_path || request.table_path) {
            throw UsageError("--positions and --table are for chess nets");
        }
        // All is read first, so that a bad source leaves no mixed set of files.
        std::array<std::vector<std::vector<float>>, doudizhu::kSeats> values;
        size_t count = 0;
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            for (const train::TensorInfo& tensor : seat_tensors(seat)) {
                weights.read(tensor, values[seat].emplace_back(tensor.size()));
                count += tensor.size();
            }
        }
        const std::string landlord = landlord_output(request.path);
        if (landlord != request.path) {
            make_output_folder(request.path);
        }
        train::ExportReport report = {.figures = {{"weights/count", static_cast<int64_t>(count)}}};
        if (weights.description) {
            report.warnings.emplace_back(
                "the douzero format has no place for a description, so it is left out");
        }
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            const std::string path = *file_of_seat(landlord, seat);
            write_seat(path, seat, values[seat]);
            report.lines.push_back(fmt::format("{}: {}", doudizhu::kSeatNames[seat], path));
        }
        return report;
    }

private:
    static void write_seat(const std::string& path, doudizhu::Seat seat,
                           const std::vector<std::vector<float>>& values) {
        std::vector<train::TensorInfo> stored(kTensors);
        for (size_t tensor = 0; tensor < kTensors; ++tensor) {
            stored[tensor] = as_in_pytorch(seat, tensor);
        }
        train::write_state_dict(path, stored, [&](const train::TensorInfo& wanted, std::span<float> out) {
            const auto tensor = std::ranges::find(stored, wanted) - stored.begin();
            copy_transposed(seat_tensors(seat)[tensor], values[tensor], out);
        });
    }
};

}  // namespace

const train::NetFormats& net_formats() {
    static const CkptFormats instance;
    return instance;
}

bool is_ckpt_file(const std::string& path) {
    const train::StateDict file(path);
    return holds_a_net(file, "") || holds_a_net(file, prefix_in_model_tar(doudizhu::kLandlord));
}

train::Weights read_ckpt_files(const std::string& path, const std::optional<std::string>& /*net*/) {
    train::Weights weights = {.net = std::string(kNetName)};
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        std::ranges::copy(seat_tensors(seat), std::back_inserter(weights.tensors));
    }
    weights.read = [files = open_seat_files(path), tensors = weights.tensors](const train::TensorInfo& tensor,
                                                                              std::span<float> values) {
        const auto place = static_cast<size_t>(std::ranges::find(tensors, tensor) - tensors.begin());
        if (place == tensors.size()) {
            throw Error("{}: it has no tensor {} of that shape", files.front().file->name(), tensor.name);
        }
        const SeatFile& source = files[place / kTensors];
        train::TensorInfo stored = as_in_pytorch(place / kTensors, place % kTensors);
        stored.name.insert(0, source.prefix);
        std::vector<float> transposed(stored.size());
        source.file->read(stored, transposed);
        copy_transposed(stored, transposed, values);
    };
    return weights;
}

std::optional<std::string> file_in_folder(const std::string& folder) {
    const fs::path path = fs::path(folder) / kLandlordFile;
    return path_exists(path) ? std::optional(path.string()) : std::nullopt;
}

}  // namespace plyline::douzero
