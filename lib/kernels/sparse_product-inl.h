// Products whose left factor is mostly zeros. Part of product_kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {

// A strip of the right factor stays in L2 while every row takes its sum from it.
inline void multiply_ones(const OnesView& left, const MatrixView& right, const MatrixView& out,
                          const Finish& finish) {
    constexpr size_t kVectors = 8;
    static_assert(kSparseColumns % (kVectors * kLanes) == 0);
    for (size_t column = 0; column < out.columns; column += kVectors * kLanes) {
        for (size_t row = 0; row < out.rows; ++row) {
            std::array<Floats, kVectors> sums;
            HWY_UNROLL(8)
            for (size_t index = 0; index < kVectors; ++index) {
                sums[index] = hn::Zero(FloatTag());
            }
            for (const uint16_t one : left.row(row)) {
                const float* values = right.floats(one) + column;
                HWY_UNROLL(8)
                for (size_t index = 0; index < kVectors; ++index) {
                    sums[index] = hn::Add(sums[index], hn::LoadU(FloatTag(), values + index * kLanes));
                }
            }
            HWY_UNROLL(4)
            for (size_t index = 0; index < kVectors; index += 2) {
                store_sums(sums[index], sums[index + 1], out, finish, row, column + index * kLanes);
            }
        }
    }
}

// A bit for each of kScannedColumns columns in which some row is not zero. `Bits` is as wide as an element.
template <typename Bits>
HWY_INLINE uint64_t used_columns(const std::array<const Bits*, kBandRows>& rows, size_t first) {
    const hn::Repartition<Bits, FloatTag> tag;
    uint64_t unused = 0;
    HWY_UNROLL(16)
    for (size_t offset = 0; offset < kScannedColumns; offset += hn::MaxLanes(tag)) {
        auto bits = hn::Zero(tag);
        for (const Bits* row : rows) {
            bits = hn::Or(bits, hn::LoadU(tag, row + first + offset));
        }
        unused |= hn::BitsFromMask(tag, hn::Eq(bits, hn::Zero(tag))) << offset;
    }
    return ~unused;
}

// Returns the step after the band's last.
template <typename Bits>
HWY_INLINE size_t drop_band_zeros(const std::array<const Bits*, kBandRows>& rows, size_t columns,
                                  const SparseArrays arrays, size_t first_step) {
    constexpr size_t kParts = sizeof(Bits) == sizeof(uint32_t) ? 1 : 2;  // Of a word.
    constexpr uint64_t kFirstParts = kParts == 1 ? ~uint64_t{0} : 0x5555555555555555;
    std::array<size_t, kParts> ends;
    ends.fill(first_step);
    const auto keep = [&](size_t part, size_t column, bool is_padding) {
        for (size_t index = 0; index < kBandRows; ++index) {
            const Bits bits =
                is_padding ? 0 : load_little<Bits>(reinterpret_cast<const std::byte*>(rows[index] + column));
            std::memcpy(reinterpret_cast<Bits*>(&arrays.words[ends[part] * kBandRows + index]) + part, &bits,
                        sizeof bits);
        }
        arrays.lines[ends[part]++ * kParts + part] = static_cast<uint16_t>(column / kParts);
    };
    for (size_t first = 0; first < columns; first += kScannedColumns) {
        const uint64_t used = used_columns(rows, first);
        for (size_t part = 0; part < kParts; ++part) {
            for (uint64_t left = used & kFirstParts << part; left != 0; left &= left - 1) {
                keep(part, first + hwy::Num0BitsBelowLS1Bit_Nonzero64(left), false);
            }
        }
    }
    const size_t end = HWY_MAX(ends.front(), ends.back());
    for (size_t part = 0; part < kParts; ++part) {
        while (ends[part] < end) {
            keep(part, 0, true);
        }
    }
    return end;
}

template <typename Bits>
void drop_zero_bits(const MatrixView source, const SparseArrays arrays) {
    for (size_t band = 0; band * kBandRows < source.rows; ++band) {
        std::array<const Bits*, kBandRows> rows{};
        for (size_t index = 0; index < kBandRows; ++index) {
            rows[index] = reinterpret_cast<const Bits*>(
                source.at(HWY_MIN(band * kBandRows + index, source.rows - 1), 0));
        }
        arrays.starts[band + 1] =
            static_cast<uint32_t>(drop_band_zeros(rows, source.columns, arrays, arrays.starts[band]));
    }
}

