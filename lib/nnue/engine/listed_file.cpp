#include "nnue/engine/listed_file.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include <zstd.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "nnue/engine/leb128.h"
#include "nnue/engine/stored_order.h"
#include "train/net_catalogue.h"

namespace plyline::nnue {
namespace {

// Calls visit(zero) with a number of the type.
template <typename Visit>
void with_number_type(NumberType type, const Visit& visit) {
    switch (type) {
        case NumberType::i8:
            visit(int8_t{});
            break;
        case NumberType::i16:
            visit(int16_t{});
            break;
        case NumberType::i32:
            visit(int32_t{});
            break;
        case NumberType::f32:
            visit(float{});
            break;
    }
}

// Calls visit(number, zero) for each of a tensor's numbers in the file's order, with one of the file's type.
template <typename Net, typename Visit>
void for_each_stored(Net& net, const StoredTensor& tensor, const Visit& visit) {
    const StoredOrder order(net.shape, tensor);
    with_number_type(tensor.type, [&](auto zero) {
        visit_tensor(net, tensor.role, tensor.layer, [&](auto numbers) {
            order.for_each([&](size_t index) { visit(numbers[index], zero); });
        });
    });
}

size_t filler_bytes(const Filler& filler, size_t place) {
    return filler.kind == Filler::Kind::alignment ? round_up(place, filler.count) - place
                                                  : filler.bytes.size() + filler.count;
}

std::string usual_padding(const Shape& shape, size_t place) {
    constexpr std::string_view kLetters = "bullet";
    std::string padding(round_up(place, shape.file_layout().padding) - place, '\0');
    for (size_t index = 0; index < padding.size(); ++index) {
        padding[index] = kLetters[index % kLetters.size()];
    }
    return padding;
}

class ListedReader {
public:
    ListedReader(const std::string& name, std::span<const std::byte> bytes, IntegerNet& net)
        : name_(name), all_(bytes), left_(bytes), net_(net) {}

    void operator()(const StoredTensor& tensor) {
        for_each_stored(net_, tensor, [&]<typename Held, typename Stored>(Held& number, Stored /*zero*/) {
            const std::optional<Stored> stored = tensor.is_leb128
                                                     ? take_leb128<Stored>(left_)
                                                     : load_little<Stored>(take(sizeof(Stored)).data());
            if (!stored) {
                refuse(fmt::format("{} ends early, or has a number that is too large", tensor.name));
            }
            if (!std::isfinite(*stored)) {
                refuse(fmt::format("{} holds a value that is not finite", tensor.name));
            }
            number = static_cast<Held>(+*stored);
        });
    }

    void operator()(const Filler& filler) {
        const size_t start = place();
        const std::span<const std::byte> found = take(filler_bytes(filler, start));
        if (filler.kind == Filler::Kind::constant && as_text(found) != filler.bytes) {
            refuse(fmt::format("at byte {} it has {:02X} where {:02X} belongs", format_count(start),
                               fmt::join(found, " "),
                               fmt::join(std::as_bytes(std::span(filler.bytes)), " ")));
        }
        // A file that is compressed as a whole has been unpacked already.
        if (filler.kind == Filler::Kind::zstd && start > 0) {
            unpack_rest();
        }
    }

    void finish() {
        const std::string padding = usual_padding(net_.shape, place());
        if (!left_.empty() && left_.size() != padding.size()) {
            refuse(fmt::format("{} follow the last tensor", format_count(left_.size(), "byte")));
        }
        net_.padding = as_text(left_) == padding ? "" : as_text(left_);
    }

private:
    size_t place() const { return all_.size() - left_.size(); }

    [[noreturn]] void refuse(const std::string& problem) const {
        throw Error("{}: {}; the file is damaged, or is not the net {}", name_, problem,
                    train::short_net_name(net_.shape.name));
    }

    std::span<const std::byte> take(size_t count) {
        if (left_.size() < count) {
            refuse("it ends early");
        }
        return std::exchange(left_, left_.subspan(count)).first(count);
    }

