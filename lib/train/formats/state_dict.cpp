#include "train/formats/state_dict.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/ranges.h>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "train/formats/pickle.h"
#include "train/formats/zip_members.h"

namespace plyline::train {
namespace {

constexpr uint64_t kLargestPickle = uint64_t{64} << 20;
constexpr size_t kLongestTensorName = 1024;
// A pickle can use one dictionary many times, so a short one can name millions.
constexpr size_t kMostNamedValues = size_t{1} << 16;
constexpr size_t kDeepestPickle = 100;
constexpr uint64_t kMostTensorValues = uint64_t{1} << 34;
constexpr size_t kMostTensorAxes = 16;
// The old format starts with a pickle of this 10-byte integer.
constexpr std::string_view kLegacyTorchMark = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

template <typename Value>
float load_as_float(const std::byte* bytes) {
    return static_cast<float>(load_little<Value>(bytes));
}

float load_bfloat16_as_float(const std::byte* bytes) {
    return std::bit_cast<float>(uint32_t{load_little<uint16_t>(bytes)} << 16);
}

float load_half_as_float(const std::byte* bytes) {
    const auto bits = load_little<uint16_t>(bytes);
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const int significand = exponent == 0 ? 2 * fraction : 1024 + fraction;
    const float size = exponent == 31 ? INFINITY : std::ldexp(static_cast<float>(significand), exponent - 25);
    return (bits >> 15) == 0 ? size : -size;
}

struct StorageType {
    std::string_view name;
    size_t size;
    float (*load)(const std::byte*);
};

constexpr auto kStorageTypes = std::to_array<StorageType>({
    {"torch.FloatStorage", 4, load_as_float<float>},
    {"torch.DoubleStorage", 8, load_as_float<double>},
    {"torch.HalfStorage", 2, load_half_as_float},
    {"torch.BFloat16Storage", 2, load_bfloat16_as_float},
    {"torch.LongStorage", 8, load_as_float<int64_t>},
    {"torch.IntStorage", 4, load_as_float<int32_t>},
    {"torch.ShortStorage", 2, load_as_float<int16_t>},
    {"torch.CharStorage", 1, load_as_float<int8_t>},
    {"torch.ByteStorage", 1, load_as_float<uint8_t>},
    {"torch.BoolStorage", 1, load_as_float<uint8_t>},
});

const Pickle::Node& pickled_member(const Pickle& pickle, Pickle::Id sequence, size_t index) {
    if (pickle[sequence].kind != Pickle::Kind::kSequence || index >= pickle[sequence].items.size()) {
        throw Error("the description of a tensor is damaged");
    }
    return pickle[pickle[sequence].items[index]];
}

// Real ones are a few digits long.
std::string storage_key(const Pickle::Node& key) {
    return key.text.substr(0, kLongestTensorName);
}

// A reference reads ("storage", type, key, device, count).
size_t storage_type_of(const Pickle& pickle, const Pickle::Node& reference) {
    const std::string& name = pickled_member(pickle, reference.argument, 1).text;
    const auto* const found = std::ranges::find(kStorageTypes, name, &StorageType::name);
    if (found == kStorageTypes.end()) {
        throw Error("it has a tensor of type {:?}, which is not a real number",
                    name.substr(0, kLongestTensorName));
    }
    return static_cast<size_t>(found - kStorageTypes.begin());
}

}  // namespace

// Walks a pickle's dictionaries and modules, and lists the tensors and integers in them.
class StateDict::Finder {
public:
    Finder(const Pickle& pickle, StateDict& found) : pickle_(pickle), found_(found) {}

    void visit(const Pickle::Node& node, const std::string& path) {
        if (++visits_ > Pickle::kMostNodes || path.size() > kLongestTensorName ||
            open_.size() > kDeepestPickle) {
            throw Error("its dictionaries are nested too deeply");
        }
        if (found_.tensors_.size() + found_.integers_.size() > kMostNamedValues) {
            throw Error("it has more than {} tensors and numbers", format_count(kMostNamedValues));
        }
        if (std::ranges::find(open_, &node) != open_.end()) {
            return;
        }
        open_.push_back(&node);
        const std::string& callee = pickle_[node.callee].text;
        if (node.kind == Pickle::Kind::kInteger) {
            found_.integers_[path] = node.integer;
        } else if (callee.starts_with("torch._utils._rebuild_parameter")) {
            visit(pickled_member(pickle_, node.argument, 0), path);
        } else if (callee == "torch._utils._rebuild_tensor_v2" || callee == "torch._utils._rebuild_tensor") {
            add_tensor(node.argument, path);
        } else if (node.kind == Pickle::Kind::kDictionary || node.kind == Pickle::Kind::kCall) {
            visit_items(node, path);
            visit_module(pickle_[node.state], path);
        }
        open_.pop_back();
    }

private:
    void visit_items(const Pickle::Node& dictionary, const std::string& path) {
        for (size_t index = 0; index + 1 < dictionary.items.size(); index += 2) {
            const Pickle::Node& key = pickle_[dictionary.items[index]];
            const std::string name =
                key.kind == Pickle::Kind::kInteger ? std::to_string(key.integer) : key.text;
            visit(pickle_[dictionary.items[index + 1]],
                  path.empty() ? name : fmt::format("{}.{}", path, name));
        }
    }

