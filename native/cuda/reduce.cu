// Sums and maxima along one axis, in an order that depends only on the shape of one slice.
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"
#include "kernels/math.h"

namespace det::gpu {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp;
/// Up to this many values are one thread's work.
constexpr int64_t kThreadValues = 32;
constexpr int64_t kMaxPieces = 512;

/// Reduces `x`, or its product with `factor`, from [outer, length, inner] to [outer, pieces, inner].
struct Reduction {
  const float *x, *factor;
  float* y;
  int64_t outer, length, inner, pieces;
  bool isMaximum;

  /// NaN wins, so that training notices it.
  DET_INLINE float combine(float a, float b) const { return !isMaximum ? a + b : b != b ? b : maximum(a, b); }

  /// Covers every `step`th position from `first` up to `end`.
  DET_INLINE float along(int64_t slice, int64_t column, int64_t first, int64_t end, int step) const {
    float result = isMaximum ? -kInfinity : 0;
    for (int64_t position = first; position < end; position += step) {
      const int64_t at = (slice * length + position) * inner + column;
      result = combine(result, factor ? x[at] * factor[at] : x[at]);
    }
    return result;
  }
};

/// How many columns a block takes: a power of two, so that a warp reads whole rows of them.
int widthFor(int64_t inner) {
  int width = 1;
  while (width < inner && width < kWarp) width *= 2;
  return width;
}

/// A block takes `width` columns of one piece.
__global__ void __launch_bounds__(kThreads) reducePiece(const Reduction r, int width) {
  const int thread = threadIdx.x, lane = thread % kWarp;
  const int64_t strips = divideUp(r.inner, width), row = blockIdx.x / strips;
  const int64_t column = blockIdx.x % strips * width + thread % width;
  const int64_t piece = divideUp(r.length, r.pieces), first = row % r.pieces * piece;
  const int64_t end = column < r.inner ? minimum(first + piece, r.length) : 0;
  float result = r.along(row / r.pieces, column, first + thread / width, end, kThreads / width);
  for (int distance = kWarp / 2; distance >= width; distance /= 2) {
    result = r.combine(result, __shfl_xor_sync(0xffffffff, result, distance));
  }
  float* ofWarps = sharedMemory<float>();
  if (lane < width) ofWarps[thread / kWarp * width + lane] = result;
  __syncthreads();
  if (thread >= width || column >= r.inner) return;
  for (int warp = 1; warp < kWarps; ++warp) result = r.combine(result, ofWarps[warp * width + thread]);
  r.y[row * r.inner + column] = result;
}

void launchReduction(const Call& call, const Reduction r) {
  if (r.length <= kThreadValues) {
    return launchRows(call, r.outer, r.inner, r.length, [=] DET_BODY(int64_t slice, int64_t column, int64_t) {
      r.y[slice * r.inner + column] = r.along(slice, column, 0, r.length, 1);
    });
  }
  const int width = widthFor(r.inner);
  const Grid grid{r.outer * r.pieces * divideUp(r.inner, width), kThreads, kWarps * width * sizeof(float)};
  launchGrid(call, grid, reducePiece, r, width);
}

}  // namespace
}  // namespace det::gpu

/// cpu/reduce.cc documents the operands.
void det::kernels::reduce(const Call& call) {
  using namespace gpu;
  const auto x = call.input<float>(0, {kAny, kAny, kAny});
  const int64_t outer = x.shape[0], length = x.shape[1], inner = x.shape[2];
  const float* factor = call.optional<float>(1, {outer, length, inner}).data;
  float* y = call.output<float>(0, {outer, inner}).data;
  const bool isMaximum = call.attributes.integer("maximum", 0, 1);
  const int64_t pieces = minimum(divideUp(length, kThreadValues * kThreads / widthFor(inner)), kMaxPieces);
  if (pieces <= 1) return launchReduction(call, {x.data, factor, y, outer, length, inner, 1, isMaximum});
  float* partial = workspace<float>(call, outer * pieces * inner);
  launchReduction(call, {x.data, factor, partial, outer, length, inner, pieces, isMaximum});
  launchReduction(call, {partial, nullptr, y, outer, pieces, inner, 1, isMaximum});
}
