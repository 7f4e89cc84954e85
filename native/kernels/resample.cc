// Separable linear maps over the two spatial axes: resizing, average pooling and their gradients.
#include "kernels/kernels.h"
#include "kernels/raster.h"
#include "kernels/weighted.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// The tables [outputs, taps] of the rows or the columns.
struct Filter {
  const int32_t* sources;
  const float* weights;
  int64_t inputs, outputs, taps;

  static Filter of(const Call& call, size_t index, int64_t inputs) {
    const auto sources = call.input<int32_t>(index, {kAny, kAny});
    const auto weights = call.input<float>(index + 1, {sources.shape[0], sources.shape[1]});
    return {sources.data, weights.data, inputs, sources.shape[0], sources.shape[1]};
  }

  /// Calls `visit(source, weight)` for an output's taps that lie on the map.
  template <class Visit>
  DET_INLINE void forEachTap(int output, const Visit& visit) const {
    for (int64_t tap = output * taps; tap < (output + 1) * taps; ++tap) {
      if (sources[tap] >= 0 && sources[tap] < inputs) visit(sources[tap], weights[tap]);
    }
  }
};

struct Resampling {
  Filter down, across;
  Raster outputs;
  int64_t channels;
  StoredInput x;
  StoredOutput y;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t pixel, int64_t begin, int64_t end) const {
    const Cell output = outputs.cell(pixel);
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
      Floats sums[decltype(groups)::kCount] = {};
      down.forEachTap(output.row, [&](int row, float rowWeight) {
        const int64_t line = (output.grid * down.inputs + row) * across.inputs;
        across.forEachTap(output.column, [&](int column, float columnWeight) {
          addWeighted(sums, rowWeight * columnWeight, x + ((line + column) * channels + c), count);
        });
      });
      y.write(pixel * channels + c, sums, count);
    });
  }
};

}  // namespace

/// x [N, H, W, C], then for the rows and for the columns: sources i32 [outputs, taps] and weights of the same
/// shape → [N, OH, OW, C]. Sources outside the map are skipped.
void resample(const Call& call) {
  const auto x = storedInput(call, 0, {kAny, kAny, kAny, kAny});
  const Filter down = Filter::of(call, 1, x.shape[1]), across = Filter::of(call, 3, x.shape[2]);
  const int64_t channels = x.shape[3];
  const auto y = storedOutput(call, 0, {x.shape[0], down.outputs, across.outputs, channels});
  const Raster outputs(x.shape[0], down.outputs, across.outputs);
  launchWideRows<8>(call, outputs.size(), channels, down.taps * across.taps,
                    Resampling{down, across, outputs, channels, x, y}, minimum(x.widest(), y.widest()));
}

}  // namespace det::kernels
