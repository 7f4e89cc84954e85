// A chain of elementwise steps, interpreted over tiles that stay in the first-level cache.
#include <algorithm>

#include "cpu/convolution/copy.h"
#include "cpu/launch.h"
#include "cpu/view.h"
#include "kernels/kernels.h"

namespace det::kernels {
namespace {

/// Enough values to repay finding each step's code.
constexpr int kTile = 512;
/// Room after a tile, so that a short run can be written as a whole lane group.
constexpr int kSlack = kLanes;

/// A tile of values. With a stride of 0, one lane group stands for all of them.
struct Register {
  const float* data;
  int stride;

  DET_INLINE Floats operator[](int group) const { return load(data + group * stride); }
};

DET_INLINE void storeRun(float* to, Register from, int count) {
  const int whole = count / kLanes;
  DET_UNROLL_BY_4
  for (int g = 0; g < whole; ++g) store(to + g * kLanes, from[g]);
  if (count > whole * kLanes) store(to + whole * kLanes, from[whole], count - whole * kLanes);
}

struct Interpreter : Chain {
  /// For each step, the output that it may write at once, if any.
  float* destinations[kMaxSteps] = {};

  /// An output may lie where an input does, and must then wait for the last step.
  void findDestinations() {
    for (int result = 0; result < resultCount; ++result) {
      float* to = outputs[result].as<float>();
      int index = stepCount - 1;
      while (steps[index].target != results[result]) --index;
      const bool isRead = std::any_of(views, views + viewCount,
                                      [&](const View& view) { return view.values.as<float>() == to; });
      if (steps[index].operation > Operation::integer && (!isRead || index == stepCount - 1))
        destinations[index] = to;
    }
  }

  DET_INLINE static Register uniform(float bits, float* storage) {
    store(storage, splatBits(bits));
    return {storage, 0};
  }

  DET_INLINE static Register read(const View& view, int64_t begin, int count, float* storage) {
    const float* data = view.values.as<float>();
    if (view.rank == 1 && view.strides[0] == 0) return uniform(*data, storage);
    if (view.rank == 1 && view.strides[0] == 1 && count == kTile) {
      // The processor would fetch nothing while the later steps run.
      for (int at = 0; at < kTile; at += kCacheLine) __builtin_prefetch(data + begin + 2 * kTile + at);
      return {data + begin, kLanes};
    }
    if (view.cycle) return {view.cycle + begin % view.shape[1], kLanes};
    // A tile within one row, such as a row of channels or of classes, needs no copy either.
    const int last = view.rank - 1;
    if (const int64_t width = view.shape[last]; view.strides[last] <= 1 && begin % width + kTile <= width) {
      int64_t row = begin / width;
      for (int axis = last - 1; axis > 0; row /= view.shape[axis--])
        data += row % view.shape[axis] * view.strides[axis];
      data += row * view.strides[0];
      return view.strides[last] == 0 ? uniform(*data, storage) : Register{data + begin % width, kLanes};
    }
    copyFromView(view, begin, count, storage);
    return {storage, kLanes};
  }

