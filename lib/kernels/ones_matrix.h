// A sparse matrix of zeros and ones, kept as the columns of each row's ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace plyline::kernels {

// Row r has its ones in columns[starts[r] .. starts[r + 1]).
struct OnesView {
    std::span<const uint32_t> starts;
    const uint16_t* columns = nullptr;

    size_t rows() const { return starts.size() - 1; }
    std::span<const uint16_t> row(size_t index) const {
        return {columns + starts[index], columns + starts[index + 1]};
    }
    OnesView row_range(size_t first, size_t count) const {
        return {starts.subspan(first, count + 1), columns};
    }
};

// Filled a row at a time. It keeps its memory when cleared.
class OnesMatrix {
public:
    void clear() {
        starts_.resize(1);
        columns_.clear();
    }

    void add(size_t column) { columns_.push_back(static_cast<uint16_t>(column)); }
    void end_row() { starts_.push_back(static_cast<uint32_t>(columns_.size())); }

    OnesView view() const { return {starts_, columns_.data()}; }

    // `source` has this many columns, and at most 65,536 rows.
    void assign_transposed(const OnesView& source, size_t columns);

private:
    std::vector<uint32_t> starts_ = {0};
    std::vector<uint16_t> columns_;
};

}  // namespace plyline::kernels
