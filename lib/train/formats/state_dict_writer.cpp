#include <cstdint>
#include <string_view>

#include "core/archive_writer.h"
#include "core/bytes.h"
#include "core/error.h"
#include "train/formats/checkpoint.h"
#include "train/formats/state_dict.h"

namespace plyline::train {
namespace {

constexpr std::string_view kDictionaryStart = "\x80\x02}";

// Writes the few instructions of pickle protocol 2 that describe a dictionary of tensors.
class TensorPickler {
public:
    // Python would make _rebuild_tensor_v2(storage, offset, shape, strides, requires_grad, hooks).
    void add(const TensorInfo& tensor, size_t storage) {
        text(tensor.name);
        bytes_ += "ctorch._utils\n_rebuild_tensor_v2\n((";
        text("storage");
        bytes_ += "ctorch\nFloatStorage\n";
        text(std::to_string(storage));
        text("cpu");
        integer(tensor.size());
        bytes_ += "tQ";
        integer(0);

        std::vector<size_t> strides(tensor.shape.size(), 1);
        for (size_t axis = strides.size(); axis-- > 1;) {
            strides[axis - 1] = strides[axis] * tensor.shape[axis];
        }
        tuple(tensor.shape);
        tuple(strides);
        bytes_ += '\x89';
        bytes_ += "ccollections\nOrderedDict\n)RtRs";
    }

    std::string finish() const { return bytes_ + "."; }

private:
    void with_operand(char code, size_t value) {
        const auto operand = static_cast<uint32_t>(value);
        bytes_ += code;
        bytes_ += as_text(std::as_bytes(std::span(&operand, 1)));
    }

    void integer(size_t value) { with_operand('J', value); }

    void text(std::string_view value) {
        with_operand('X', value.size());
        bytes_ += value;
    }

    void tuple(const std::vector<size_t>& values) {
        bytes_ += '(';
        for (const size_t value : values) {
            integer(value);
        }
        bytes_ += 't';
    }

    std::string bytes_{kDictionaryStart};
};

}  // namespace

bool is_own_state_dict(std::span<const std::byte> start) {
    // Python's pickler notes the dictionary in its memo, by the code "q", and ours does not.
    const std::string_view text = as_text(start);
    const size_t pickle = text.find(kDictionaryStart, text.find("archive/data.pkl"));
    return looks_like_state_dict(start) && pickle != std::string_view::npos &&
           !text.substr(pickle + kDictionaryStart.size()).starts_with('q');
}

void write_state_dict(const std::string& path, std::span<const TensorInfo> tensors,
                      const std::function<void(const TensorInfo&, std::span<float>)>& fill) {
    TensorPickler pickler;
    for (size_t index = 0; index < tensors.size(); ++index) {
        if (tensors[index].size() > INT32_MAX) {
            throw Error("{}: a tensor of 2^31 values or more cannot be written", path);
        }
        pickler.add(tensors[index], index);
    }
    ArchiveWriter archive(path, ArchiveFormat::uncompressed_zip);
    const auto add_text = [&](const std::string& name, std::string_view text) {
        archive.add("archive/" + name, std::as_bytes(std::span(text)));
    };
    add_text("data.pkl", pickler.finish());
    add_text("byteorder", "little");
    PageBuffer<float> room = room_for_largest(tensors);
    for (size_t index = 0; index < tensors.size(); ++index) {
        const std::span<float> values(room.data(), tensors[index].size());
        fill(tensors[index], values);
        archive.add(fmt::format("archive/data/{}", index), std::as_bytes(values));
    }
    add_text("version", "3\n");
    archive.finish();
    archive.commit();
}

}  // namespace plyline::train
