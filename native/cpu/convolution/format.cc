// The encoders and the one product kernel, for each number format.
//
// Of every 2 × kLanes values of depth, a pair holds value i and value kLanes + i, so that no encoder has to
// move values between lanes.
#include "cpu/convolution/format.h"

#include <utility>

#include "cpu/convolution/copy.h"
#include "cpu/convolution/row_steps.h"

namespace det::convolution {
namespace {

template <class Number>
void encodeRows(std::span<const float* const> values, int64_t depth, float* rows, int64_t rowStride) {
  Floats steps = splat(1.0f);
  if constexpr (Number::kPaired)
    steps = findRowSteps(values.size(), depth, [&](int64_t row) { return values[row]; });
  const Floats factors = 1 / steps;
  for (size_t row = 0; row < values.size(); ++row) {
    const float* from = values[row];
    float* to = rows + row * rowStride;
    if constexpr (Number::kPaired) {
      const float factor = factors[row];
      const auto append = [&](Floats low, Floats high) {
        store(to, Floats(Number::pair(low * factor, high * factor)));
        to += kLanes;
      };
      int64_t at = 0;
      for (; at + 2 * kLanes <= depth; at += 2 * kLanes) append(load(from + at), load(from + at + kLanes));
      if (at < depth) append(loadPadded(from, at, depth), loadPadded(from, at + kLanes, depth));
      *to = steps[row];
    } else {
      if (from != to) copyVectors(from, depth, to);
      store(to + depth, Floats{});
    }
  }
}

/// Writes the step of each of a panel's columns.
template <class Number>
void findColumnSteps(const float* values, int64_t stride, int64_t depth, float* steps) {
  constexpr int kChains = 8 / kTileVectors;
  Floats squares[kChains][kTileVectors] = {};
  const auto add = [&](int chain, int64_t line) {
    for (int vector = 0; vector < kTileVectors; ++vector) {
      const Floats value = load(values + line * stride + vector * kLanes);
      squares[chain][vector] += value * value;
    }
  };
  int64_t line = 0;
  for (; line + kChains <= depth; line += kChains) {
    for (int chain = 0; chain < kChains; ++chain) add(chain, line + chain);
  }
  for (; line < depth; ++line) add(0, line);
  for (int vector = 0; vector < kTileVectors; ++vector) {
    for (int chain = 1; chain < kChains; ++chain) squares[0][vector] += squares[chain][vector];
    store(steps + vector * kLanes, Number::steps(squares[0][vector]));
  }
}

template <class Number>
void encodePanel(const float* values, int64_t stride, int64_t depth, float* panel) {
  float steps[kPanel];
  for (float& step : steps) step = 1;
  if constexpr (Number::kPaired) findColumnSteps<Number>(values, stride, depth, steps);
  Floats factors[kTileVectors];
  for (int vector = 0; vector < kTileVectors; ++vector) factors[vector] = 1 / load(steps + vector * kLanes);

  const auto line = [&](int64_t index) { return index < depth ? values + index * stride : kZeros; };
  constexpr int kRun = Number::kPaired ? kLanes : kUnroll;
  for (int64_t first = 0; first < depth; first += Number::kPaired ? 2 * kRun : kRun) {
    for (int64_t index = first; index < first + kRun; ++index, panel += kPanel) {
      const float *low = line(index), *high = line(index + kLanes);
      for (int vector = 0; vector < kTileVectors; ++vector) {
        Floats words = load(low + vector * kLanes);
        if constexpr (Number::kPaired) {
          words =
              Floats(Number::pair(words * factors[vector], load(high + vector * kLanes) * factors[vector]));
        }
        store(panel + vector * kLanes, words);
      }
    }
  }
  copyVectors(steps, kPanel, panel);
}

template <class Number, int kRows, int kVectors>
void multiplyTile(const TileProduct& product) {
  typename Number::Sums sums[kRows][kVectors] = {};
  const float *rows = product.rows, *panel = product.panel, *upcoming = product.upcoming;
  const int64_t rowStride = product.rowStride;
  for (const float* end = rows + product.words; rows != end; upcoming += kPanel) {
    for (int64_t line = 0; line < kPanel; line += kLine) prefetchFar(upcoming, line);
    DET_UNROLL
    for (int word = 0; word < kUnroll; ++word, ++rows, panel += kPanel) {
      multiplyWord<Number>(sums, rows, rowStride, panel);
    }
  }

  const float* earlier = product.earlier;
  float* results = product.sums;
  DET_UNROLL
  for (int row = 0; row < kRows; ++row) {
    DET_UNROLL
    for (int vector = 0; vector < kVectors; ++vector) {
      const int at = row * kPanel + vector * kLanes;
      const Floats sum = convert<Floats>(sums[row][vector]);
      if constexpr (Number::kPaired) {
        store(results + at, sum * rows[row * rowStride] * load(panel + vector * kLanes) + load(earlier + at));
      } else {
        store(results + at, sum + load(earlier + at));
      }
    }
  }
}

template <class Number, size_t... kIndex>
constexpr Format describe(std::index_sequence<kIndex...>) {
  return {Number::kPaired,
          encodeRows<Number>,
          encodePanel<Number>,
          {multiplyTile<Number, kIndex / kTileVectors + 1, kIndex % kTileVectors + 1>...}};
}

template <class Number>
constexpr Format kFormat = describe<Number>(std::make_index_sequence<kTileRows * kTileVectors>());

}  // namespace

constinit const Format kFloat32 = kFormat<Float32>;
constinit const Format& kPairs = kFormat<std::conditional_t<kHasPairs, Int16, Float32>>;

}  // namespace det::convolution
