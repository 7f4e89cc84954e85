// The highest scores of each row. Blocks pick the best k of their segments, in rounds until a row has one
// segment. Then one sort orders the picks of all rows.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"

namespace det::gpu {
namespace {

constexpr int kThreads = 512;
constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;
/// A segment is at least this long, and at least this many times k.
constexpr int64_t kSegment = 16384, kShrinkage = 8;

/// A key's fields are, from the top: the row, 32 bits that fall as the score rises, and the index. So
/// ascending keys are in the order of the result, and no two are equal. Padding has all ones below the row.
struct Keys {
  int indexBits;

  DET_INLINE int rankBits() const { return 32 + indexBits; }
  DET_INLINE uint64_t padding() const { return (uint64_t(1) << rankBits()) - 1; }
  /// A key without its row.
  DET_INLINE uint64_t rank(float score, int64_t index) const {
    const uint32_t bits = score == 0 ? 0 : bitCast<uint32_t>(score);
    return uint64_t(bits >> 31 ? bits : bits ^ 0x7fffffffu) << indexBits | uint64_t(index);
  }
  DET_INLINE int32_t index(uint64_t key) const {
    return (key & padding()) == padding() ? -1 : int32_t(key & ((uint64_t(1) << indexBits) - 1));
  }
};

/// Reads `count` scores a row in the first round and keys after it. Writes k keys a segment.
struct Round {
  Keys keys;
  const float *scores, *threshold;
  const uint64_t* from;
  uint64_t* to;
  int64_t count, segment, segments;
  int k;
};

struct Tally {
  int histogram[kDigits];
  /// The digit of the last key to pick, how many keys with that digit are wanted, and how many there are.
  int digit, wanted, present;
  int written;
};

/// Finds a bound that exactly k of the keys are under, or all if there are fewer, a digit at a time.
template <class ForEachRank>
__device__ uint64_t findBound(const Round& round, Tally& tally, const ForEachRank& forEachRank) {
  const int thread = threadIdx.x;
  uint64_t prefix = 0;
  int wanted = round.k;
  for (int high = round.keys.rankBits();;) {
    const int low = maximum(high - kDigitBits, 0);
    if (thread < kDigits) tally.histogram[thread] = 0;
    __syncthreads();
    if (thread == 0) tally.digit = -1;
    forEachRank([&](uint64_t rank) {
      if (rank >> high == prefix) atomicAdd(&tally.histogram[(rank >> low) - (prefix << (high - low))], 1);
    });
    __syncthreads();
    if (thread < kDigits && tally.histogram[thread] > 0) {
      int before = 0;
      for (int digit = 0; digit < thread; ++digit) before += tally.histogram[digit];
      if (before < wanted && wanted <= before + tally.histogram[thread]) {
        tally.digit = thread;
        tally.wanted = wanted - before;
        tally.present = tally.histogram[thread];
      }
    }
    __syncthreads();
    if (tally.digit < 0) return round.keys.padding();
    prefix = (prefix << (high - low)) + tally.digit;
    wanted = tally.wanted;
    // Keys differ, so this holds at the last digit if not before.
    if (wanted == tally.present) return (prefix + 1) << low;
    high = low;
  }
}

__global__ void __launch_bounds__(kThreads) pick(const Round round) {
  awaitEarlierKernels();
  Tally& tally = *sharedMemory<Tally>();
  const int64_t row = blockIdx.x / round.segments, first = blockIdx.x % round.segments * round.segment;
  const int64_t end = minimum(first + round.segment, round.count);
  const uint64_t padding = round.keys.padding(), rowField = uint64_t(row) << round.keys.rankBits();
  const float threshold = *round.threshold;
  const auto forEachRank = [&](const auto& visit) {
    for (int64_t index = first + threadIdx.x; index < end; index += kThreads) {
      const int64_t at = row * round.count + index;
      const uint64_t rank = round.from                     ? round.from[at] & padding
                            : round.scores[at] > threshold ? round.keys.rank(round.scores[at], index)
                                                           : padding;
      if (rank != padding) visit(rank);
    }
  };
  if (threadIdx.x == 0) tally.written = 0;
  const uint64_t bound = findBound(round, tally, forEachRank);
  uint64_t* to = round.to + int64_t(blockIdx.x) * round.k;
  forEachRank([&](uint64_t rank) {
    if (rank < bound) to[atomicAdd(&tally.written, 1)] = rowField | rank;
  });
  __syncthreads();
  for (int64_t at = tally.written + threadIdx.x; at < round.k; at += kThreads) to[at] = rowField | padding;
}

}  // namespace
}  // namespace det::gpu

/// cpu/top_k.cc documents the operands.
void det::kernels::topK(const Call& call) {
  using namespace gpu;
  const auto scores = call.input<float>(0, {kAny, kAny});
  const auto threshold = call.input<float>(1, {1});
  const auto picks = call.output<int32_t>(0, {scores.shape[0], kAny});
  const int64_t rows = scores.shape[0], k = picks.shape[1];
  if (picks.size == 0) return;
  const Keys keys{int(std::bit_width(uint64_t(scores.shape[1])))};
  const int keyBits = keys.rankBits() + int(std::bit_width(uint64_t(rows - 1)));
  require(keyBits <= 64 && picks.size <= INT32_MAX, "there are too many scores for the GPU");

  const auto sort = [&](void* scratch, size_t& bytes, const uint64_t* from, uint64_t* to) {
    check(cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, int(picks.size), 0, keyBits,
                                         call.device->stream));
  };
  size_t scratchBytes = 0;
  sort(nullptr, scratchBytes, nullptr, nullptr);
  const int64_t segment = maximum(kSegment, kShrinkage * k);
  const auto segmentsOf = [&](int64_t count) { return maximum<int64_t>(divideUp(count, segment), 1); };
  const int64_t held = roundUp(picks.size * segmentsOf(scores.shape[1]), 32);
  uint64_t* latest = workspace<uint64_t>(call, 2 * held + divideUp(scratchBytes, sizeof(uint64_t)));
  uint64_t *spare = latest + held, *scratch = spare + held;

  Round round{keys, scores.data, threshold.data, nullptr, nullptr, scores.shape[1], segment, 0, int(k)};
  do {
    round.to = spare;
    round.segments = segmentsOf(round.count);
    launchGrid(call, {rows * round.segments, kThreads, sizeof(Tally)}, pick, round);
    std::swap(latest, spare);
    round.from = latest;
    round.count = round.segments * k;
  } while (round.segments > 1);
  if (!call.device->rehearsing) sort(scratch, scratchBytes, latest, spare);
  launch(call, picks.size, 1, [=] DET_BODY(int64_t at) { picks.data[at] = keys.index(spare[at]); });
}