    void visit_module(const Pickle::Node& state, const std::string& path) {
        visits_ += state.items.size();
        for (size_t index = 0; index + 1 < state.items.size(); index += 2) {
            const std::string& key = pickle_[state.items[index]].text;
            if (key == "_parameters" || key == "_buffers" || key == "_modules") {
                visit(pickle_[state.items[index + 1]], path);
            }
        }
    }

    static size_t count_in(const Pickle::Node& node) {
        if (node.kind != Pickle::Kind::kInteger || node.integer < 0 ||
            std::cmp_greater(node.integer, kMostTensorValues)) {
            throw Error("a tensor has an impossible size");
        }
        return static_cast<size_t>(node.integer);
    }

    std::vector<size_t> counts_in(const Pickle::Node& sequence) const {
        if (sequence.items.size() > kMostTensorAxes) {
            throw Error("a tensor has more than {} axes", kMostTensorAxes);
        }
        return map_to_vector<size_t>(sequence.items, [&](Pickle::Id id) { return count_in(pickle_[id]); });
    }

    // The arguments are (storage, offset, shape, strides, ...).
    void add_tensor(Pickle::Id arguments, const std::string& path) {
        const Pickle::Node& storage = pickled_member(pickle_, arguments, 0);
        const TensorInfo tensor{path, counts_in(pickled_member(pickle_, arguments, 2))};
        const Layout layout{.storage = storage_key(pickled_member(pickle_, storage.argument, 2)),
                            .type = storage_type_of(pickle_, storage),
                            .offset = count_in(pickled_member(pickle_, arguments, 1)),
                            .strides = counts_in(pickled_member(pickle_, arguments, 3))};
        double size = 1;
        for (const size_t extent : tensor.shape) {
            size *= static_cast<double>(extent);
        }
        if (size > static_cast<double>(kMostTensorValues) || layout.strides.size() != tensor.shape.size()) {
            throw Error("tensor {:?} has an impossible size", path);
        }
        found_.tensors_.push_back(tensor);
        found_.layouts_.push_back(layout);
    }

