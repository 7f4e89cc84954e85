// Sums and maxima along one axis, in an order that depends only on the shape of one slice.
#include "cuda/reduce.h"

#include <bit>

#include "cuda/divisor.h"
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "cuda/typed.h"
#include "kernels/kernels.h"
#include "kernels/math.h"

namespace det::gpu {
namespace {

constexpr int kThreads = 256, kWidest = 4;
/// A thread reads this many rows before it uses the first.
constexpr int kTogether = 8;
/// An axis that would give a thread more than `kMostRows` is cut into pieces of about `kPieceRows` a thread,
/// and a second launch joins the pieces.
constexpr int kMostRows = 32, kPieceRows = 16, kMostPieces = 512;

/// Reduces `x`, or its product with `factor`, from [outer, length, inner] to [results, outer, pieces, inner].
/// `reduce` has one result, and `moments` two.
struct Reduction {
  StoredInput x, factor;
  float* y;
  int64_t outer, length, inner;
  bool isMaximum;
};

/// A reduction as packets of adjacent values. A team of `across` × `down` threads, both powers of two, takes
/// a strip of `across` packets through one piece.
struct Plan {
  Reduction reduction;
  /// Whether a packet holds values of the reduced axis, which the thread then joins.
  bool folds;
  int width, packets, rows, pieceRows, acrossBits, teamBits;
  Divisor strips{1}, pieces{1};

  Plan(const Reduction& r, int mostPieces) : reduction(r), folds(r.inner == 1 && r.length % kWidest == 0) {
    require(r.length <= INT32_MAX / 2 && r.inner <= INT32_MAX, "the reduction is too large for the GPU");
    width = folds || r.inner % kWidest == 0 ? kWidest : 1;
    packets = folds ? 1 : int(r.inner / width);
    rows = int(folds ? r.length / width : r.length);
    const int widest = minimum(int(std::bit_ceil(unsigned(packets))), kWarp);
    const int down = minimum(int(std::bit_ceil(unsigned(divideUp(rows, kTogether)))),
                             kThreads / minimum(widest, kWarp / width));
    const int across = minimum(widest, kThreads / down);
    acrossBits = std::countr_zero(unsigned(across)), teamBits = std::countr_zero(unsigned(across * down));
    strips = Divisor(int(divideUp(packets, across)));
    if (rows > down * kMostRows)
      pieces = Divisor(int(minimum<int64_t>(divideUp(rows, down * kPieceRows), mostPieces)));
    pieceRows = int(divideUp(rows, pieces.value()));
  }

