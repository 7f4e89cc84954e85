#include "cpu/convolution/product.h"

namespace det::convolution {
namespace {

/// A tile's rows are far apart in the output, where the processor's own prefetcher does not follow them.
DET_INLINE void prefetchTile(const float* array, const int64_t* pixels, Range rows, int64_t channel) {
  if (!array) return;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t line = 0; line < kPanel; line += kLine) prefetchNear(array, pixels[row] + channel + line);
  }
}

}  // namespace

void BlockProduct::accumulateInto(const Epilogue& sharedEpilogue, const int64_t* pixels,
                                  int64_t firstChannel) const {
  if (chunk + 1 < layout.chunks()) return accumulate();
  // Stores cannot alias a local copy, so its fields stay in registers.
  const Epilogue epilogue = sharedEpilogue;
  alignas(64) float tile[kTileRows * kPanel];
  forEachTile([&](Format::TileKernel kernel, TileProduct& product, Range rows, Range panel) {
    const int64_t channel = firstChannel + panel.begin;
    prefetchTile(epilogue.output, pixels, rows, channel);
    prefetchTile(epilogue.residual, pixels, rows, channel);
    prefetchTile(epilogue.gate, pixels, rows, channel);
    product.sums = tile;
    kernel(product);
    const auto finish = [&](int64_t width) __attribute__((always_inline)) {
      for (int64_t row = 0; row < rows.size(); ++row) {
        const int64_t pixel = pixels[rows.begin + row];
        for (int64_t at = 0; at < width; at += kLanes) {
          epilogue.finish(load(tile + row * kPanel + at), pixel, channel + at, width - at);
        }
      }
    };
    panel.size() == kPanel ? finish(kPanel) : finish(panel.size());
  });
}

}  // namespace det::convolution
