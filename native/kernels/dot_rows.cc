// A pointwise convolution to one channel, whose filter each image picks for itself.
#include "kernels/kernels.h"
#include "kernels/raster.h"
#include "launch.h"

namespace det::kernels {

/// x [items, points, C], table [rows, C], picks i32 [items] → [items, points]: each point's dot product with
/// its item's row. An item that picks no row gives zeros, and its points are not read.
void dotRows(const Call& call) {
  const auto x = call.input<float>(0, {kAny, kAny, kAny});
  const int64_t items = x.shape[0], points = x.shape[1], channels = x.shape[2];
  const auto table = call.input<float>(1, {kAny, channels});
  const auto picks = call.input<int32_t>(2, {items});
  const auto y = call.output<float>(0, {items, points});
  const int64_t rows = table.shape[0];
  const Raster outputs(1, items, points);
  constexpr int kTeam = 32;
  launchTeams<kTeam>(call, y.size, channels, [=] DET_BODY(int64_t point, Team<kTeam> team) {
    const int64_t row = picks.data[outputs.cell(point).row];
    Floats sums{};
    if (row >= 0 && row < rows) {
      const float *from = x.data + point * channels, *weights = table.data + row * channels;
      for (int64_t c = team.member * kLanes; c < channels; c += team.kSize * kLanes) {
        sums += load(from + c, channels - c) * load(weights + c, channels - c);
      }
    }
    const float sum = team.sum(total(sums));
    if (team.leads) y.data[point] = sum;
  });
}

}  // namespace det::kernels