  DET_INLINE float neutral() const { return reduction.isMaximum ? -kInfinity : 0; }
  /// NaN wins, so that training notices it.
  DET_INLINE float combine(float a, float b) const {
    return !reduction.isMaximum ? a + b : b != b ? b : maximum(a, b);
  }
};

/// The first values along the axis, for the packet of row 0 that lies at `origin`.
template <int kWidth>
__device__ __forceinline__ void readFirstValues(const Plan& p, int64_t origin, float (&values)[kWidth]) {
  p.reduction.x.read(origin, values);
  DET_UNROLL
  for (float& value : values) value = p.folds ? values[0] : value;
}

/// Takes in every `step`th row from `first` up to `end`. The packet of row 0 lies at `origin`.
template <int kWidth, int kResults>
__device__ __forceinline__ void takeRows(const Plan& p, int64_t origin, int first, int end, int step,
                                         float (&results)[kResults][kWidth]) {
  constexpr bool kIsPaired = kResults == 2;
  const StoredInput x = p.reduction.x, factor = p.reduction.factor;
  // What is subtracted from x, and what stands in for a row past the end.
  float centre[kWidth];
  DET_UNROLL
  for (float& value : centre) value = p.neutral();
  if (kIsPaired && !factor && first < end) readFirstValues(p, origin, centre);
  for (; first < end; first += kTogether * step) {
    const auto read = [&](StoredInput array, float (&values)[kTogether][kWidth], bool isFactor) {
      withType(array + origin, [&](StoredInput typed) {
        DET_UNROLL
        for (int at = 0; at < kTogether; ++at) {
          DET_UNROLL
          for (int c = 0; c < kWidth; ++c) values[at][c] = isFactor ? 1 : centre[c];
          if (first + at * step < end)
            typed.read(int64_t(first + at * step) * (p.packets * kWidth), values[at]);
        }
      });
    };
    float values[kTogether][kWidth], factors[kTogether][kWidth];
    read(x, values, false);
    if constexpr (kIsPaired) {
      DET_UNROLL
      for (int at = 0; at < kTogether * kWidth; ++at)
        results[0][at % kWidth] += values[at / kWidth][at % kWidth] -= centre[at % kWidth];
    }
    if (factor ? factor.data == x.data && !p.reduction.isMaximum : kIsPaired) {
      DET_UNROLL
      for (int at = 0; at < kTogether * kWidth; ++at)
        values[at / kWidth][at % kWidth] *= values[at / kWidth][at % kWidth];
    } else if (factor) {
      read(factor, factors, true);
      DET_UNROLL
      for (int at = 0; at < kTogether * kWidth; ++at)
        values[at / kWidth][at % kWidth] *= factors[at / kWidth][at % kWidth];
    }
    DET_UNROLL
    for (int at = 0; at < kTogether * kWidth; ++at) {
      float& result = results[kResults - 1][at % kWidth];
      result = p.combine(result, values[at / kWidth][at % kWidth]);
    }
  }
}

/// Leaves a team's results in its first row of threads. Each `turn` has its own part of the shared memory.
template <int kWidth>
__device__ __forceinline__ void joinTeam(const Plan& p, int turn, float (&results)[kWidth]) {
  const int across = 1 << p.acrossBits, team = 1 << p.teamBits, thread = threadIdx.x;
  for (int distance = minimum(team, int{kWarp}) / 2; distance >= across; distance /= 2) {
    DET_UNROLL
    for (float& result : results) result = p.combine(result, __shfl_xor_sync(0xffffffff, result, distance));
  }
  if (team <= kWarp) return;
  const StoredOutput ofWarps{sharedMemory<std::byte>() + turn * kThreads * sizeof(results)};
  if (thread % kWarp < across) ofWarps.write(thread * kWidth, results);
  __syncthreads();
  if ((thread & (team - 1)) >= across) return;
  for (int other = kWarp; other < team; other += kWarp) {
    float values[kWidth];
    ofWarps.read((thread + other) * kWidth, values);
    DET_UNROLL
    for (int c = 0; c < kWidth; ++c) results[c] = p.combine(results[c], values[c]);
  }
}

template <int kWidth, int kResults>
__global__ void __launch_bounds__(kThreads, 2) reducePiece(const __grid_constant__ Plan p) {
  const int member = threadIdx.x & ((1 << p.teamBits) - 1), down = member >> p.acrossBits;
  const auto [row, strip] =
      p.strips.divide(blockIdx.x * (kThreads >> p.teamBits) + (threadIdx.x >> p.teamBits));
  const auto [slice, piece] = p.pieces.divide(row);
  const int packet = (strip << p.acrossBits) + member - (down << p.acrossBits);
  const bool exists = slice < p.reduction.outer && packet < p.packets;
  float results[kResults][kWidth];
  DET_UNROLL
  for (int at = 0; at < kResults * kWidth; ++at) results[at / kWidth][at % kWidth] = p.neutral();
  awaitEarlierKernels();
  takeRows(p, (int64_t(slice) * p.rows * p.packets + packet) * kWidth, piece * p.pieceRows + down,
           exists ? minimum((piece + 1) * p.pieceRows, p.rows) : 0, 1 << (p.teamBits - p.acrossBits),
           results);
  DET_UNROLL
  for (int turn = 0; turn < kResults; ++turn) joinTeam(p, turn, results[turn]);
  if (!exists || down > 0) return;
  DET_UNROLL
  for (int turn = 0; turn < kResults; ++turn) {
    float (&own)[kWidth] = results[turn];
    const int64_t at = turn * p.reduction.outer * p.pieces.value() + row;
    if (p.folds) {
      DET_UNROLL
      for (int c = 1; c < kWidth; ++c) own[0] = p.combine(own[0], own[c]);
      p.reduction.y[at] = own[0];
    } else {
      StoredOutput{reinterpret_cast<std::byte*>(p.reduction.y)}.write((at * p.packets + packet) * kWidth,
                                                                      own);
    }
  }
}

template <int kResults>
void launchPlan(const Call& call, const Plan& plan) {
  const int64_t teams = plan.reduction.outer * plan.pieces.value() * plan.strips.value();
  require(teams <= INT32_MAX - kThreads, "the reduction is too large for the GPU");
  const Grid grid{divideUp(teams, kThreads >> plan.teamBits), kThreads,
                  kResults * kThreads * plan.width * sizeof(float)};
  launchGrid(call, grid, plan.width == 1 ? reducePiece<1, kResults> : reducePiece<kWidest, kResults>, plan);
}

StoredInput floatsAt(const float* values) { return {reinterpret_cast<const std::byte*>(values)}; }

/// The call's inputs, without the output.
Reduction reductionOf(const Call& call, bool isMaximum) {
  const auto x = storedInput(call, 0, {kAny, kAny, kAny});
  const int64_t outer = x.shape[0], length = x.shape[1], inner = x.shape[2];
  return {x, storedOptional(call, 1, {outer, length, inner}), nullptr, outer, length, inner, isMaximum};
}

template <int kResults>
void reduceAll(const Call& call, const Reduction& whole, Array<float> y) {
  if (y.size == 0) return;
  Plan first(whole, kMostPieces);
  const int pieces = first.pieces.value();
  float* partial = first.reduction.y = pieces == 1 ? y.data : workspace<float>(call, y.size * pieces);
  launchPlan<kResults>(call, first);
  if (pieces == 1) return;
  const int64_t outer = kResults * whole.outer;
  launchPlan<1>(call, Plan({floatsAt(partial), {}, y.data, outer, pieces, whole.inner, whole.isMaximum}, 1));
}

}  // namespace

void sumRows(const Call& call, const float* partial, int64_t rows, int64_t size, float* total) {
  launchPlan<1>(call, Plan({floatsAt(partial), {}, total, 1, rows, size, false}, 1));
}

}  // namespace det::gpu

/// cpu/reduce.cc documents the operands of both.
void det::kernels::reduce(const Call& call) {
  const auto whole = gpu::reductionOf(call, call.attributes.integer("maximum", 0, 1));
  gpu::reduceAll<1>(call, whole, call.output<float>(0, {whole.outer, whole.inner}));
}

void det::kernels::moments(const Call& call) {
  const auto whole = gpu::reductionOf(call, false);
  gpu::reduceAll<2>(call, whole, call.output<float>(0, {2, whole.outer, whole.inner}));
}