  void operator()(int64_t tile) const {
    alignas(4 * kLanes) float storage[kMaxSteps][kTile + kSlack];
    Register registers[kMaxSteps];
    const int64_t begin = tile * kTile;
    const int count = int(minimum<int64_t>(kTile, size - begin));
    const int groups = int(divideUp(count, kLanes));
    for (int index = 0; index < stepCount; ++index) {
      const Step& step = steps[index];
      float* to = destinations[index] && count == kTile ? destinations[index] + begin : storage[step.target];
      if (step.operation <= Operation::integer) {
        registers[step.target] = step.operation == Operation::read ? read(views[step.a], begin, count, to)
                                                                   : uniform(step.value, to);
        continue;
      }
      const Register x = registers[step.a], y = registers[step.b], z = registers[step.c];
      switch (step.operation) {
#define DET_FLOAT_CASE(name, result)                              \
  case Operation::name:                                           \
    DET_UNROLL_BY_4 for (int g = 0; g < groups; ++g) {            \
      [[maybe_unused]] const Floats a = x[g], b = y[g], c = z[g]; \
      store(to + g * kLanes, Floats(result));                     \
    }                                                             \
    break;
#define DET_INTEGER_CASE(name, result)                                \
  case Operation::name:                                               \
    for (int g = 0; g < groups; ++g) {                                \
      const Words a = bitCast<Words>(x[g]), b = bitCast<Words>(y[g]); \
      store(to + g * kLanes, bitCast<Floats>(result));                \
    }                                                                 \
    break;
        DET_FLOAT_OPERATIONS(DET_FLOAT_CASE)
        DET_INTEGER_OPERATIONS(DET_INTEGER_CASE)
        default:
          break;
      }
      registers[step.target] = {to, kLanes};
    }
    for (int index = 0; index < resultCount; ++index) {
      const Register from = registers[results[index]];
      float* to = outputs[index].as<float>() + begin;
      if (from.data != to) storeRun(to, from, count);
      for (int at = 0; at < kTile; at += kCacheLine) prefetchToWrite(to, 2 * kTile + at);
    }
  }
};

/// The longest row of a cycle, and the room for one.
constexpr int64_t kLongestRow = 8 * kTile, kRoom = kLongestRow + kTile + kSlack;

/// Gives a cycle to each view that repeats a short row, which spares every tile a copy.
void prepareCycles(std::span<View> views, float* room) {
  for (View& view : views) {
    if (view.rank != 2 || view.strides[0] != 0 || view.shape[1] > kLongestRow) continue;
    copyFromView(view, 0, int(view.shape[1]) + kTile, room);
    view.cycle = std::exchange(room, room + kRoom);
  }
}

/// Whether a view is one transposed matrix, whose copy would stay in the cache.
bool isSmallTranspose(const View& view) {
  return view.rank == 2 && view.strides[0] == 1 && view.strides[1] > 1 && view.shape[0] >= kLanes &&
         view.shape[1] >= kTile && view.shape[0] * view.shape[1] <= 1 << 19;
}

/// Puts a copy in its place, which is made by whole squares. A tile would read it one value at a time.
void transposeAhead(const Call& call, View& view, float* room) {
  constexpr int64_t kColumns = 256;
  const int64_t rows = view.shape[0], width = view.shape[1], stride = roundUp(width, kLanes);
  launch(call, divideUp(width, kColumns), rows * kColumns, [&](int64_t index) {
    const int64_t first = index * kColumns;
    convolution::transpose(view.values.as<float>() + first * view.strides[1], view.strides[1],
                           minimum(kColumns, width - first), rows, room + first, stride);
  });
  view.values = stored(static_cast<const float*>(room));
  view.strides[0] = stride, view.strides[1] = 1;
}

/// Takes the first tile of each row of `width` values, then the second of each, and so on. Neighbouring rows
/// of a transposed view read the same cache lines.
void launchDownColumns(const Call& call, const Interpreter& interpreter, int64_t width) {
  const int64_t rows = interpreter.size / width;
  launch(call, rows * divideUp(width, kTile), kTile, [&](int64_t index) {
    const int64_t row = index % rows, tile = divideUp(row * width, kTile) + index / rows;
    if (tile * kTile < (row + 1) * width) interpreter(tile);
  });
}

}  // namespace

/// kernels/chain.h documents the operands.
void elementwise(const Call& call) {
  Interpreter interpreter{readChain(call)};
  if (interpreter.size == 0) return;
  interpreter.findDestinations();
  const std::span views(interpreter.views, interpreter.viewCount);
  if (interpreter.size >= 2 * kRoom) {
    const auto matrix = std::ranges::find_if(views, isSmallTranspose);
    const int64_t copied =
        matrix == views.end() ? 0 : roundUp(matrix->shape[0], kLanes) * roundUp(matrix->shape[1], kLanes);
    float* room = workspace<float>(call, copied + kMaxViews * kRoom);
    prepareCycles(views, room + copied);
    if (copied > 0) transposeAhead(call, *matrix, room);
  }
  for (const View& view : views) {
    const int last = view.rank - 1;
    const bool transposed = last > 0 && view.strides[last - 1] == 1 && view.strides[last] > 1;
    if (transposed && view.shape[last] >= 2 * kTile)
      return launchDownColumns(call, interpreter, view.shape[last]);
  }
  launch(call, divideUp(interpreter.size, kTile), kTile, interpreter);
}

}  // namespace det::kernels
