// Runs kernel bodies on the thread pool. cuda/launch.h offers the same functions.
#pragma once

#include "cpu/device.h"
#include "kernels/channel_blocks.h"
#include "runtime/call.h"

namespace det {

/// A task should handle about this many values, to be worth handing to a thread.
constexpr int64_t kTaskValues = 16384;

/// The floats in a cache line.
constexpr int64_t kCacheLine = 16;

/// Calls `body(index)` for each index below `count`. One call handles about `values` values.
template <class Body>
void launch(const Call& call, int64_t count, int64_t values, const Body& body) {
  const int64_t grain = divideUp(kTaskValues, maximum<int64_t>(values, 1));
  call.device->parallelFor(divideUp(count, grain), [&](int64_t task, int) {
    const int64_t end = minimum(count, (task + 1) * grain);
    for (int64_t index = task * grain; index < end; ++index) body(index);
  });
}

/// The threads that share one index of `launchTeams`: kWanted on a GPU, a power of two up to 32, and one
/// here.
template <int kWanted>
struct Team {
  static constexpr int kSize = 1;
  /// This thread's number in the team, and whether it is the one that writes the result.
  static constexpr int member = 0;
  static constexpr bool leads = true;

  /// Combines the members' values in a fixed order, and gives the result to all. No index may skip the call.
  template <class T, class Combine>
  static T reduce(T value, const Combine&) {
    return value;
  }

  template <class T>
  static T sum(T value) {
    return value;
  }
};

/// Like `launch`, with calls of `body(index, team)`. Members take an index's lane groups in turn, so that a
/// GPU reads them side by side.
template <int kWanted, class Body>
void launchTeams(const Call& call, int64_t count, int64_t values, const Body& body) {
  launch(call, count, values, [&](int64_t index) { body(index, Team<kWanted>{}); });
}

/// Covers rows × channels with calls of `body(row, begin, end)`, each of which owns the channels from `begin`
/// up to `end` of its row. Each channel of a row takes about `steps` steps.
template <class Body>
void launchRows(const Call& call, int64_t rows, int64_t channels, int64_t steps, const Body& body) {
  if (rows == 0 || channels == 0) return;
  const int64_t width = roundUp(divideUp(channels, divideUp(call.device->threads(), rows)), kCacheLine);
  const int64_t blocks = divideUp(channels, width);
  if (blocks == 1) return launch(call, rows, channels * steps, [&](int64_t row) { body(row, 0, channels); });
  launch(call, rows * blocks, width * steps, [&](int64_t index) {
    const int64_t begin = index % blocks * width;
    body(index / blocks, begin, minimum(channels, begin + width));
  });
}

/// Like `launchRows`, with calls of `body(width, row, begin, end)`, which are for `forEachChannelBlock`. Here
/// the width is Groups<kWidest>. A GPU takes the widest that divides both `channels` and `alignment`.
/// The body is flattened, because a block stays in registers only if all that touches it is inlined.
template <int kWidest, class Body>
void launchWideRows(const Call& call, int64_t rows, int64_t channels, int64_t steps, const Body& body,
                    [[maybe_unused]] int64_t alignment = 0) {
  launchRows(call, rows, channels, steps,
             [&](int64_t row, int64_t begin, int64_t end)
                 __attribute__((flatten)) { body(Groups<kWidest>{}, row, begin, end); });
}

/// Calls `body(target, item, begin, end)` for each item of each target, where items may `accumulate` into the
/// same place. Threads own disjoint channels and take the items in order, so sums repeat bit for bit.
template <class Body>
void launchScatter(const Call& call, int64_t targets, int64_t items, int64_t channels, const Body& body) {
  launchRows(call, targets, channels, items, [&](int64_t target, int64_t begin, int64_t end) {
    for (int64_t item = 0; item < items; ++item) body(target, item, begin, end);
  });
}

/// Like `launchScatter`, with the width of `launchWideRows` as the body's first argument.
template <int kWidest, class Body>
void launchWideScatter(const Call& call, int64_t targets, int64_t items, int64_t channels, const Body& body) {
  launchScatter(call, targets, items, channels,
                [&](int64_t target, int64_t item, int64_t begin, int64_t end)
                    __attribute__((flatten)) { body(Groups<kWidest>{}, target, item, begin, end); });
}

DET_INLINE void accumulate(float* to, Floats lanes, int64_t count) {
  store(to, load(to, count) + lanes, count);
}

/// Adds a block of lane groups. On a GPU, kGroups must divide its position within the operand.
template <int kGroups>
DET_INLINE void accumulate(float* to, const Floats (&groups)[kGroups], int64_t count) {
  DET_UNROLL
  for (int g = 0; g < kGroups; ++g) accumulate(to + g * kLanes, groups[g], count);
}

/// Memory that lasts across the launches of one kernel.
template <class T>
T* workspace(const Call& call, int64_t count) {
  return call.device->workspace<T>(count);
}

}  // namespace det
