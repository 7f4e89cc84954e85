#include "tests/convolution_case.h"

namespace det::test {
namespace {

std::vector<double> listOf(const Pair& pair) { return {double(pair[0]), double(pair[1])}; }

ConvolutionPlan planFor(Settings settings, Direction direction, bool reduced) {
  settings["direction"] = {double(direction)};
  settings["reduced"] = {double(reduced)};
  return KernelTest::backend().planConvolution(attributesOf(settings));
}

/// Calls `body(x, filter, y)` for each output value's tap, with the offsets of its group's first channel.
template <class Body>
void forEachTap(const ConvolutionShape& shape, const Body& body) {
  const auto [height, width] = shape.size;
  const int64_t groupChannels = shape.channels / shape.groups, groupFilters = shape.filters / shape.groups;
  const int64_t outputHeight = shape.outputSize(0), outputWidth = shape.outputSize(1);
  for (int64_t pixel = 0; pixel < shape.batch * outputHeight * outputWidth; ++pixel) {
    const int64_t image = pixel / outputWidth / outputHeight;
    for (int64_t r = 0; r < shape.kernel[0]; ++r) {
      for (int64_t s = 0; s < shape.kernel[1]; ++s) {
        const int64_t y =
            pixel / outputWidth % outputHeight * shape.stride[0] - shape.padding[0] + r * shape.dilation[0];
        const int64_t x = pixel % outputWidth * shape.stride[1] - shape.padding[1] + s * shape.dilation[1];
        if (y < 0 || y >= height || x < 0 || x >= width) continue;
        for (int64_t k = 0; k < shape.filters; ++k) {
          body(((image * height + y) * width + x) * shape.channels + k / groupFilters * groupChannels,
               ((k * shape.kernel[0] + r) * shape.kernel[1] + s) * groupChannels, pixel * shape.filters + k);
        }
      }
    }
  }
}

}  // namespace

int64_t ConvolutionShape::outputSize(int axis) const {
  const int64_t room = size[axis] + 2 * padding[axis] - (kernel[axis] - 1) * dilation[axis] - 1;
  return std::max<int64_t>(0, (room < 0 ? 0 : room / stride[axis] + 1) + extra[axis]);
}

Settings ConvolutionShape::settings() const {
  return {{"kernel", listOf(kernel)},
          {"stride", listOf(stride)},
          {"padding", listOf(padding)},
          {"dilation", listOf(dilation)},
          {"groups", {double(groups)}},
          {"input", {double(size[0]), double(size[1]), double(channels)}},
          {"output", {double(outputSize(0)), double(outputSize(1)), double(filters)}}};
}

std::ostream& operator<<(std::ostream& stream, const ConvolutionShape& shape) {
  const auto text = [](const Pair& pair) { return ::testing::PrintToString(pair); };
  return stream << "batch " << shape.batch << ", size " << text(shape.size) << ", " << shape.channels
                << " to " << shape.filters << ", kernel " << text(shape.kernel) << ", stride "
                << text(shape.stride) << ", padding " << text(shape.padding) << ", dilation "
                << text(shape.dilation) << ", groups " << shape.groups << ", extra " << text(shape.extra);
}

ConvolutionCase::ConvolutionCase(const ConvolutionShape& shape)
    : shape(shape),
      x(Tensor::random({shape.batch, shape.size[0], shape.size[1], shape.channels}, 1)),
      filter(Tensor::random({shape.filters, shape.kernel[0], shape.kernel[1], shape.channels / shape.groups},
                            2)),
      dy(Tensor::random({shape.batch, shape.outputSize(0), shape.outputSize(1), shape.filters}, 3)) {}

ConvolutionPlan ConvolutionCase::plan(Direction direction, bool reduced) const {
  return planFor(shape.settings(), direction, reduced);
}

std::vector<ConvolutionPlan> ConvolutionCase::plans(Direction direction, bool reduced) const {
  std::vector<ConvolutionPlan> found{plan(direction, reduced)};
  for (const double side : {2, 16, 256}) {
    Settings settings = shape.settings();
    settings["input"] = {side, side, double(shape.channels)};
    settings["output"] = {side, side, double(shape.filters)};
    const ConvolutionPlan other = planFor(settings, direction, reduced);
    if (std::ranges::count(found, other.algorithm, &ConvolutionPlan::algorithm) == 0) found.push_back(other);
  }
  return found;
}

const Shape& ConvolutionCase::resultShape(Direction direction) const {
  return (direction == kForward ? dy : direction == kDataGradient ? x : filter).shape();
}

Settings ConvolutionCase::settings(Direction direction, const ConvolutionPlan& plan) const {
  Settings settings = shape.settings();
  settings["direction"] = {double(direction)};
  settings["algorithm"] = {double(plan.algorithm)};
  settings["activation"] = settings["lateResidual"] = settings["leaveUncounted"] = {0};
  return settings;
}

Tensor ConvolutionCase::pack(Direction direction, const ConvolutionPlan& plan, int threads) const {
  Tensor packed({plan.packedBytes}, DType::u8);
  KernelTest::run("packFilter", {&filter}, {&packed}, settings(direction, plan), threads);
  return packed;
}

Tensor ConvolutionCase::run(Direction direction, const ConvolutionPlan& plan,
                            const RunOptions& options) const {
  Tensor result(resultShape(direction), options.result);
  Settings settings = this->settings(direction, plan);
  settings.insert(options.schedule.begin(), options.schedule.end());
  if (direction == kFilterGradient) {
    KernelTest::run("convolutionFilterGradient", {&x, &dy}, {&result}, settings, options.threads);
    return result;
  }
  settings["activation"] = {double(options.relu)};
  settings["lateResidual"] = {double(options.lateResidual)};
  const Tensor packed = pack(direction, plan, options.threads);
  KernelTest::run(direction == kForward ? "convolution" : "convolutionDataGradient",
                  {direction == kForward ? &x : &dy, &packed, options.bias, options.residual, options.gate,
                   options.counts, options.needed},
                  {&result}, settings, options.threads);
  return result;
}

std::vector<double> ConvolutionCase::reference(Direction direction) const {
  std::vector<double> result(Operand{DType::f32, resultShape(direction)}.size());
  const float *inputs = x.values().data(), *weights = filter.values().data(), *gradients = dy.values().data();
  const int64_t channels = shape.channels / shape.groups;
  forEachTap(shape, [&](int64_t input, int64_t weight, int64_t output) {
    for (int64_t c = 0; c < channels; ++c) {
      if (direction == kForward) result[output] += double(inputs[input + c]) * weights[weight + c];
      if (direction == kDataGradient) result[input + c] += double(gradients[output]) * weights[weight + c];
      if (direction == kFilterGradient) result[weight + c] += double(gradients[output]) * inputs[input + c];
    }
  });
  return result;
}

}  // namespace det::test
