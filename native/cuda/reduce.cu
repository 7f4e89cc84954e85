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

/// Reduces `x`, or its product with `factor`, from [outer, length, inner] to [outer, pieces, inner].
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

/// Takes in every `step`th row from `first` up to `end`. The packet of row 0 lies at `origin`.
template <int kWidth>
__device__ __forceinline__ void takeRows(const Plan& p, int64_t origin, int first, int end, int step,
                                         float (&results)[kWidth]) {
  for (; first < end; first += kTogether * step) {
    const auto read = [&](StoredInput array, float (&values)[kTogether][kWidth], float missing) {
      withType(array + origin, [&](StoredInput typed) {
        DET_UNROLL
        for (int at = 0; at < kTogether; ++at) {
          DET_UNROLL
          for (int c = 0; c < kWidth; ++c) values[at][c] = missing;
          if (first + at * step < end)
            typed.read(int64_t(first + at * step) * (p.packets * kWidth), values[at]);
        }
      });
    };
    float values[kTogether][kWidth], factors[kTogether][kWidth];
    read(p.reduction.x, values, p.neutral());
    const bool isSquare = p.reduction.factor.data == p.reduction.x.data && !p.reduction.isMaximum;
    if (isSquare) {
      DET_UNROLL
      for (int at = 0; at < kTogether * kWidth; ++at)
        values[at / kWidth][at % kWidth] *= values[at / kWidth][at % kWidth];
    } else if (p.reduction.factor) {
      read(p.reduction.factor, factors, 1);
      DET_UNROLL
      for (int at = 0; at < kTogether * kWidth; ++at)
        values[at / kWidth][at % kWidth] *= factors[at / kWidth][at % kWidth];
    }
    DET_UNROLL
    for (int at = 0; at < kTogether * kWidth; ++at) {
      results[at % kWidth] = p.combine(results[at % kWidth], values[at / kWidth][at % kWidth]);
    }
  }
}

/// Leaves a team's results in its first row of threads.
template <int kWidth>
__device__ __forceinline__ void joinTeam(const Plan& p, float (&results)[kWidth]) {
  const int across = 1 << p.acrossBits, team = 1 << p.teamBits, thread = threadIdx.x;
  for (int distance = minimum(team, int{kWarp}) / 2; distance >= across; distance /= 2) {
    DET_UNROLL
    for (float& result : results) result = p.combine(result, __shfl_xor_sync(0xffffffff, result, distance));
  }
  if (team <= kWarp) return;
  const StoredOutput ofWarps{sharedMemory<std::byte>()};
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

template <int kWidth>
__global__ void __launch_bounds__(kThreads, 2) reducePiece(const __grid_constant__ Plan p) {
  const int member = threadIdx.x & ((1 << p.teamBits) - 1), down = member >> p.acrossBits;
  const auto [row, strip] =
      p.strips.divide(blockIdx.x * (kThreads >> p.teamBits) + (threadIdx.x >> p.teamBits));
  const auto [slice, piece] = p.pieces.divide(row);
  const int packet = (strip << p.acrossBits) + member - (down << p.acrossBits);
  const bool exists = slice < p.reduction.outer && packet < p.packets;
  float results[kWidth];
  DET_UNROLL
  for (float& result : results) result = p.neutral();
  awaitEarlierKernels();
  takeRows(p, (int64_t(slice) * p.rows * p.packets + packet) * kWidth, piece * p.pieceRows + down,
           exists ? minimum((piece + 1) * p.pieceRows, p.rows) : 0, 1 << (p.teamBits - p.acrossBits),
           results);
  joinTeam(p, results);
  if (!exists || down > 0) return;
  if (!p.folds) {
    return StoredOutput{reinterpret_cast<std::byte*>(p.reduction.y)}.write(
        (int64_t(row) * p.packets + packet) * kWidth, results);
  }
  DET_UNROLL
  for (int c = 1; c < kWidth; ++c) results[0] = p.combine(results[0], results[c]);
  p.reduction.y[row] = results[0];
}

void launchPlan(const Call& call, const Plan& plan) {
  const int64_t teams = plan.reduction.outer * plan.pieces.value() * plan.strips.value();
  require(teams <= INT32_MAX - kThreads, "the reduction is too large for the GPU");
  const Grid grid{divideUp(teams, kThreads >> plan.teamBits), kThreads,
                  kThreads * plan.width * sizeof(float)};
  launchGrid(call, grid, plan.width == 1 ? reducePiece<1> : reducePiece<kWidest>, plan);
}

StoredInput floatsAt(const float* values) { return {reinterpret_cast<const std::byte*>(values)}; }

}  // namespace

void sumRows(const Call& call, const float* partial, int64_t rows, int64_t size, float* total) {
  launchPlan(call, Plan({floatsAt(partial), {}, total, 1, rows, size, false}, 1));
}

}  // namespace det::gpu

/// cpu/reduce.cc documents the operands.
void det::kernels::reduce(const Call& call) {
  using namespace gpu;
  const auto x = storedInput(call, 0, {kAny, kAny, kAny});
  const int64_t outer = x.shape[0], length = x.shape[1], inner = x.shape[2];
  const StoredInput factor = storedOptional(call, 1, {outer, length, inner});
  const auto y = call.output<float>(0, {outer, inner});
  const bool isMaximum = call.attributes.integer("maximum", 0, 1);
  if (y.size == 0) return;
  Plan first({x, factor, y.data, outer, length, inner, isMaximum}, kMostPieces);
  const int pieces = first.pieces.value();
  if (pieces == 1) return launchPlan(call, first);
  first.reduction.y = workspace<float>(call, y.size * pieces);
  launchPlan(call, first);
  launchPlan(call, Plan({floatsAt(first.reduction.y), {}, y.data, outer, pieces, inner, isMaximum}, 1));
}
