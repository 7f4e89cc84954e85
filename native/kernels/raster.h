// Finds an element's place in a batch of grids, without the 64-bit divisions that are slow on a GPU.
#pragma once

#include "cuda/divisor.h"
#include "runtime/call.h"

namespace det {

/// A divisor for indices along an extent. An empty extent has no indices, so any divisor serves it.
inline gpu::Divisor divisorOf(int64_t extent) {
  require(extent <= INT32_MAX, "an axis must have fewer than 2^31 elements");
  return gpu::Divisor(int(maximum<int64_t>(extent, 1)));
}

struct Cell {
  int grid, row, column;
};

/// The cells of an array [grids, rows, columns], counted in row-major order.
class Raster {
 public:
  Raster(int64_t grids, int64_t rows, int64_t columns)
      : size_(grids * rows * columns), rows_(divisorOf(rows)), columns_(divisorOf(columns)) {
    require(size_ <= INT32_MAX, "a batch must have fewer than 2^31 positions");
  }

  DET_INLINE int64_t size() const { return size_; }

  DET_INLINE Cell cell(int64_t index) const {
    const gpu::Division inRow = columns_.divide(int(index)), inGrid = rows_.divide(inRow.quotient);
    return {inGrid.quotient, inGrid.remainder, inRow.remainder};
  }

 private:
  int64_t size_;
  gpu::Divisor rows_, columns_;
};

}  // namespace det
