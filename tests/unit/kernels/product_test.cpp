#include "kernels/product.h"

#include <cmath>
#include <functional>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/random.h"
#include "kernels/sparse_matrix.h"

namespace plyline::kernels {
namespace {

// Whole numbers this small are exact in bfloat16, and their sums in float32.
Matrix small_numbers(size_t rows, size_t columns, uint64_t seed) {
    Matrix matrix(rows, columns, Precision::float32);
    Random random(seed);
    for (size_t index = 0; index < rows * columns; ++index) {
        matrix.view().floats(0)[index] = static_cast<float>(random.below(9)) - 4;
    }
    return matrix;
}

Matrix mostly_zeros(size_t rows, size_t columns) {
    Matrix matrix = small_numbers(rows, columns, 1);
    Random random(9);
    for (size_t index = 0; index < rows * columns; ++index) {
        matrix.view().floats(0)[index] = random.below(8) == 0 ? matrix.view().floats(0)[index] : 0;
    }
    return matrix;
}

Matrix converted(const Matrix& source, Precision precision) {
    Matrix matrix(source.view().rows, source.view().columns, precision);
    convert(source.view(), matrix.view());
    return matrix;
}

float element(const Matrix& matrix, size_t row, size_t column) {
    return matrix.view().floats(row)[column];
}

using Formula = std::function<float(size_t, size_t)>;

Formula product_of(const Formula& left, const Matrix& right) {
    return [left, &right](size_t row, size_t column) {
        float sum = 0;
        for (size_t inner = 0; inner < right.view().rows; ++inner) {
            sum += left(row, inner) * element(right, inner, column);
        }
        return sum;
    };
}

void expect_elements(const Matrix& matrix, const Formula& expected) {
    for (size_t row = 0; row < matrix.view().rows; ++row) {
        for (size_t column = 0; column < matrix.view().columns; ++column) {
            ASSERT_EQ(element(matrix, row, column), expected(row, column)) << row << ", " << column;
        }
    }
}

void on_every_target(const std::function<void(Precision)>& check,
                     const std::vector<Precision>& precisions = {Precision::float32, Precision::bfloat16}) {
    const int64_t supported = hwy::SupportedTargets();
    for (int64_t left = supported; left != 0; left &= left - 1) {
        hwy::SetSupportedTargetsForTest(left);
        for (const Precision precision : precisions) {
            SCOPED_TRACE(std::string(instruction_set()) + " " + std::string(name_of(precision)));
            check(precision);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Product, AddsTheBiasAndTheAddendThenRectifiesAndMasks) {
    const Matrix left = small_numbers(59, 96, 1);
    const Matrix right = small_numbers(96, 64, 2);
    const Matrix bias = small_numbers(1, 64, 3);
    const Matrix addend = small_numbers(59, 64, 4);
    const Matrix mask = small_numbers(59, 64, 5);
    const Formula sum =
        product_of([&](size_t row, size_t inner) { return element(left, row, inner); }, right);
    on_every_target([&](Precision precision) {
        PackedMatrix packed;
        packed.pack(right.view(), precision);
        const Matrix out(59, 64, Precision::float32);
        multiply(converted(left, precision).view(), packed, out.view());
        expect_elements(out, sum);
        multiply(converted(left, precision).view(), packed, out.view(),
                 {bias.view().floats(0), addend.view(), true, converted(mask, precision).view()});
        expect_elements(out, [&](size_t row, size_t column) {
            const float total = sum(row, column) + element(bias, 0, column) + element(addend, row, column);
            return element(mask, row, column) > 0 ? std::max(total, 0.0F) : 0;
        });
    });
}

TEST(Product, TakesAMatrixPackedTransposed) {
    const Matrix source = small_numbers(64, 96, 6);
    const Matrix identity(96, 96, Precision::float32);
    for (size_t index = 0; index < 96; ++index) {
        identity.view().floats(index)[index] = 1;
    }
    on_every_target([&](Precision precision) {
        PackedMatrix packed;
        packed.pack_transposed(source.view(), precision);
        const Matrix out(96, 64, precision);
        multiply(converted(identity, precision).view(), packed, out.view());
        expect_elements(converted(out, Precision::float32),
                        [&](size_t down, size_t across) { return element(source, across, down); });
    });
}

TEST(Product, SumsOverAnOddNumberOfRowsWhenTheLeftIsTransposed) {
    const Matrix left = small_numbers(37, 64, 7);
    const Matrix right = small_numbers(37, 96, 8);
    const Formula sum =
        product_of([&](size_t down, size_t inner) { return element(left, inner, down); }, right);
    on_every_target([&](Precision precision) {
        PackedMatrix packed_left;
        PackedMatrix packed_right;
        packed_left.pack(converted(left, precision).view(), precision);
        packed_right.pack(right.view(), precision);
        const Matrix out(64, 96, Precision::float32);
        multiply_transposed(packed_left, packed_right, out.view());
        multiply_transposed(packed_left, packed_right, out.view(), {.addend = out.view()});
        expect_elements(out, [&](size_t row, size_t column) { return 2 * sum(row, column); });
    });
}

TEST(Product, AddsUpTheRowsThatTheOnesOfATransposedSparseMatrixName) {
    const Matrix pattern = small_numbers(20, 11, 9);
    const Matrix right = small_numbers(20, 256, 10);
    OnesMatrix ones;
    for (size_t row = 0; row < 20; ++row) {
        for (size_t column = 0; column < 11; ++column) {
            if (element(pattern, row, column) > 2) {
                ones.add(column);
            }
        }
        ones.end_row();
    }
    OnesMatrix transposed;
    transposed.assign_transposed(ones.view(), 11);
    const Formula one = [&](size_t down, size_t inner) {
        return element(pattern, inner, down) > 2 ? 1.0F : 0.0F;
    };
    on_every_target([&](Precision precision) {
        const Matrix out(11, 256, precision);
        multiply(transposed.view(), right.view(), out.view());
        expect_elements(converted(out, Precision::float32), product_of(one, right));
    });
}

TEST(Product, SkipsTheColumnsInWhichABandIsZero) {
    const Matrix left = mostly_zeros(59, 128);
    const Matrix right = small_numbers(128, 256, 2);
    const Formula product =
        product_of([&](size_t row, size_t inner) { return element(left, row, inner); }, right);
    on_every_target([&](Precision precision) {
        PackedMatrix packed;
        packed.pack(right.view(), precision);
        SparseMatrix sparse;
        sparse.assign(converted(left, precision).view());
        EXPECT_LT(sparse.density(), 0.7);
        const Matrix out(60, 256, Precision::float32);
        multiply(sparse, packed, out.top(59), {.rectifies = true});
        expect_elements(out, [&](size_t row, size_t column) {
            return row < 59 ? std::max(product(row, column), 0.0F) : 0;
        });
    });
}

// Its rows differ in size by up to 2^40, and the first is all ones, which makes the largest sum that can be.
Matrix uneven_numbers(size_t rows, size_t columns, uint64_t seed) {
    Matrix matrix = small_numbers(rows, columns, seed);
    for (size_t index = 0; index < rows * columns; ++index) {
        float& value = matrix.view().floats(0)[index];
        value = index < columns
                    ? 1
                    : std::ldexp(std::max(value, 0.0F), static_cast<int>(index / columns % 41) - 20);
    }
    return matrix;
}

Matrix transposed(const Matrix& source) {
    Matrix matrix(source.view().columns, source.view().rows, Precision::float32);
    for (size_t index = 0; index < source.view().rows * source.view().columns; ++index) {
        matrix.view().floats(0)[index] =
            element(source, index % source.view().rows, index / source.view().rows);
    }
    return matrix;
}

TEST(Product, InIntegersIsNearlyExactWhateverTheSizesOfRowsAndColumns) {
    const Matrix left = uneven_numbers(64, 512, 1);
    const Matrix columns = uneven_numbers(96, 512, 2);
    const Matrix right = transposed(columns);
    const Formula exact =
        product_of([&](size_t row, size_t inner) { return element(left, row, inner); }, right);
    const Matrix out(64, 96, Precision::float32);
    const auto expect_near = [&] {
        for (size_t index = 0; index < size_t{64} * 96; ++index) {
            ASSERT_NEAR(element(out, index / 96, index % 96) / exact(index / 96, index % 96), 1, 2e-3)
                << index;
        }
    };
    on_every_target(
        [&](Precision precision) {
            PackedMatrix packed;
            packed.pack(right.view(), precision);
            multiply(converted(left, precision).view(), packed, out.view());
            expect_near();
            SparseMatrix sparse;
            sparse.assign(converted(left, precision).view());
            packed.pack_transposed(columns.view(), precision);
            multiply(sparse, packed, out.view());
            expect_near();
            PackedMatrix packed_left;
            packed_left.pack(transposed(left).view(), precision);
            multiply_transposed(packed_left, packed, out.view());
            expect_near();
        },
        {Precision::int16});
}

TEST(Product, InIntegersTakesValuesWhoseSquaresOverflow) {
    const auto filled = [](float value) {
        Matrix matrix(32, 32, Precision::float32);
        std::fill_n(matrix.view().floats(0), 32 * 32, value);
        return matrix;
    };
    on_every_target(
        [&](Precision precision) {
            for (const auto& [left, right] : {std::pair(1e30F, 1e-3F), std::pair(1e-3F, 1e30F)}) {
                PackedMatrix packed;
                packed.pack(filled(right).view(), precision);
                const Matrix out(32, 32, Precision::float32);
                multiply(converted(filled(left), precision).view(), packed, out.view());
                EXPECT_NEAR(element(out, 5, 7) / 32e27F, 1, 1e-3);
            }
        },
        {Precision::int16});
}

TEST(Product, InIntegersKeepsZerosAndShowsWhatIsNotANumber) {
    const Matrix left(2, 32, Precision::float32);
    left.view().floats(1)[3] = std::nanf("");
    on_every_target(
        [&](Precision precision) {
            PackedMatrix packed;
            packed.pack(small_numbers(32, 32, 1).view(), precision);
            const Matrix out(2, 32, Precision::float32);
            multiply(converted(left, precision).view(), packed, out.view());
            EXPECT_EQ(element(out, 0, 7), 0);
            EXPECT_TRUE(std::isnan(element(out, 1, 7)));
        },
        {Precision::int16});
}

TEST(Product, SumsColumnsAndRoundsToNearest) {
    const Matrix source(2, 32, Precision::float32);
    source.view().floats(0)[31] = 259.5F;  // Between 256 and 512, bfloat16 holds the even numbers.
    source.view().floats(1)[31] = 1;
    on_every_target([&](Precision precision) {
        std::vector<float> sums(32, 10);
        add_column_sums(converted(source, precision).view(), sums.data());
        EXPECT_EQ(sums[0], 10);
        EXPECT_EQ(sums[31], precision == Precision::float32 ? 270.5F : 271);
    });
}

TEST(Product, RefusesShapesThatDoNotFit) {
    PackedMatrix packed;
    EXPECT_THROW(packed.pack(small_numbers(4, 33, 1).view(), Precision::float32), std::invalid_argument);
    packed.pack(small_numbers(4, 32, 1).view(), Precision::float32);
    const Matrix out(3, 32, Precision::float32);
    EXPECT_THROW(multiply(small_numbers(3, 5, 1).view(), packed, out.view()), std::invalid_argument);
}

}  // namespace
}  // namespace plyline::kernels
