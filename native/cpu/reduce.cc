// Sums and maxima along one axis, in an order that depends only on the shape of one slice.
#include <algorithm>

#include "kernels/kernels.h"
#include "kernels/math.h"
#include "launch.h"

namespace det::kernels {
namespace {

struct Sum {
  static constexpr float kIdentity = 0;
  static Floats combine(Floats a, Floats b) { return a + b; }
  static float finish(Floats lanes) { return total(lanes); }
};

/// NaN wins, so that training notices it.
struct Maximum {
  static constexpr float kIdentity = -kInfinity;
  static Floats combine(Floats a, Floats b) { return b != b ? b : maximum(a, b); }
  static float finish(Floats lanes) { return any(lanes != lanes) ? NAN : largest(lanes); }
};

/// `x`, or the product of `x` and `factor`, as [outer, length, inner].
struct Source {
  const float *x, *factor;
  int64_t outer, length, inner;

  DET_INLINE Floats at(int64_t offset, int64_t count) const {
    return factor ? load(x + offset, count) * load(factor + offset, count) : load(x + offset, count);
  }
};

template <class Reduction>
float reduceRun(const Source& source, int64_t offset, int64_t count) {
  const Floats identity = splat(Reduction::kIdentity);
  // Two chains hide the latency of an addition.
  Floats even = identity, odd = identity;
  for (; count >= 2 * kLanes; count -= 2 * kLanes, offset += 2 * kLanes) {
    even = Reduction::combine(even, source.at(offset, kLanes));
    odd = Reduction::combine(odd, source.at(offset + kLanes, kLanes));
  }
  for (; count > 0; count -= kLanes, offset += kLanes) {
    even = Reduction::combine(even, laneIndices() < int32_t(count) ? source.at(offset, count) : identity);
  }
  return Reduction::finish(Reduction::combine(even, odd));
}

/// Reduces `width` channels of `count` lines. Several lines go together, which spares the trips to memory.
template <class Reduction>
void reduceLines(const Source source, int64_t offset, int64_t count, int64_t width, float* to) {
  const int64_t step = source.inner;
  const auto forEachVector = [&](const auto& valueAt) __attribute__((always_inline)) {
    int64_t c = 0;
    for (; c + kLanes <= width; c += kLanes)
      store(to + c, Reduction::combine(load(to + c), valueAt(offset + c, kLanes)));
    if (c < width)
      store(to + c, Reduction::combine(load(to + c, width - c), valueAt(offset + c, width - c)), width - c);
  };
  std::fill_n(to, width, Reduction::kIdentity);
  for (; count >= 4; count -= 4, offset += 4 * step) {
    forEachVector([&](int64_t at, int64_t lanes) __attribute__((always_inline)) {
      const auto pair = [&](int64_t first) {
        return Reduction::combine(source.at(first, lanes), source.at(first + step, lanes));
      };
      return Reduction::combine(pair(at), pair(at + 2 * step));
    });
  }
  for (; count > 0; --count, offset += step)
    forEachVector([&](int64_t at, int64_t lanes) { return source.at(at, lanes); });
}

/// Reduces each piece of `piece` positions along the axis, into [outer, pieces, inner].
template <class Reduction>
void reducePieces(const Call& call, const Source& source, int64_t piece, int64_t pieces, float* y) {
  launchRows(call, source.outer * pieces, source.inner, piece, [&](int64_t row, int64_t begin, int64_t end) {
    const int64_t first = row % pieces * piece, count = minimum(piece, source.length - first);
    const int64_t offset = (row / pieces * source.length + first) * source.inner;
    float* to = y + row * source.inner;
    if (source.inner == 1) {
      *to = reduceRun<Reduction>(source, offset, count);
      return;
    }
    reduceLines<Reduction>(source, offset + begin, count, end - begin, to + begin);
  });
}

/// The terms of the two sums that `moments` gives.
struct Terms {
  Floats values, products;

