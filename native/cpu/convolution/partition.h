// Cuts a product's result into blocks for the threads. No sum depends on the cut.
#pragma once

#include "cpu/convolution/format.h"
#include "cpu/device.h"

namespace det::convolution {

struct Range {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

/// One of the pieces of `size` that cover `total`.
inline Range piece(int64_t index, int64_t size, int64_t total) {
  return {index * size, minimum(total, (index + 1) * size)};
}

/// The indices i below `count` for which `start + i × step` lies in [0, length).
inline Range inside(int64_t start, int64_t step, int64_t count, int64_t length) {
  if (start >= 0 && start + (count - 1) * step < length) return {0, count};
  const int64_t begin = minimum(count, divideUp(maximum<int64_t>(0, -start), step));
  return {begin, clamp(divideUp(length - start, step), begin, count)};
}

/// The multiplications that make a task worth handing to a thread.
constexpr int64_t kTaskProducts = 1 << 17;

/// Cuts a length into blocks that are whole units, and as equal as can be.
struct Cut {
  int64_t length, unit, blocks;

  /// `longest` is a multiple of `unit`.
  Cut(int64_t length, int64_t unit, int64_t longest)
      : length(length), unit(unit), blocks(divideUp(length, longest)) {}

  int64_t units() const { return divideUp(length, unit); }
  bool divisible() const { return blocks < units(); }
  Range block(int64_t index) const {
    return {index * units() / blocks * unit, minimum(length, (index + 1) * units() / blocks * unit)};
  }
};

/// Calls `body(matrix, rows, columns, thread)` for blocks that cover several equal matrices.
template <class Body>
void forEachBlock(Device& device, int64_t matrices, Cut rows, Cut columns, const Body& body) {
  constexpr int64_t kAmpleTasksPerThread = 6;
  const auto tasks = [&] { return matrices * rows.blocks * columns.blocks; };
  while (tasks() % device.threads() != 0 && tasks() < kAmpleTasksPerThread * device.threads()) {
    // Cutting the rows repeats the reading of the right operand, and cutting the columns repeats the encoding
    // of the left, which costs several times more.
    constexpr int64_t kEncodingCost = 4;
    const bool tall = kEncodingCost * rows.length / rows.blocks >= columns.length / columns.blocks;
    Cut& cut = rows.divisible() && (tall || !columns.divisible()) ? rows : columns;
    if (!cut.divisible()) break;
    ++cut.blocks;
  }
  device.parallelFor(tasks(), [&](int64_t task, int thread) {
    const int64_t block = task / rows.blocks;
    body(block / columns.blocks, rows.block(task % rows.blocks), columns.block(block % columns.blocks),
         thread);
  });
}

}  // namespace det::convolution
