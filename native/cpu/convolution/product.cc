#include "cpu/convolution/product.h"

#include "cpu/convolution/finish.h"

namespace det::convolution {

void BlockProduct::accumulateInto(const Epilogue& sharedEpilogue, const int64_t* pixels,
                                  int64_t firstChannel) const {
  if (chunk + 1 < layout.chunks()) return accumulate();
  // Stores cannot alias a local copy, so its fields stay in registers.
  const Epilogue epilogue = sharedEpilogue;
  alignas(64) float tile[kTileRows * kPanel];
  forEachTile([&](Format::TileKernel kernel, TileProduct& product, Range rows, Range panel) {
    const int64_t channel = firstChannel + panel.begin;
    for (int64_t row = rows.end; row < minimum(rowCount, rows.end + kTileRows); ++row)
      prefetchPixel(epilogue, pixels[row] + channel, kPanel);
    product.sums = tile;
    kernel(product);
    if (rows.size() == kTileRows && panel.size() == kPanel) {
      return finishWhole<kTileRows, kPanel>(epilogue, tile, pixels + rows.begin, channel);
    }
    for (int64_t row = 0; row < rows.size(); ++row) {
      finishPart(epilogue, tile + row * kPanel, pixels[rows.begin + row], channel, panel.size());
    }
  });
}

}  // namespace det::convolution
