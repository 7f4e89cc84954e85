// Rows for the pooling of whole cells and its gradient.
#include <numeric>

#include "tests/kernel_table.h"

namespace det::test {
namespace {

struct Pooling {
  int64_t batch, regions, channels;
  std::vector<double> sides;
  bool average = false, sensitive = false, wild = false;
};

// With these sides, float32 puts every edge of a bin where exact arithmetic does.
const Pooling kPoolings[] = {{2, 9, 19, {3}},
                             {1, 12, 150, {4}},
                             {1, 12, 150, {2}, true},
                             {2, 7, 5, {6, 3, 2, 1}},
                             {2, 9, 8, {3}, true, true},
                             {1, 9, 21, {2, 1}, false, true},
                             {1, 8, 3, {2}, false, false, true},
                             {1, 8, 3, {2}, true, false, true},
                             {2, 7, 72, {3}},
                             {2, 7, 12, {2, 1}},
                             {2, 0, 3, {2}}};

constexpr int64_t kHeight = 11, kWidth = 14;

/// Whether a cell overlaps bin number `bin`, of the `side` between two edges.
bool overlaps(int64_t cell, int64_t from, int64_t to, int64_t bin, int64_t side) {
  return to > from && (cell - from + 1) * side > bin * (to - from) &&
         (cell - from) * side < (bin + 1) * (to - from);
}

Tensor cellsOf(const Pooling& p) {
  Tensor cells = randomIntegers({p.batch, p.regions, 4}, -3, 12, 1);
  const auto values = cells.values<int32_t>();
  for (size_t at = 0; at < values.size(); ++at) values[at] += at % 4 < 2 ? 0 : values[at - 2] + 2;
  const int32_t wild[] = {INT32_MIN, INT32_MIN, INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX,
                          INT32_MIN, INT32_MIN, 0,         0,         0,         0,
                          2,         2,         INT32_MAX, INT32_MAX};
  if (p.wild) std::copy(std::begin(wild), std::end(wild), values.begin());
  return cells;
}

/// Gives the forward row, then the gradient's.
Rows poolingRows(const Pooling& p) {
  const int64_t bins = std::inner_product(p.sides.begin(), p.sides.end(), p.sides.begin(), 0.);
  const int64_t depth = (p.sensitive ? bins : 1) * p.channels;
  Expected y = zeros({p.batch * p.regions, bins, p.channels}), dx = zeros({p.batch, kHeight, kWidth, depth});
  const Tensor cells = cellsOf(p), dy = Tensor::random(y.shape, 3);
  // So few distinct values that many bins have ties.
  Tensor map = Tensor::random(dx.shape, 2);
  for (float& value : map.values()) value = std::round(4 * value);
  const auto x = numbersOf(map), gradient = numbersOf(dy);
  for (int64_t region = 0, row = 0; region < p.batch * p.regions; ++region) {
    const auto box = cells.values<int32_t>().subspan(region * 4);
    for (const int64_t side : p.sides) {
      for (int64_t bin = 0; bin < side * side; ++bin, ++row) {
        std::vector<int64_t> covered;
        for (int64_t cell = 0; cell < kHeight * kWidth; ++cell) {
          if (!overlaps(cell / kWidth, box[1], box[3], bin / side, side)) continue;
          if (!overlaps(cell % kWidth, box[0], box[2], bin % side, side)) continue;
          covered.push_back((region / p.regions * kHeight * kWidth + cell) * depth +
                            (p.sensitive ? row % bins * p.channels : 0));
        }
        for (int64_t c = 0; c < p.channels && !covered.empty(); ++c) {
          const auto isLower = [&](int64_t a, int64_t b) { return x[a + c] < x[b + c]; };
          const auto read = p.average ? covered : std::vector{*std::ranges::max_element(covered, isLower)};
          for (const int64_t at : read) {
            y.values[row * p.channels + c] += x[at + c] / read.size();
            dx.values[at + c] += gradient[row * p.channels + c] / read.size();
          }
        }
      }
    }
  }
  const Settings settings{
      {"sides", p.sides}, {"average", {double(p.average)}}, {"sensitive", {double(p.sensitive)}}};
  return {{nameOf(y.shape), {cells, map}, settings, {y}, 1e-5},
          {nameOf(y.shape), {cells, dy, map}, settings, {dx}, 1e-5}};
}

Rows eachPooling(size_t index) {
  Rows rows;
  for (const Pooling& pooling : kPoolings) rows.push_back(poolingRows(pooling)[index]);
  return rows;
}

DET_KERNEL_ROWS(roiPool) { return eachPooling(0); }

DET_KERNEL_ROWS(roiPoolGradient) { return eachPooling(1); }

}  // namespace
}  // namespace det::test
