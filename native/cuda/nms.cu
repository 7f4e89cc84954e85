// Greedy non-maximum suppression: all pairs are compared at once, and one block an image sweeps the bits.
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"
#include "kernels/overlap.h"

namespace det::gpu {
namespace {

/// One bit for each box of a tile.
using Bits = unsigned long long;
constexpr int kTile = 64;
constexpr int kSweepThreads = 512, kThreadsOfRow = kSweepThreads / kTile;

struct Suppression {
  const float* boxes;
  const int32_t* groups;
  /// [N, count, tiles]: the later boxes that each box suppresses. Only tiles from its own on are written.
  Bits* masks;
  int32_t* picks;
  int count, tiles, limit;
  float threshold;
};

struct Candidates {
  float boxes[kTile][4];
  int32_t groups[kTile];
};

/// A block compares one tile with another, a thread for each box of the first.
__global__ void __launch_bounds__(kTile) compare(const Suppression s) {
  awaitEarlierKernels();
  const int thread = threadIdx.x;
  const int otherTile = blockIdx.x % s.tiles, ownTile = blockIdx.x / s.tiles % s.tiles;
  if (otherTile < ownTile) return;
  const int64_t image = int64_t(blockIdx.x / s.tiles / s.tiles) * s.count;
  const int own = ownTile * kTile + thread, other = otherTile * kTile + thread;

  Candidates& others = *sharedMemory<Candidates>();
  others.groups[thread] = other < s.count ? s.groups[image + other] : -1;
  for (int side = 0; side < 4 && other < s.count; ++side) {
    others.boxes[thread][side] = s.boxes[(image + other) * 4 + side];
  }
  __syncthreads();
  if (own >= s.count || s.groups[image + own] < 0) return;

  const int32_t group = s.groups[image + own];
  const BoxLanes box = BoxLanes::of(s.boxes + (image + own) * 4);
  Bits mask = 0;
  for (int at = otherTile == ownTile ? thread + 1 : 0; at < kTile; ++at) {
    if (others.groups[at] != group) continue;
    const BoxLanes later = BoxLanes::of(others.boxes[at]);
    const float shared = later.intersection(box);
    if (shared > 0 && later.iou(box, shared) > s.threshold) mask |= Bits(1) << at;
  }
  s.masks[(image + own) * s.tiles + otherTile] = mask;
}

__global__ void __launch_bounds__(kSweepThreads) sweep(const Suppression s) {
  awaitEarlierKernels();
  const int thread = threadIdx.x, row = thread / kThreadsOfRow;
  const int64_t image = int64_t(blockIdx.x) * s.count;
  int32_t* picks = s.picks + int64_t(blockIdx.x) * s.limit;
  Bits* withinTile = sharedMemory<Bits>();
  Bits* removed = withinTile + kTile;

  for (int tile = thread; tile < s.tiles; tile += kSweepThreads) removed[tile] = 0;
  __syncthreads();
  for (int index = thread; index < s.tiles * kTile; index += kSweepThreads) {
    if (index >= s.count || s.groups[image + index] < 0)
      atomicOr(&removed[index / kTile], Bits(1) << index % kTile);
  }
  __syncthreads();

  int total = 0;
  for (int tile = 0; tile < s.tiles && total < s.limit; ++tile) {
    const Bits standing = ~removed[tile];
    if (standing == 0) continue;
    const Bits* masks = s.masks + (image + tile * kTile) * s.tiles;
    if (thread < kTile && standing >> thread & 1)
      withinTile[thread] = masks[int64_t(thread) * s.tiles + tile];
    __syncthreads();
    // Every thread settles the tile for itself, which saves a barrier.
    Bits kept = 0;
    for (Bits left = standing; left != 0;) {
      const int first = __ffsll(left) - 1;
      kept |= Bits(1) << first;
      left &= ~(withinTile[first] | kept);
    }
    if (kept >> row & 1) {
      const int place = total + __popcll(kept & ((Bits(1) << row) - 1));
      if (thread % kThreadsOfRow == 0 && place < s.limit) picks[place] = tile * kTile + row;
      for (int later = tile + 1 + thread % kThreadsOfRow; later < s.tiles; later += kThreadsOfRow) {
        const Bits mask = masks[int64_t(row) * s.tiles + later];
        if (mask != 0) atomicOr(&removed[later], mask);
      }
    }
    total += __popcll(kept);
    __syncthreads();
  }
  for (int64_t place = total + thread; place < s.limit; place += kSweepThreads) picks[place] = -1;
}

}  // namespace
}  // namespace det::gpu

/// cpu/nms.cc documents the operands.
void det::kernels::nms(const Call& call) {
  using namespace gpu;
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], count = boxes.shape[1], tiles = divideUp(count, kTile);
  const auto groups = call.input<int32_t>(1, {batch, count});
  const auto picks = call.output<int32_t>(0, {batch, kAny});
  const size_t sweepBytes = (kTile + tiles) * sizeof(Bits);
  require(sweepBytes <= kDefaultSharedBytes, "there are too many boxes for the GPU");
  const Suppression s{boxes.data,
                      groups.data,
                      workspace<Bits>(call, batch * count * tiles),
                      picks.data,
                      int(count),
                      int(tiles),
                      int(picks.shape[1]),
                      call.attributes.number("iou")};
  launchGrid(call, {batch * tiles * tiles, kTile, sizeof(Candidates)}, compare, s);
  launchGrid(call, {batch, kSweepThreads, sweepBytes}, sweep, s);
}
