// A load at a distance along the row would straddle two cache lines. So each column of taps is summed where
// its pixels lie, and only these sums are slid to the output's lanes.
#include "cpu/planar/depthwise.h"

#include "cpu/planar/filter.h"

namespace det::planar {
namespace {

template <int kTaps, int kStride, class Function>
__attribute__((noinline)) void convolvePlanes(const Depthwise& layer, int64_t width,
                                              const Depthwise::Input from, int64_t vectors, Range channels,
                                              const Planes<float> to, Function function) {
  constexpr auto reach = [](int tap) { return Reach::of(tap, kStride, kTaps / 2); };
  constexpr int kLeft = -reach(0).distance, kRight = reach(kTaps - 1).distance, kColumns = kLeft + 1 + kRight;
  struct Columns {
    Floats sums[kColumns];
  };
  for (int64_t index = 0; index < channels.size(); ++index) {
    const int64_t channel = channels.begin + index;
    Floats weights[kTaps][kTaps];
    const float* rows[kTaps];
    DET_UNROLL
    for (int y = 0; y < kTaps; ++y) {
      rows[y] = from.data + index * from.planeStride + reach(y).phase * kStride * from.phaseStride +
                reach(y).distance * width;
      DET_UNROLL
      for (int x = 0; x < kTaps; ++x) weights[y][x] = splat(layer.filter[(channel * kTaps + y) * kTaps + x]);
    }
    const Floats bias = splat(layer.bias ? layer.bias[channel] : 0.f);
    const auto sumColumns = [&](int64_t vector) __attribute__((always_inline)) {
      Columns columns{};
      columns.sums[kLeft] = bias;
      DET_UNROLL
      for (int y = 0; y < kTaps; ++y) {
        Floats values[kStride];
        DET_UNROLL
        for (int phase = 0; phase < kStride; ++phase)
          values[phase] = held(load(rows[y] + phase * from.phaseStride + vector * kLanes));
        DET_UNROLL
        for (int x = 0; x < kTaps; ++x)
          columns.sums[kLeft + reach(x).distance] += values[reach(x).phase] * weights[y][x];
      }
      return columns;
    };
    const auto withLeft = [](const Columns& before, const Columns& own, const LaneSet* masks) {
      Floats sum = own.sums[kLeft];
      if constexpr (kLeft > 1) sum = addOnly(masks[0], sum, slide<kLanes - 2>(before.sums[0], own.sums[0]));
      return addOnly(masks[kLeft - 1], sum, slide<kLanes - 1>(before.sums[kLeft - 1], own.sums[kLeft - 1]));
    };
    const auto withRight = [](Floats sum, const Columns& own, const Columns& after, const LaneSet* masks) {
      if constexpr (kRight > 0)
        sum = addOnly(masks[kLeft + 1], sum, slide<1>(own.sums[kLeft + 1], after.sums[kLeft + 1]));
      if constexpr (kRight > 1)
        sum = addOnly(masks[kLeft + 2], sum, slide<2>(own.sums[kLeft + 2], after.sums[kLeft + 2]));
      return sum;
    };
    const LaneSet* masks = from.masks;
    float* plane = to.data + index * to.planeStride;
    Columns own = sumColumns(0);
    Floats sum = withLeft(sumColumns(-1), own, masks);
    for (int64_t vector = 1; vector < vectors; ++vector, plane += to.vectorStride) {
      const Columns next = sumColumns(vector);
      store(plane, function(withRight(sum, own, next, masks)));
      sum = withLeft(own, next, masks += kColumns);
      own = next;
    }
    store(plane, function(withRight(sum, own, kRight > 0 ? sumColumns(vectors) : own, masks)));
  }
}

void poolPlanes(const Window& window, const Depthwise::Input from, int64_t vectors, int64_t channels,
                const Planes<float> to) {
  Tap taps[kMaxTaps * kMaxTaps];
  const std::span all = window.findTaps(from.phaseStride, taps);
  const int columns = window.columns();
  for (int64_t vector = 0; vector < vectors; ++vector) {
    Floats most[kFilters];
    for (Floats& each : most) each = splat(-kInfinity);
    for (const Tap& tap : all) {
      const LaneSet mask = from.masks[vector * columns + tap.column];
      const float* values = from.data + vector * kLanes + tap.offset;
      // In this order, the last tap's NaN is kept.
      DET_UNROLL
      for (int plane = 0; plane < kFilters; ++plane)
        most[plane] = maximum(loadOnly(mask, values + plane * from.planeStride), most[plane]);
    }
    DET_UNROLL
    for (int plane = 0; plane < kFilters; ++plane) {
      if (plane < channels) store(to.data + plane * to.planeStride + vector * to.vectorStride, most[plane]);
    }
  }
}

}  // namespace

void Depthwise::compute(const Window& window, const Input& from, int64_t vectors, Range channels,
                        const Planes<float>& to) const {
  if (!filter) return poolPlanes(window, from, vectors, channels.size(), to);
  withFunction(activation, [&]<class Function>(Function function) {
    constexpr decltype(&convolvePlanes<3, 1, Function>) kForms[2][2] = {
        {convolvePlanes<3, 1, Function>, convolvePlanes<3, 2, Function>},
        {convolvePlanes<5, 1, Function>, convolvePlanes<5, 2, Function>}};
    kForms[window.taps == 5][window.stride - 1](*this, window.width, from, vectors, channels, to, function);
  });
}

}  // namespace det::planar