    const Pickle& pickle_;
    StateDict& found_;
    std::vector<const Pickle::Node*> open_;
    size_t visits_ = 0;
};

bool looks_like_state_dict(std::span<const std::byte> start) {
    const std::string_view text = as_text(start);
    return text.starts_with("PK\x03\x04")
               ? text.find("/data.pkl") != std::string_view::npos
               : text.substr(0, 32).find(kLegacyTorchMark) != std::string_view::npos;
}

StateDict::StateDict(const std::string& path) : file_(path) {
    try {
        if (!file_.is_regular()) {
            throw Error("a PyTorch file cannot be read from a pipe");
        }
        std::vector<std::byte> start(std::min<uint64_t>(file_.size(), kStateDictStartSize));
        file_.read_at(0, start);
        if (as_text(start).starts_with("PK")) {
            open_zip();
        } else if (looks_like_state_dict(start)) {
            open_legacy();
        } else {
            throw Error("it is not a file of torch.save");
        }
    } catch (const Error& error) {
        throw Error("{}: {}", name(), error.what());
    }
}

std::vector<std::byte> StateDict::read_storage(const Storage& storage, std::string_view what) const {
    if (storage.member.empty()) {
        std::vector<std::byte> bytes(storage.size);
        file_.read_at(storage.offset, bytes);
        return bytes;
    }
    try {
        return read_zip_member(file_, storage.member);
    } catch (const Error& cause) {
        throw Error("{} is damaged: {}", what, cause.what());
    }
}

void StateDict::open_zip() {
    std::optional<Storage> description;
    for (const auto& [path, size] : list_zip(file_)) {
        const Storage member = {.member = path, .size = size};
        const std::string inner = path.substr(path.find('/') + 1);
        if (inner == "data.pkl") {
            description = member;
        } else if (inner.starts_with("data/")) {
            storages_[inner.substr(std::string_view("data/").size())] = member;
        } else if (inner == "constants.pkl") {
            throw Error("it is a TorchScript archive; save the module's state_dict() instead");
        } else if (inner == "byteorder" && member.size == std::string_view("big").size()) {
            throw Error("it was saved on a big-endian machine");
        }
    }
    if (!description) {
        throw Error("it is a zip archive, but not one of torch.save");
    }
    if (description->size > kLargestPickle) {
        throw Error("its pickle is larger than {} bytes", kLargestPickle);
    }
    const std::vector<std::byte> bytes = read_storage(*description, "its pickle");
    std::span<const std::byte> rest = bytes;
    const Pickle pickle(rest);
    Finder(pickle, *this).visit(pickle.root(), "");
}

// Five pickles: the mark, a version, the machine, the object and its storages' keys. Then for each key a
// count of elements, and the elements.
void StateDict::open_legacy() {
    std::vector<std::byte> front(std::min(file_.size(), kLargestPickle));
    file_.read_at(0, front);
    std::span<const std::byte> rest = front;
    for (int header = 0; header < 3; ++header) {
        const Pickle skipped(rest);
    }
    const Pickle object(rest);
    Finder(object, *this).visit(object.root(), "");

    std::map<std::string, size_t> element_sizes;
    for (const Pickle::Node& node : object.nodes()) {
        if (node.kind == Pickle::Kind::kReference &&
            pickled_member(object, node.argument, 0).text == "storage") {
            element_sizes[storage_key(pickled_member(object, node.argument, 2))] =
                kStorageTypes[storage_type_of(object, node)].size;
        }
    }
    const Pickle keys(rest);
    uint64_t offset = front.size() - rest.size();
    for (const Pickle::Id id : keys.root().items) {
        const auto element_size = element_sizes.find(storage_key(keys[id]));
        if (element_size == element_sizes.end()) {
            throw Error("it is damaged: it has data that no tensor uses");
        }
        uint64_t count = 0;
        if (file_.size() - offset < sizeof count) {
            throw Error("truncated: it ends within a tensor's data");
        }
        file_.read_at(offset, std::as_writable_bytes(std::span(&count, 1)));
        offset += sizeof count;
        if (count > (file_.size() - offset) / element_size->second) {
            throw Error("truncated: it ends within a tensor's data");
        }
        storages_[element_size->first] = {.offset = offset, .size = count * element_size->second};
        offset += count * element_size->second;
    }
}

std::optional<int64_t> StateDict::integer(const std::string& key) const {
    const auto found = integers_.find(key);
    return found == integers_.end() ? std::nullopt : std::optional(found->second);
}

void StateDict::read(const TensorInfo& tensor, std::span<float> values) const {
    const auto found = std::ranges::find(tensors_, tensor.name, &TensorInfo::name);
    if (found == tensors_.end()) {
        throw Error("{}: it has no tensor '{}'", name(), tensor.name);
    }
    if (found->shape != tensor.shape || values.size() != tensor.size()) {
        throw Error("{}: tensor '{}' has the shape {}, and the net needs {}", name(), tensor.name,
                    found->shape, tensor.shape);
    }
    const std::string what = fmt::format("{}: tensor '{}'", name(), tensor.name);
    const Layout& layout = layouts_[static_cast<size_t>(found - tensors_.begin())];
    const auto storage = storages_.find(layout.storage);
    if (storage == storages_.end()) {
        throw Error("{} has no data", what);
    }
    const std::vector<std::byte> bytes = read_storage(storage->second, what);
    const StorageType& type = kStorageTypes[layout.type];
    const size_t elements = bytes.size() / type.size;

    std::vector<size_t> place(tensor.shape.size());
    uint64_t element = layout.offset;
    for (float& value : values) {
        if (element >= elements) {
            throw Error("{} reaches beyond its data", what);
        }
        value = type.load(&bytes[element * type.size]);
        if (!std::isfinite(value)) {
            throw Error("{} has a value that is not finite", what);
        }
        for (size_t axis = place.size(); axis-- > 0;) {
            element += layout.strides[axis];
            if (++place[axis] < tensor.shape[axis]) {
                break;
            }
            element -= layout.strides[axis] * place[axis];
            place[axis] = 0;
        }
    }
}

}  // namespace plyline::train
