// Brings a factor into the precision and the order that a product reads. Part of product_kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {

// A row's bfloat16 values in the low halves of words. Below the last row come zeros.
HWY_INLINE Words load_halves(const MatrixView& view, size_t row, size_t column) {
    const hn::RebindToUnsigned<NarrowTag> halves;
    if (row >= view.rows) {
        return hn::Zero(WordTag());
    }
    if (view.precision == Precision::bfloat16) {
        return hn::PromoteTo(WordTag(),
                             hn::LoadU(halves, reinterpret_cast<const uint16_t*>(view.at(row, column))));
    }
    return hn::PromoteTo(WordTag(),
                         hn::BitCast(halves, hn::DemoteTo(NarrowTag(), load_floats(view, row, column))));
}

// Of values whose squares have this sum. Rounding lengthens them a little, and squares may have underflowed.
// Where they have overflowed, squares_of(factor) sums them again, of the values times that.
template <typename SquaresOf>
HWY_INLINE Floats unit_for(Floats squares, const SquaresOf& squares_of) {
    constexpr float kLength = 32000;
    constexpr float kLeastLength = 1e-15F;
    constexpr float kShrinking = 0x1p-80F;
    const FloatTag tag;
    const Floats unit =
        hn::Mul(hn::Add(hn::Sqrt(squares), hn::Set(tag, kLeastLength)), hn::Set(tag, 1 / kLength));
    if (hn::AllFalse(tag, hn::IsInf(squares))) {
        return unit;
    }
    const Floats shrunk = hn::Sqrt(squares_of(hn::Set(tag, kShrinking)));
    return hn::IfThenElse(hn::IsInf(squares), hn::Mul(shrunk, hn::Set(tag, 1 / kLength / kShrinking)), unit);
}

HWY_INLINE Floats inverse(Floats value) {
    return hn::Div(hn::Set(FloatTag(), 1), value);
}

inline void find_column_units(const MatrixView view, float* units) {
    const FloatTag tag;
    std::fill_n(units, view.columns, 0.0F);
    for (size_t row = 0; row < view.rows; ++row) {
        for (size_t column = 0; column < view.columns; column += kLanes) {
            const Floats value = load_floats(view, row, column);
            hn::StoreU(hn::MulAdd(value, value, hn::LoadU(tag, units + column)), tag, units + column);
        }
    }
    for (size_t column = 0; column < view.columns; column += kLanes) {
        const auto squares_of = [&](Floats factor) HWY_ATTR {
            Floats sum = hn::Zero(tag);
            for (size_t row = 0; row < view.rows; ++row) {
                const Floats value = hn::Mul(load_floats(view, row, column), factor);
                sum = hn::MulAdd(value, value, sum);
            }
            return sum;
        };
        hn::StoreU(unit_for(hn::LoadU(tag, units + column), squares_of), tag, units + column);
    }
}

// Below the last row come zeros.
HWY_INLINE auto load_integers(const MatrixView& view, size_t row, size_t column, Floats scale) {
    return row < view.rows ? hn::NearestInt(hn::Mul(load_floats(view, row, column), scale))
                           : hn::Zero(IntTag());
}

template <Precision kPrecision>
HWY_INLINE Words load_line(const MatrixView& view, size_t line, size_t column, Floats scale) {
    if constexpr (kPrecision == Precision::float32) {
        return hn::BitCast(WordTag(), load_floats(view, line, column));
    } else if constexpr (kPrecision == Precision::int16) {
        const auto high = hn::ShiftLeft<16>(load_integers(view, 2 * line + 1, column, scale));
        const auto low = load_integers(view, 2 * line, column, scale);
        return hn::BitCast(WordTag(),
                           hn::OddEven(hn::BitCast(ShortTag(), high), hn::BitCast(ShortTag(), low)));
    } else {
        return hn::Or(load_halves(view, 2 * line, column),
                      hn::ShiftLeft<16>(load_halves(view, 2 * line + 1, column)));
    }
}

// A few lines at a time, since the panels often lie a power of two apart and so compete for one cache set.
template <Precision kPrecision>
void pack_as(const MatrixView view, uint32_t* words, const float* units) {
    constexpr size_t kLinesAtOnce = 8;
    const size_t lines = kPrecision == Precision::float32 ? view.rows : divide_up(view.rows, 2);
    for (size_t first = 0; first < lines; first += kLinesAtOnce) {
        const size_t end = HWY_MIN(lines, first + kLinesAtOnce);
        for (size_t column = 0; column < view.columns; column += kLanes) {
            const Floats scale = kPrecision == Precision::int16
                                     ? inverse(hn::LoadU(FloatTag(), units + column))
                                     : hn::Zero(FloatTag());
            uint32_t* place = words + column / kPanelColumns * lines * kPanelColumns + column % kPanelColumns;
            for (size_t line = first; line < end; ++line) {
                hn::Store(load_line<kPrecision>(view, line, column, scale), WordTag(),
                          place + line * kPanelColumns);
            }
        }
    }
}

inline void pack(const MatrixView& source, Precision precision, uint32_t* words, float* units) {
    switch (precision) {
        case Precision::float32:
            pack_as<Precision::float32>(source, words, units);
            break;
        case Precision::bfloat16:
            pack_as<Precision::bfloat16>(source, words, units);
            break;
        case Precision::int16:
            find_column_units(source, units);
            pack_as<Precision::int16>(source, words, units);
            break;
    }
}

inline void convert_to_integers(const MatrixView source, const MatrixView out) {
    const FloatTag tag;
    for (size_t row = 0; row < out.rows; ++row) {
        const auto squares_of = [&](Floats factor) HWY_ATTR {
            std::array<Floats, 2> sums = {hn::Zero(tag), hn::Zero(tag)};
            for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
                const Floats low = hn::Mul(load_floats(source, row, column), factor);
                const Floats high = hn::Mul(load_floats(source, row, column + kLanes), factor);
                sums = {hn::MulAdd(low, low, sums[0]), hn::MulAdd(high, high, sums[1])};
            }
            return hn::SumOfLanes(tag, hn::Add(sums[0], sums[1]));
        };
        const Floats unit = unit_for(squares_of(hn::Set(tag, 1)), squares_of);
        const Floats scale = inverse(unit);
        out.units[row] = hn::GetLane(unit);
        for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
            hn::StoreU(hn::OrderedDemote2To(ShortTag(), load_integers(source, row, column, scale),
                                            load_integers(source, row, column + kLanes, scale)),
                       ShortTag(), reinterpret_cast<int16_t*>(out.at(row, column)));
        }
    }
}

inline void convert_rows(const MatrixView& source, const MatrixView& out, const Finish& finish) {
    if (out.precision == Precision::int16) {
        convert_to_integers(source, out);
        return;
    }
    for (size_t row = 0; row < out.rows; ++row) {
        for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
            store_sums(load_floats(source, row, column), load_floats(source, row, column + kLanes), out,
                       finish, row, column);
        }
    }
}

}  // namespace plyline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