    void unpack_rest() {
        const size_t start = place();
        unpacked_ = PageBuffer<std::byte>(2 * padded_bytes(net_.shape));
        const size_t size =
            ZSTD_decompress(unpacked_.data() + start, unpacked_.size() - start, left_.data(), left_.size());
        if (ZSTD_isError(size) != 0) {
            refuse(fmt::format("its zstd data cannot be unpacked: {}", ZSTD_getErrorName(size)));
        }
        all_ = unpacked_.span().first(start + size);
        left_ = all_.subspan(start);
    }

    const std::string& name_;
    std::span<const std::byte> all_;
    std::span<const std::byte> left_;
    PageBuffer<std::byte> unpacked_;
    IntegerNet& net_;
};

class ListedWriter {
public:
    explicit ListedWriter(const IntegerNet& net) : net_(net) { bytes_.reserve(padded_bytes(net.shape)); }

    void operator()(const StoredTensor& tensor) {
        if (tensor.is_leb128) {
            for_each_stored(net_, tensor, [&]<typename Stored>(auto number, Stored /*zero*/) {
                append_leb128(static_cast<Stored>(number), bytes_);
            });
            return;
        }
        const size_t start = bytes_.size();
        bytes_.resize(start + StoredOrder(net_.shape, tensor).size() * bytes_in(tensor.type));
        std::byte* next = std::as_writable_bytes(std::span(bytes_)).data() + start;
        for_each_stored(net_, tensor, [&]<typename Stored>(auto number, Stored /*zero*/) {
            store_little(std::exchange(next, next + sizeof(Stored)), static_cast<Stored>(number));
        });
    }

    void operator()(const Filler& filler) {
        const size_t end = bytes_.size() + filler_bytes(filler, bytes_.size());
        bytes_ += filler.bytes;
        bytes_.resize(end);
        if (filler.kind == Filler::Kind::zstd) {
            packed_start_ = end;
        }
    }

    std::string finish() {
        const std::string padding = usual_padding(net_.shape, bytes_.size());
        bytes_ += net_.padding.size() == padding.size() ? net_.padding : padding;
        if (!packed_start_) {
            return std::move(bytes_);
        }
        const std::string_view plain = std::string_view(bytes_).substr(*packed_start_);
        std::string packed(ZSTD_compressBound(plain.size()), '\0');
        const size_t size =
            ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT);
        if (ZSTD_isError(size) != 0) {
            throw Error("cannot compress the net: {}", ZSTD_getErrorName(size));
        }
        return bytes_.substr(0, *packed_start_).append(packed, 0, size);
    }

private:
    const IntegerNet& net_;
    std::string bytes_;
    std::optional<size_t> packed_start_;
};

}  // namespace

bool has_fixed_size(const Shape& shape) {
    return std::ranges::none_of(shape.file_layout().items, [](const auto& item) {
        const auto* tensor = std::get_if<StoredTensor>(&item);
        return tensor ? tensor->is_leb128 : std::get<Filler>(item).kind == Filler::Kind::zstd;
    });
}

size_t unpadded_bytes(const Shape& shape) {
    size_t bytes = 0;
    for (const auto& item : shape.file_layout().items) {
        const auto* tensor = std::get_if<StoredTensor>(&item);
        bytes += tensor ? StoredOrder(shape, *tensor).size() * bytes_in(tensor->type)
                        : filler_bytes(std::get<Filler>(item), bytes);
    }
    return bytes;
}

size_t padded_bytes(const Shape& shape) {
    return round_up(unpadded_bytes(shape), shape.file_layout().padding);
}

bool has_size_of(const Shape& shape, uint64_t bytes) {
    return bytes == padded_bytes(shape) || bytes == unpadded_bytes(shape);
}

IntegerNet read_listed_file(const Shape& shape, const std::string& name, std::span<const std::byte> bytes) {
    IntegerNet net(shape);
    ListedReader reader(name, bytes, net);
    for (const auto& item : shape.file_layout().items) {
        std::visit(reader, item);
    }
    reader.finish();
    return net;
}

std::string listed_file_bytes(const IntegerNet& net) {
    ListedWriter writer(net);
    for (const auto& item : net.shape.file_layout().items) {
        std::visit(writer, item);
    }
    return writer.finish();
}

}  // namespace plyline::nnue