inline void drop_zeros(const MatrixView source, const SparseArrays arrays) {
    if (source.precision == Precision::float32) {
        drop_zero_bits<uint32_t>(source, arrays);
    } else {
        drop_zero_bits<uint16_t>(source, arrays);
    }
}

// What one step of a band multiplies.
template <Precision kPrecision>
HWY_INLINE Words load_step(const uint32_t* strip, const uint16_t* lines) {
    const Words first = hn::Load(WordTag(), strip + lines[0] * kPanelColumns);
    if constexpr (kPrecision == Precision::float32) {
        return first;
    } else {
        const hn::Repartition<uint16_t, FloatTag> halves;
        const Words second = hn::Load(WordTag(), strip + lines[1] * kPanelColumns);
        return hn::BitCast(WordTag(), hn::OddEven(hn::BitCast(halves, second), hn::BitCast(halves, first)));
    }
}

// The lines in use of a panel stay in L1 or L2 while the bands stream past them.
template <Precision kPrecision>
HWY_NOINLINE void multiply_band(const SparseMatrix& left, const PackedMatrix& right, size_t row,
                                size_t column, const MatrixView& out, const Finish& finish) {
    const SparseMatrix::Band band = left.band(row / kBandRows);
    const uint32_t* strip = right.panel(column / kPanelColumns) + column % kPanelColumns;
    const size_t rows = HWY_MIN(kBandRows, out.rows - row);
    std::array<Floats, 2 * kBandRows> sums;
    HWY_UNROLL(12)
    for (size_t index = 0; index < 2 * kBandRows; ++index) {
        sums[index] = hn::Zero(FloatTag());
    }
    for (size_t index = 0; index < rows; ++index) {
        prefetch_row(out, row + index, column);
        prefetch_row(finish.mask, row + index, column);
    }
    const uint32_t* words = band.words;
    for (size_t step = 0; step < band.lines.size(); step += kPrecision == Precision::float32 ? 1 : 2) {
        const Words low = load_step<kPrecision>(strip, &band.lines[step]);
        const Words high = load_step<kPrecision>(strip + kLanes, &band.lines[step]);
        HWY_UNROLL(6)
        for (size_t index = 0; index < kBandRows; ++index) {
            const Words factor = hn::Set(WordTag(), words[index]);
            sums[2 * index] = multiply_add<kPrecision>(factor, low, sums[2 * index]);
            sums[2 * index + 1] = multiply_add<kPrecision>(factor, high, sums[2 * index + 1]);
        }
        words += kBandRows;
    }
    HWY_UNROLL(6)
    for (size_t index = 0; index < kBandRows; ++index) {
        const auto total = [&](size_t half) HWY_ATTR __attribute__((always_inline)) {
            return kPrecision == Precision::int16
                       ? in_units(sums[2 * index + half], left.units()[row + index],
                                  right.units() + column + half * kLanes)
                       : sums[2 * index + half];
        };
        if (index < rows) {
            store_sums(total(0), total(1), out, finish, row + index, column);
        }
    }
}

// A panel's lines are used out of order, so each band asks for a part of the next panel ahead of time.
inline void multiply_sparse(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
                            const Finish& finish) {
    constexpr size_t kWordsACacheLine = kCacheLineBytes / sizeof(uint32_t);
    constexpr std::array kByPrecision = {multiply_band<Precision::float32>,
                                         multiply_band<Precision::bfloat16>, multiply_band<Precision::int16>};
    const auto multiply_one = kByPrecision.at(static_cast<size_t>(right.precision()));
    const size_t bands = divide_up(out.rows, kBandRows);
    const size_t panel_words = right.lines() * kPanelColumns;
    for (size_t first = 0; first < out.columns; first += kPanelColumns) {
        const uint32_t* panel = right.panel(first / kPanelColumns);
        const size_t words_ahead = first + kPanelColumns < out.columns ? panel_words : 0;
        for (size_t band = 0, word = 0; band < bands; ++band) {
            for (; word * bands < words_ahead * (band + 1); word += kWordsACacheLine) {
                __builtin_prefetch(panel + panel_words + word, 0, 2);
            }
            for (size_t column = 0; column < kPanelColumns; column += 2 * kLanes) {
                multiply_one(left, right, band * kBandRows, first + column, out, finish);
            }
        }
    }
}

}  // namespace plyline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
