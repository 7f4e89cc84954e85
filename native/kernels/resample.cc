// Separable linear maps over the two spatial axes: resizing, average pooling and their gradients.
#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {

/// x [N, H, W, C], then for the rows and for the columns: sources i32 [outputs, taps] and weights of the same
/// shape → [N, OH, OW, C]. Sources outside the map are skipped.
void resample(const Call& call) {
  const auto x = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const auto rows = call.input<int32_t>(1, {kAny, kAny});
  const auto rowWeights = call.input<float>(2, {rows.shape[0], rows.shape[1]});
  const auto columns = call.input<int32_t>(3, {kAny, kAny});
  const auto columnWeights = call.input<float>(4, {columns.shape[0], columns.shape[1]});
  const int64_t height = x.shape[1], width = x.shape[2], channels = x.shape[3];
  const int64_t outHeight = rows.shape[0], outWidth = columns.shape[0];
  const int64_t rowTaps = rows.shape[1], columnTaps = columns.shape[1];
  const auto y = call.output<float>(0, {x.shape[0], outHeight, outWidth, channels});
  launchRows(call, x.shape[0] * outHeight * outWidth, channels, rowTaps * columnTaps,
             [=] DET_BODY(int64_t pixel, int64_t begin, int64_t end) {
               const int64_t firstRowTap = pixel / outWidth % outHeight * rowTaps;
               const int64_t firstColumnTap = pixel % outWidth * columnTaps;
               const float* image = x.data + pixel / (outHeight * outWidth) * height * width * channels;
               float* to = y.data + pixel * channels;
               for (int64_t c = begin; c < end; c += kLanes) store(to + c, Floats{}, end - c);
               for (int64_t i = firstRowTap; i < firstRowTap + rowTaps; ++i) {
                 for (int64_t j = firstColumnTap; j < firstColumnTap + columnTaps; ++j) {
                   const int64_t row = rows.data[i], column = columns.data[j];
                   if (row < 0 || row >= height || column < 0 || column >= width) continue;
                   const float weight = rowWeights.data[i] * columnWeights.data[j];
                   const float* from = image + (row * width + column) * channels;
                   for (int64_t c = begin; c < end; c += kLanes) {
                     store(to + c, load(to + c, end - c) + weight * load(from + c, end - c), end - c);
                   }
                 }
               }
             });
}

}  // namespace det::kernels
