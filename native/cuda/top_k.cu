// The highest scores of each row. Blocks shortlist the best of their segments, and a row's last block
// shortlists those. Then each key of the shortlist finds its place by counting the keys that precede it.
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"

namespace det::gpu {
namespace {

/// A score's grade, then its index. So ascending keys are in the order of the result, and no two are equal.
using Key = uint64_t;
/// The grade of a score that does not pass the threshold.
constexpr uint32_t kFailed = UINT32_MAX;
/// The keys of scores that pass are under this one.
constexpr Key kFirstFailed = Key(kFailed) << 32;

/// 32 bits that fall as the score rises.
__device__ __forceinline__ uint32_t gradeOf(float score, float threshold) {
  const uint32_t bits = score == 0 ? 0 : bitCast<uint32_t>(score);
  return !(score > threshold) ? kFailed : bits >> 31 ? bits : bits ^ 0x7fffffffu;
}

__device__ __forceinline__ Key keyOf(uint32_t grade, uint32_t index) { return Key(grade) << 32 | index; }

constexpr int kThreads = 512, kWarps = kThreads / kWarp;
/// A segment's grades lie in its block's shared memory, so each score is read once.
constexpr int kMaxSegment = 16384;
constexpr int kDigitBits = 11, kDigits = 1 << kDigitBits, kDigitsEach = kDigits / kThreads;
/// A thread starts this many loads before it waits for one.
constexpr int kLoadsAtOnce = 8;

constexpr int kPlacingThreads = 256, kPlacedTogether = 8;
/// Comparing all pairs of scores is quicker than shortlisting them, up to about this many pairs.
constexpr double kFewPairs = 1 << 24;

struct Progress {
  int pooled, finishedSegments, shortlisted;
};

struct Selection {
  const float *scores, *threshold;
  int32_t* picks;
  int count, k;
  /// A shortlist may have up to this many keys. Room beyond k saves the search's last digits.
  int room;
  int segment, segments;
  /// For each row, the shortlists of its segments in any order, and then its own.
  int64_t poolSize;
  Key *pools, *shortlists;
  Progress* progress;
};

/// The `count` keys up to and with `last`.
struct Cut {
  Key last;
  int count;
};

struct Tally {
  /// The last bin takes the keys that do not count, which spares a branch.
  alignas(16) int histogram[kDigits + 1];
  int ofWarps[kWarps];
  /// The digit of the key that was sought, how many keys have lower digits, and how many have this one.
  int digit, before, present;
  int written;
};

/// Calls `visit(keys)` with the keys at every kStep'th position below `count`, from this thread's own on.
/// Failed keys fill the last batch.
template <int kStep, class KeyAt, class Visit>
__device__ __forceinline__ void forEachBatch(uint32_t count, const KeyAt& keyAt, const Visit& visit) {
#pragma unroll 1
  for (uint32_t first = threadIdx.x; first < count; first += kLoadsAtOnce * kStep) {
    Key keys[kLoadsAtOnce];
    DET_UNROLL
    for (int at = 0; at < kLoadsAtOnce; ++at)
      keys[at] = first + at * kStep < count ? keyAt(first + at * kStep) : UINT64_MAX;
    visit(keys);
  }
}

/// Finds the digit of the `wanted`th key of the histogram, if it has so many, and clears the histogram. Gives
/// the number of its keys.
__device__ __forceinline__ int findDigit(Tally& tally, int wanted) {
  const int lane = threadIdx.x % kWarp, warp = threadIdx.x / kWarp, first = threadIdx.x * kDigitsEach;
  int counts[kDigitsEach], own = 0;
  DET_UNROLL
  for (int at = 0; at < kDigitsEach; ++at) {
    own += counts[at] = tally.histogram[first + at];
    tally.histogram[first + at] = 0;
  }
  int through = own;
  DET_UNROLL
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const int earlier = __shfl_sync(0xffffffff, through, maximum(lane - distance, 0));
    if (lane >= distance) through += earlier;
  }
  if (lane == kWarp - 1) tally.ofWarps[warp] = through;
  __syncthreads();
  int before = through - own, total = 0;
  DET_UNROLL
  for (int other = 0; other < kWarps; ++other) {
    total += tally.ofWarps[other];
    if (other < warp) before += tally.ofWarps[other];
  }
  DET_UNROLL
  for (int at = 0; at < kDigitsEach; before += counts[at++]) {
    if (before < wanted && wanted <= before + counts[at])
      tally.digit = first + at, tally.before = before, tally.present = counts[at];
  }
  __syncthreads();
  return total;
}

/// Cuts off from k to `room` of the best keys, or all if they are fewer. It narrows the range that holds the
/// kth key a digit at a time.
template <class KeyAt>
__device__ __forceinline__ Cut findCut(const Selection& s, Tally& tally, uint32_t count, const KeyAt& keyAt) {
  for (int digit = threadIdx.x; digit < kDigits; digit += kThreads) tally.histogram[digit] = 0;
  __syncthreads();
  Key least = 0;
  int below = 0;
  for (int shift = 64 - kDigitBits;; shift = maximum(shift - kDigitBits, 0)) {
    forEachBatch<kThreads>(count, keyAt, [&](const auto& keys) {
      DET_UNROLL
      for (const Key key : keys) {
        // Keys under the range wrap around to far above it.
        const Key digit = (key - least) >> shift;
        atomicAdd(&tally.histogram[digit < kDigits && key < kFirstFailed ? int(digit) : kDigits], 1);
      }
    });
    __syncthreads();
    const int total = findDigit(tally, s.k - below);
    if (shift == 64 - kDigitBits && total <= s.room) return {kFirstFailed - 1, total};
    least += Key(tally.digit) << shift;
    below += tally.before;
    // Keys differ, so this holds at the last digit if not before.
    if (below + tally.present <= s.room) return {least + ((Key(1) << shift) - 1), below + tally.present};
  }
}

/// Writes the best keys to a list, in any order. One thread calls `reserve(count)`, which says where.
template <class KeyAt, class Reserve>
__device__ __forceinline__ void keepBest(const Selection& s, uint32_t count, const KeyAt& keyAt, Key* list,
                                         const Reserve& reserve) {
  Tally& tally = *sharedMemory<Tally>();
  const Cut cut = findCut(s, tally, count, keyAt);
  if (threadIdx.x == 0) tally.written = reserve(cut.count);
  __syncthreads();
  forEachBatch<kThreads>(count, keyAt, [&](const auto& keys) {
    int kept = 0;
    DET_UNROLL
    for (const Key key : keys) kept += key <= cut.last;
    if (kept == 0) return;
    Key* to = list + atomicAdd(&tally.written, kept);
    DET_UNROLL
    for (const Key key : keys) {
      if (key <= cut.last) *to++ = key;
    }
  });
}

/// Grades this thread's share of `count` scores, and tells whether any of them passed. The same thread reads
/// the grades again, so they need no barrier.
__device__ __forceinline__ bool grade(const float* scores, uint32_t count, float threshold,
                                      uint32_t* grades) {
  constexpr int kScoresAtOnce = 2 * kLoadsAtOnce;
  bool anyPassed = false;
#pragma unroll 1
  for (uint32_t first = threadIdx.x; first < count; first += kScoresAtOnce * kThreads) {
    float own[kScoresAtOnce];
    DET_UNROLL
    for (int at = 0; at < kScoresAtOnce; ++at)
      own[at] = first + at * kThreads < count ? (scores + first)[at * kThreads] : NAN;
    DET_UNROLL
    for (int at = 0; at < kScoresAtOnce; ++at) {
      if (first + at * kThreads < count) grades[first + at * kThreads] = gradeOf(own[at], threshold);
      anyPassed |= own[at] > threshold;
    }
  }
  return anyPassed;
}

/// Whether this block is the last of its row to get here. That block sees all that the others wrote before.
__device__ __forceinline__ bool finishesLast(Progress& progress, int segments) {
  __syncthreads();
  bool isLast = false;
  if (threadIdx.x == 0) {
    __threadfence();
    isLast = atomicAdd(&progress.finishedSegments, 1) == segments - 1;
    __threadfence();
  }
  return __syncthreads_or(isLast);
}

/// A block for each segment of each row. With several segments a row, `progress` must start as zeros.
__global__ void __launch_bounds__(kThreads, 3) shortlist(const Selection s) {
  awaitEarlierKernels();
  const int64_t row = blockIdx.x / s.segments;
  Progress& progress = s.progress[row];
  Key *pool = s.pools + row * s.poolSize, *list = s.shortlists + row * s.room;
  const uint32_t first = blockIdx.x % s.segments * s.segment,
                 count = minimum<int>(s.segment, s.count - first);
  uint32_t* grades = reinterpret_cast<uint32_t*>(sharedMemory<Tally>() + 1);
  const bool anyPassed = grade(s.scores + row * s.count + first, count, *s.threshold, grades);

  const auto startList = [&](int keys) { return progress.shortlisted = keys, 0; };
  const auto ofSegment = [&](uint32_t at) { return keyOf(grades[at], first + at); };
  const bool isAlone = s.segments == 1;
  keepBest(s, anyPassed ? count : 0, ofSegment, isAlone ? list : pool,
           [&](int keys) { return isAlone ? startList(keys) : atomicAdd(&progress.pooled, keys); });
  if (isAlone || !finishesLast(progress, s.segments)) return;
  keepBest(s, progress.pooled, [&](uint32_t at) { return pool[at]; }, list, startList);
}

/// A block places kPlacedTogether keys of a row's shortlist, or of all its scores. Positions past the last
/// key are padding, and keep their places.
template <bool kIsShortlisted>
__global__ void __launch_bounds__(kPlacingThreads) place(const Selection s, uint32_t blocksOfRow) {
  awaitEarlierKernels();
  const int64_t row = blockIdx.x / blocksOfRow;
  const uint32_t first = blockIdx.x % blocksOfRow * kPlacedTogether, position = first + threadIdx.x;
  const uint32_t count = kIsShortlisted ? s.progress[row].shortlisted : s.count;
  int32_t* picks = s.picks + row * s.k;
  if (threadIdx.x < kPlacedTogether && position >= count && position < uint32_t(s.k)) picks[position] = -1;
  if (first >= count) return;

  const float threshold = *s.threshold;
  const auto keyAt = [&](uint32_t at) {
    return kIsShortlisted ? s.shortlists[row * s.room + at]
                          : keyOf(gradeOf(s.scores[row * s.count + at], threshold), at);
  };
  Key own[kPlacedTogether];
  int preceding[kPlacedTogether] = {};
  DET_UNROLL
  for (int at = 0; at < kPlacedTogether; ++at) own[at] = keyAt(minimum(first + at, count - 1));
  forEachBatch<kPlacingThreads>(count, keyAt, [&](const auto& others) {
    DET_UNROLL
    for (int at = 0; at < kPlacedTogether; ++at) {
      DET_UNROLL
      for (const Key other : others) preceding[at] += other < own[at];
    }
  });

  // [warps, kPlacedTogether]
  int* ofWarps = sharedMemory<int>();
  DET_UNROLL
  for (int at = 0; at < kPlacedTogether; ++at) {
    const int sum = Team<kWarp>::sum(preceding[at]);
    if (threadIdx.x % kWarp == 0) ofWarps[threadIdx.x / kWarp * kPlacedTogether + at] = sum;
  }
  __syncthreads();
  if (threadIdx.x >= kPlacedTogether || position >= count) return;
  int rank = 0;
  for (int warp = 0; warp < kPlacingThreads / kWarp; ++warp)
    rank += ofWarps[warp * kPlacedTogether + threadIdx.x];
  const Key key = keyAt(position);
  if (rank < s.k) picks[rank] = key < kFirstFailed ? int32_t(key) : -1;
}

template <bool kIsShortlisted>
void launchPlacing(const Call& call, int64_t rows, const Selection& s) {
  const int64_t blocks = divideUp(kIsShortlisted ? s.room : maximum(s.count, s.k), kPlacedTogether);
  launchGrid(call, {rows * blocks, kPlacingThreads, kPlacingThreads / kWarp * kPlacedTogether * sizeof(int)},
             place<kIsShortlisted>, s, uint32_t(blocks));
}

void launchShortlisting(const Call& call, int64_t rows, Selection& s) {
  s.segments = int(divideUp(s.count, kMaxSegment));
  s.segment = int(roundUp(divideUp(s.count, s.segments), kWarp));
  s.poolSize = int64_t(s.segments) * minimum(s.room, s.segment);
  const int64_t keys = rows * (s.poolSize + s.room);
  s.pools = workspace<Key>(call, keys + divideUp(rows * sizeof(Progress), sizeof(Key)));
  s.shortlists = s.pools + rows * s.poolSize;
  Progress* progress = s.progress = reinterpret_cast<Progress*>(s.pools + keys);
  if (s.segments > 1) launch(call, rows, 1, [=] DET_BODY(int64_t row) { progress[row] = {}; });
  launchGrid(call, {rows * s.segments, kThreads, sizeof(Tally) + s.segment * sizeof(uint32_t)}, shortlist, s);
}

}  // namespace
}  // namespace det::gpu

/// cpu/top_k.cc documents the operands.
void det::kernels::topK(const Call& call) {
  using namespace gpu;
  const auto scores = call.input<float>(0, {kAny, kAny});
  const auto threshold = call.input<float>(1, {1});
  const auto picks = call.output<int32_t>(0, {scores.shape[0], kAny});
  const int64_t rows = scores.shape[0], count = scores.shape[1], k = picks.shape[1], room = k + k / 8 + kWarp;
  if (picks.size == 0) return;
  require(maximum(count, room) <= INT32_MAX, "there are too many scores for the GPU");
  Selection s{};
  s.scores = scores.data, s.threshold = threshold.data, s.picks = picks.data;
  s.count = int(count), s.k = int(k), s.room = int(room);
  if (count <= room || double(scores.size) * double(count) <= kFewPairs)
    return launchPlacing<false>(call, rows, s);
  launchShortlisting(call, rows, s);
  launchPlacing<true>(call, rows, s);
}