  DET_INLINE Terms operator+(const Terms& other) const {
    return {values + other.values, products + other.products};
  }
};

DET_INLINE Terms termsAt(const Source& source, int64_t offset, int64_t lanes, Floats origin) {
  const Floats x = load(source.x + offset, lanes);
  if (source.factor) return {x, x * load(source.factor + offset, lanes)};
  const Floats offsets = lanes >= kLanes                  ? x - origin
                         : laneIndices() < int32_t(lanes) ? x - origin
                                                          : Floats{};
  return {offsets, offsets * offsets};
}

Terms momentsOfRun(const Source source, float origin, int64_t offset, int64_t count) {
  Terms even{}, odd{};
  for (; count >= 2 * kLanes; count -= 2 * kLanes, offset += 2 * kLanes) {
    even = even + termsAt(source, offset, kLanes, splat(origin));
    odd = odd + termsAt(source, offset + kLanes, kLanes, splat(origin));
  }
  for (; count > 0; count -= kLanes, offset += kLanes)
    even = even + termsAt(source, offset, count, splat(origin));
  return even + odd;
}

/// Adds `kLines` lines of `width` channels to `values` and `products`.
template <int kLines>
DET_INLINE void addLines(const Source& source, const float* origins, int64_t offset, int64_t width,
                         float* values, float* products) {
  const auto add = [&](int64_t c, int64_t lanes) __attribute__((always_inline)) {
    const Floats origin = load(origins + c, lanes);
    Terms sum = termsAt(source, offset + c, lanes, origin);
    for (int line = 1; line < kLines; ++line)
      sum = sum + termsAt(source, offset + line * source.inner + c, lanes, origin);
    store(values + c, load(values + c, lanes) + sum.values, lanes);
    store(products + c, load(products + c, lanes) + sum.products, lanes);
  };
  int64_t c = 0;
  for (; c + kLanes <= width; c += kLanes) add(c, kLanes);
  if (c < width) add(c, width - c);
}

/// Like `reducePieces`, into [2, outer, pieces, inner].
void momentsOfPieces(const Call& call, const Source& given, int64_t piece, int64_t pieces, float* y) {
  launchRows(call, given.outer * pieces, given.inner, piece, [&](int64_t row, int64_t begin, int64_t end) {
    const Source source = given;
    const int64_t first = row % pieces * piece, width = end - begin;
    const int64_t origin = row / pieces * source.length * source.inner + begin;
    int64_t count = minimum(piece, source.length - first), offset = origin + first * source.inner;
    float *values = y + row * source.inner + begin, *products = values + source.outer * pieces * source.inner;
    if (source.inner == 1 && count > 0) {
      const Terms sums = momentsOfRun(source, source.x[origin], offset, count);
      *values = total(sums.values), *products = total(sums.products);
      return;
    }
    std::fill_n(values, width, 0.f), std::fill_n(products, width, 0.f);
    for (; count >= 4; count -= 4, offset += 4 * source.inner)
      addLines<4>(source, source.x + origin, offset, width, values, products);
    for (; count > 0; --count, offset += source.inner)
      addLines<1>(source, source.x + origin, offset, width, values, products);
  });
}

/// Long axes go in two stages, which both spreads the work and keeps the rounding error low. The first stage
/// gives `results` for each piece.
template <class Reduction>
void reduceAll(const Call& call, const Source& source, float* y, int results = 1,
               decltype(&momentsOfPieces) firstStage = reducePieces<Reduction>) {
  const int64_t piece = source.inner == 1 ? kTaskValues : 256;
  const int64_t pieces = divideUp(source.length, piece), outer = results * source.outer;
  if (pieces <= 1) return firstStage(call, source, source.length, 1, y);
  float* partial = workspace<float>(call, outer * pieces * source.inner);
  firstStage(call, source, piece, pieces, partial);
  reducePieces<Reduction>(call, {partial, nullptr, outer, pieces, source.inner}, pieces, 1, y);
}

Source sourceOf(const Call& call) {
  const auto x = call.input<float>(0, {kAny, kAny, kAny});
  const auto factor = call.optional<float>(1, {x.shape[0], x.shape[1], x.shape[2]});
  return {x.data, factor.data, x.shape[0], x.shape[1], x.shape[2]};
}

}  // namespace

/// x [outer, length, inner], optionally times a factor of the same shape → [outer, inner].
/// Attribute: maximum (1), or else the sum (0).
void reduce(const Call& call) {
  const Source source = sourceOf(call);
  const auto y = call.output<float>(0, {source.outer, source.inner});
  if (call.attributes.integer("maximum", 0, 1)) return reduceAll<Maximum>(call, source, y.data);
  reduceAll<Sum>(call, source, y.data);
}

/// Two sums in one pass: x [outer, length, inner] → [2, outer, inner]. With a factor of the same shape, they
/// are those of x and of x · factor. Without one, they are those of d and d², where d is x less its first
/// value along the axis.
void moments(const Call& call) {
  const Source source = sourceOf(call);
  reduceAll<Sum>(call, source, call.output<float>(0, {2, source.outer, source.inner}).data, 2,
                 momentsOfPieces);
}

}  // namespace det::kernels
