// Max pooling of NHWC maps, and its gradient.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// The input pixels under one output pixel.
struct Window {
  int64_t top, bottom, left, right;
};

struct Pooling {
  int64_t height, width, channels, outHeight, outWidth;
  int64_t kernel[2], stride[2], padding[2];

  Pooling(const Attributes& attributes, const int64_t* input, const int64_t* output)
      : height(input[1]), width(input[2]), channels(input[3]), outHeight(output[1]), outWidth(output[2]) {
    require(height * width <= INT32_MAX, "the map is too large");
    for (int axis = 0; axis < 2; ++axis) {
      kernel[axis] = checkedInteger(attributes.list("kernel", 2)[axis], 1, 1 << 16, "kernel");
      stride[axis] = checkedInteger(attributes.list("stride", 2)[axis], 1, 1 << 16, "stride");
      padding[axis] = checkedInteger(attributes.list("padding", 2)[axis], 0, 1 << 16, "padding");
    }
  }

  DET_INLINE Window window(int64_t pixel) const {
    const int64_t top = pixel / outWidth * stride[0] - padding[0];
    const int64_t left = pixel % outWidth * stride[1] - padding[1];
    return {maximum<int64_t>(top, 0), minimum(top + kernel[0], height), maximum<int64_t>(left, 0),
            minimum(left + kernel[1], width)};
  }

  /// The largest value in the window, or NaN if there is one in it.
  DET_INLINE Floats largestIn(Window window, const float* image, int64_t count) const {
    Floats best = splat(-kInfinity);
    auto spoilt = best != best;
    for (int64_t row = window.top; row < window.bottom; ++row) {
      for (int64_t pixel = row * width + window.left; pixel < row * width + window.right; ++pixel) {
        const Floats value = load(image + pixel * channels, count);
        best = maximum(best, value);
        spoilt |= value != value;
      }
    }
    return spoilt ? splat(NAN) : best;
  }

  /// The first pixel of the window that holds that value.
  DET_INLINE Ints winnerIn(Window window, const float* image, int64_t count) const {
    Floats best = splat(-kInfinity);
    Ints where = splat(-1);
    for (int64_t row = window.top; row < window.bottom; ++row) {
      for (int64_t pixel = row * width + window.left; pixel < row * width + window.right; ++pixel) {
        const Floats value = load(image + pixel * channels, count);
        const auto wins = (value > best) | (value != value);
        where = wins ? splat(int32_t(pixel)) : where;
        best = wins ? value : best;
      }
    }
    return where;
  }
};

}  // namespace

/// x [N, H, W, C] → [N, OH, OW, C]. Attributes: kernel, stride and padding (top, left), each of two numbers.
void maxPool(const Call& call) {
  const auto x = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const auto y = call.output<float>(0, {x.shape[0], kAny, kAny, x.shape[3]});
  const Pooling p(call.attributes, x.shape, y.shape);
  const int64_t pixels = p.outHeight * p.outWidth;
  launchRows(call, x.shape[0] * pixels, p.channels, p.kernel[0] * p.kernel[1],
             [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
               const Window window = p.window(row % pixels);
               const float* image = x.data + row / pixels * p.height * p.width * p.channels;
               float* to = y.data + row * p.channels;
               int64_t c = begin;
               for (; c + kLanes <= end; c += kLanes) store(to + c, p.largestIn(window, image + c, kLanes));
               if (c < end) store(to + c, p.largestIn(window, image + c, end - c), end - c);
             });
}

/// x [N, H, W, C], dy [N, OH, OW, C] → dx.
void maxPoolGradient(const Call& call) {
  const auto x = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const auto dy = call.input<float>(1, {x.shape[0], kAny, kAny, x.shape[3]});
  const auto dx = call.output<float>(0, {x.shape[0], x.shape[1], x.shape[2], x.shape[3]});
  const Pooling p(call.attributes, x.shape, dy.shape);
  const int64_t pixels = p.outHeight * p.outWidth;
  fillWithZeros(call, dx);
  launchScatter(
      call, x.shape[0], pixels, p.channels, [=] DET_BODY(int64_t n, int64_t out, int64_t begin, int64_t end) {
        const Window window = p.window(out);
        const int64_t image = n * p.height * p.width * p.channels;
        for (int64_t c = begin; c < end; c += kLanes) {
          const Ints where = p.winnerIn(window, x.data + image + c, end - c);
          const Floats gradient = load(dy.data + (n * pixels + out) * p.channels + c, end - c);
          for (int64_t row = window.top; row < window.bottom; ++row) {
            for (int64_t pixel = row * p.width + window.left; pixel < row * p.width + window.right; ++pixel) {
              accumulate(dx.data + image + pixel * p.channels + c,
                         where == int32_t(pixel) ? gradient : Floats{}, end - c);
            }
          }
        }
      });
}

}  // namespace det::kernels
