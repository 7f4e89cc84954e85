// Kernels that move rows: concatenation, gathering and its gradient.
#include <numeric>

#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/raster.h"
#include "kernels/stored.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// In floats: how far a copy prefetches its output.
constexpr int64_t kWriteAhead = 1024;

/// A body works on a copy of this, which its stores cannot alias.
struct Gathering {
  const float* x;
  const int32_t* indices;
  float* y;
  int64_t rows, width, batchStride;
  int32_t missing;

  DET_INLINE void copy(int64_t image, int64_t pick, int64_t channel, int64_t count) const {
    const int64_t row = indices[pick];
    const Floats lanes = row >= 0 && row < rows ? load(x + image * batchStride + row * width + channel, count)
                                                : bitCast<Floats>(splat(missing));
    store(y + pick * width + channel, lanes, count);
  }

  /// Copies the next kLanes picks at once if they name consecutive rows, as when an image is shifted.
  DET_INLINE bool copyRun(int64_t image, int64_t pick) const {
    const int32_t row = indices[pick];
    if (row < 0 || row + int64_t{kLanes} > rows ||
        any(load(indices + pick) != bitCast<Ints>(bitCast<Words>(laneIndices()) + uint32_t(row))))
      return false;
    for (int64_t at = 0; at < width * kLanes; at += kLanes) {
      store(y + pick * width + at, load(x + image * batchStride + row * width + at));
      prefetchToWrite(y, pick * width + at + kWriteAhead);
    }
    return true;
  }
};

/// One input of a concatenation, and where its channels lie among those of its launch.
struct Part {
  StoredInput x;
  int64_t begin, end;
};

/// Copies some consecutive inputs. `y` starts at their first channel.
struct Joining {
  static constexpr size_t kMaxParts = 16;
  StoredOutput y;
  int64_t outputWidth;
  Part parts[kMaxParts] = {};

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t row, int64_t begin, int64_t end) const {
    int index = 0;
    while (parts[index].end <= begin) ++index;
    const StoredOutput to = y + row * outputWidth;
    // A GPU thread's block lies within one part.
    do {
      const Part part = parts[index++];
      const StoredInput from = part.x + row * (part.end - part.begin);
      forEachChannelBlock(width, begin, minimum(end, part.end), [&](auto groups, int64_t c, int64_t count) {
        Floats values[decltype(groups)::kCount];
        from.read(c - part.begin, values, count);
        to.write(c, values, count);
        for (int at = 0; at < decltype(groups)::kCount * kLanes; at += kLanes)
          prefetchToWrite(to.data, c + at + kWriteAhead);
      });
      begin = part.end;
    } while (kLanes > 1 && begin < end);
  }
};

/// Integers move as the bits of float32 values.
template <class Byte, class Float>
StoredArray<Byte> asStored(const Array<Float>& bits) {
  return {stored(bits.data), {bits.shape[0], bits.shape[1]}, bits.size};
}

}  // namespace

/// Inputs [rows, width of each] → [rows, sum of the widths].
void concat(const Call& call) {
  const bool isInteger = !call.outputs.empty() && call.outputs[0].dtype == DType::i32;
  const auto y =
      isInteger ? asStored<std::byte>(call.outputBits(0, {kAny, kAny})) : storedOutput(call, 0, {kAny, kAny});
  const int64_t rows = y.shape[0], total = y.shape[1];
  int64_t offset = 0;
  for (size_t first = 0; first < call.inputs.size(); first += Joining::kMaxParts) {
    Joining joining{y + offset, total};
    int64_t width = 0, alignment = std::gcd(std::gcd(offset, total), y.widest());
    for (size_t index = first; index < minimum(first + Joining::kMaxParts, call.inputs.size()); ++index) {
      const auto x = isInteger ? asStored<const std::byte>(call.inputBits(index, {rows, kAny}))
                               : storedInput(call, index, {rows, kAny});
      joining.parts[index - first] = {x, width, width + x.shape[1]};
      width += x.shape[1];
      alignment = std::gcd(std::gcd(alignment, width), x.widest());
    }
    offset += width;
    require(offset <= total, "the inputs are wider than the output");
    launchWideRows<8>(call, rows, width, 1, joining, alignment);
  }
  require(offset == total, "the inputs are narrower than the output");
}

/// x [batch or 1, rows, width], indices [batch, picks] → [batch, picks, width]. An index outside the rows
/// gives 0 for f32 and −1 for i32, so that padding stays padding.
void gather(const Call& call) {
  const auto x = call.inputBits(0, {kAny, kAny, kAny});
  const auto indices = call.input<int32_t>(1, {kAny, kAny});
  const int64_t rows = x.shape[1], width = x.shape[2], picks = indices.shape[1];
  require(x.shape[0] == 1 || x.shape[0] == indices.shape[0], "the batch sizes differ");
  const auto y = call.outputBits(0, {indices.shape[0], picks, width});
  const Gathering gathering{x.data,
                            indices.data,
                            y.data,
                            rows,
                            width,
                            x.shape[0] == 1 ? 0 : rows * width,
                            call.outputs[0].dtype == DType::i32 ? -1 : 0};
  if (width > 0 && width < kLanes) {
    return launchRows(call, indices.shape[0], picks, width,
                      [=] DET_BODY(int64_t image, int64_t begin, int64_t end) {
                        const Gathering own = gathering;
                        int64_t pick = image * picks + begin;
                        const int64_t last = image * picks + end;
                        while (pick < last) {
                          const int64_t next = minimum(last, pick + kLanes);
                          if (kLanes > 1 && next == pick + kLanes && own.copyRun(image, pick)) pick = next;
                          for (; pick < next; ++pick) own.copy(image, pick, 0, own.width);
                        }
                      });
  }
  const Raster everyPick(1, indices.shape[0], picks);
  launchRows(call, everyPick.size(), width, 1, [=] DET_BODY(int64_t pick, int64_t begin, int64_t end) {
    const Gathering own = gathering;
    const int64_t image = everyPick.cell(pick).row;
    for (int64_t c = begin; c < end; c += kLanes) own.copy(image, pick, c, end - c);
  });
}

/// values [batch, picks, width], indices [batch, picks] → [batch, rows, width]: the sum of the values that
/// name each row.
void scatterAdd(const Call& call) {
  const auto values = call.input<float>(0, {kAny, kAny, kAny});
  const int64_t batch = values.shape[0], picks = values.shape[1], width = values.shape[2];
  const auto indices = call.input<int32_t>(1, {batch, picks});
  const auto y = call.output<float>(0, {batch, kAny, width});
  const int64_t rows = y.shape[1];
  fillWithZeros(call, y);
  launchScatter(call, batch, picks, width,
                [=] DET_BODY(int64_t image, int64_t pick, int64_t begin, int64_t end) {
                  const int64_t row = indices.data[image * picks + pick];
                  if (row < 0 || row >= rows) return;
                  const float* from = values.data + (image * picks + pick) * width;
                  float* to = y.data + (image * rows + row) * width;
                  for (int64_t c = begin; c < end; c += kLanes)
                    accumulate(to + c, load(from + c, end - c), end - c);
                });
}

}  // namespace det::kernels
