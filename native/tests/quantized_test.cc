// The 8-bit convolution against plain loops in double precision, on weights that rounding leaves as they are.
#include <cmath>
#include <random>

#include "tests/harness.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(QuantizedConvolution);

int64_t padded(int64_t channels) { return (channels + 15) / 16 * 16; }

/// A layer of a random shape, whose input is several parts of maps of floats and bytes.
class Case {
 public:
  Settings settings;
  std::vector<Tensor> parts;

  explicit Case(uint32_t seed) : generator_(seed) {
    for (int axis = 0; axis < 2; ++axis) {
      taps_[axis] = pick({1, 1, 2, 3, 3, 5});
      stride_[axis] = pick({1, 1, 2, 3});
      dilation_[axis] = pick({1, 1, 1, 2});
      padding_[axis] = between(0, taps_[axis] - 1);
      size_[axis] = (taps_[axis] - 1) * dilation_[axis] + pick({1, 2, 6, 13, 22});
      // One more than fits is padding at the end.
      output_[axis] =
          (size_[axis] + 2 * padding_[axis] - (taps_[axis] - 1) * dilation_[axis] - 1) / stride_[axis] +
          between(1, 2);
    }
    for (int count = pick({1, 1, 2, 3}); count > 0; --count) addPart();
    filters_ = pick({1, 8, 16, 21, 32, 40, 64, 83});
    drawFilter();
    activation_ = between(0, 1);
    isLate_ = between(0, 1);
    const std::pair<const char*, const int64_t*> windows[] = {
        {"kernel", taps_}, {"stride", stride_}, {"dilation", dilation_}, {"padding", padding_}};
    for (const auto& [name, pair] : windows) settings[name] = {double(pair[0]), double(pair[1])};
    settings["groups"] = {1};
    settings["input"] = {double(size_[0]), double(size_[1]), double(channels())};
    settings["filters"] = {double(filters_)};
    settings["activation"] = {double(activation_)};
    settings["lateResidual"] = {double(isLate_)};
    settings["residualChannel"] = {kResidualChannel};
  }

  /// `residual` is 0 for none, 1 for floats and 2 for bytes. Gives the output, and fills in `expected`.
  Tensor run(int residual, bool givesBytes, int threads, std::vector<double>& expected) const {
    const Tensor grid = gridOf(steps_, zeros_), bias = Tensor::random({filters_}, 1);
    const Tensor scale = Tensor::of<float>({1}, {-0.5}), shift = Tensor::of<float>({1}, {0.25});
    const int64_t runs = dilation_[1] == 1 ? taps_[0] : taps_[0] * taps_[1];
    const int64_t runLength = taps_[0] * taps_[1] * channels() / runs;
    Tensor packed({padded(filters_) * (runs * ((runLength + 3) / 4 * 4) + 12)}, DType::u8);
    const Tensor filter = Tensor::of({filters_, taps_[0], taps_[1], channels()}, weights_);
    KernelTest::run("packQuantizedFilter", {&filter, &bias, &grid}, {&packed}, settings, threads);

    const Shape wide{kBatch, output_[0], output_[1], filters_ + kResidualChannel};
    Tensor added = residual == 2 ? Tensor(wide, DType::u8) : Tensor::random(wide, 2);
    for (int64_t at = 0; residual == 2 && at < added.size(); ++at)
      added.values<uint8_t>()[at] = at * 37 % 256;
    const Tensor even = gridOf(std::vector(padded(filters_), kStep), std::vector(padded(filters_), kZero));
    std::vector<const Tensor*> inputs{&packed,
                                      &grid,
                                      residual ? &added : nullptr,
                                      residual == 2 ? &even : nullptr,
                                      givesBytes ? &even : nullptr,
                                      &scale,
                                      &shift};
    for (const Tensor& part : parts) inputs.push_back(&part);
    Tensor y({kBatch, output_[0], output_[1], givesBytes ? padded(filters_) : filters_},
             givesBytes ? DType::u8 : DType::f32);
    KernelTest::run("quantizedConvolution", inputs, {&y}, settings, threads);

    expected.clear();
    for (int64_t pixel = 0; pixel < kBatch * output_[0] * output_[1]; ++pixel) {
      for (int64_t k = 0; k < filters_; ++k) {
        const int64_t at = pixel * wide[3] + kResidualChannel + k;
        const double extra = residual == 0   ? 0
                             : residual == 1 ? added.values()[at]
                                             : (added.values<uint8_t>()[at] - kZero) * kStep;
        double value = sumAt(pixel, k) + bias.values()[k] + (isLate_ ? 0 : extra);
        if (activation_) value = std::max(value, 0.);
        expected.push_back(value * -0.5 + 0.25 + (isLate_ ? extra : 0));
      }
    }
    return y;
  }

  int64_t filters() const { return filters_; }

  static constexpr float kStep = 0.03125, kZero = 100;

 private:
  static constexpr int64_t kBatch = 2, kResidualChannel = 3;

  int64_t between(int64_t low, int64_t high) { return low + generator_() % (high - low + 1); }
  int64_t pick(std::vector<int64_t> choices) { return choices[between(0, choices.size() - 1)]; }
  int64_t channels() const { return steps_.size(); }

  static Tensor gridOf(std::vector<float> steps, const std::vector<float>& zeros) {
    steps.insert(steps.end(), zeros.begin(), zeros.end());
    return Tensor::of({2, int64_t(zeros.size())}, steps);
  }

  void addPart() {
    const int64_t count = pick({1, 3, 8, 16, 19, 64, 70}), first = pick({0, 0, 5}),
                  stride = first + count + pick({0, 0, 2});
    const int64_t shrink = pick({1, 1, 1, 2, 3}), start = channels();
    const int64_t height = (size_[0] + shrink - 1) / shrink, width = (size_[1] + shrink - 1) / shrink;
    const bool isBytes = between(0, 1);
    Tensor& part = parts.emplace_back(Shape{kBatch, height, width, stride}, isBytes ? DType::u8 : DType::f32);
    settings["parts"].insert(settings["parts"].end(), {double(first), double(count)});
    for (int64_t channel = 0; channel < count; ++channel) {
      steps_.push_back(0.002f * between(1, 20));
      zeros_.push_back(between(0, 255));
      std::vector<double> own;
      for (int64_t pixel = 0; pixel < kBatch * height * width; ++pixel) {
        // Some floats lie outside the grid, and none half way between two of its values.
        const int64_t level = isBytes ? between(0, 255) : between(-30, 290),
                      at = pixel * stride + first + channel;
        const double step = steps_[start + channel], zero = zeros_[start + channel];
        if (isBytes) part.values<uint8_t>()[at] = level;
        if (!isBytes) part.values()[at] = (level - zero + between(-4, 4) / 10.) * step;
        own.push_back((std::clamp<int64_t>(level, 0, 255) - zero) * step);
      }
      std::vector<double>& plane = planes_.emplace_back();
      for (int64_t row = 0; row < kBatch * size_[0]; ++row) {
        const int64_t line = row / size_[0] * height + row % size_[0] * height / size_[0];
        for (int64_t x = 0; x < size_[1]; ++x) plane.push_back(own[line * width + x * width / size_[1]]);
      }
    }
  }

  /// Each filter starts with the largest weight, and no pair passes the limit.
  void drawFilter() {
    const int64_t size = taps_[0] * taps_[1] * channels();
    for (int64_t k = 0; k < filters_; ++k) {
      const float scale = between(1, 9) * 1e-4f / std::sqrt(float(size));
      for (int64_t at = 0; at < size; ++at) {
        const int64_t number = at == 0 ? (k % 2 ? 127 : -127) : at == 1 ? 0 : between(-63, 63);
        weights_.push_back(number * scale / steps_[at % channels()]);
      }
    }
  }

  double sumAt(int64_t pixel, int64_t k) const {
    const int64_t image = pixel / output_[1] / output_[0];
    double sum = 0;
    for (int64_t tap = 0; tap < taps_[0] * taps_[1]; ++tap) {
      const int64_t y =
          pixel / output_[1] % output_[0] * stride_[0] - padding_[0] + tap / taps_[1] * dilation_[0];
      const int64_t x = pixel % output_[1] * stride_[1] - padding_[1] + tap % taps_[1] * dilation_[1];
      if (y < 0 || y >= size_[0] || x < 0 || x >= size_[1]) continue;
      const float* weights = &weights_[(k * taps_[0] * taps_[1] + tap) * channels()];
      for (int64_t c = 0; c < channels(); ++c)
        sum += weights[c] * planes_[c][(image * size_[0] + y) * size_[1] + x];
    }
    return sum;
  }

  std::mt19937 generator_;
  int64_t taps_[2], stride_[2], dilation_[2], padding_[2], size_[2], output_[2], filters_, activation_;
  bool isLate_;
  std::vector<float> steps_, zeros_, weights_;
  /// For each channel of the input, the values that its bytes stand for.
  std::vector<std::vector<double>> planes_;
};

#define DET_SKIP_ON_GPU() \
  if (backend().isGpu) GTEST_SKIP() << "a GPU runs a quantized model in 16 bits"

TEST_P(QuantizedConvolution, MatchesPlainLoops) {
  DET_SKIP_ON_GPU();
  for (uint32_t seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const Case layer(seed);
    std::vector<double> expected;
    const Tensor y = layer.run(seed % 3, seed % 2, 1 + seed % 5, expected);
    if (seed % 2 == 0) {
      EXPECT_LT(relativeError(y, expected), 1e-5);
      continue;
    }
    double worst = 0;
    for (size_t at = 0; at < expected.size(); ++at) {
      const int byte = y.values<uint8_t>()[at / layer.filters() * y.shape()[3] + at % layer.filters()];
      worst =
          std::max(worst, std::abs(byte - std::clamp(expected[at] / Case::kStep + Case::kZero, 0., 255.)));
    }
    EXPECT_LT(worst, 0.501);
  }
}

TEST_P(QuantizedConvolution, TheLargestPairsDoNotSaturate) {
  DET_SKIP_ON_GPU();
  const Settings settings{{"kernel", {1, 1}},   {"stride", {1, 1}}, {"dilation", {1, 1}},
                          {"padding", {0, 0}},  {"groups", {1}},    {"input", {1, 1, 4}},
                          {"filters", {1}},     {"parts", {0, 4}},  {"activation", {0}},
                          {"lateResidual", {0}}};
  const Tensor filter = Tensor::of<float>({1, 1, 1, 4}, {64, 63, 100, 27});
  const Tensor grid = Tensor::of<float>({2, 4}, {1, 1, 1, 1, 0, 0, 0, 0});
  const Tensor x = Tensor::of<float>({1, 1, 1, 4}, {255, 255, INFINITY, 1e20});
  Tensor packed({16 * 16}, DType::u8), y({1, 1, 1, 1});
  run("packQuantizedFilter", {&filter, nullptr, &grid}, {&packed}, settings);
  run("quantizedConvolution", {&packed, &grid, nullptr, nullptr, nullptr, nullptr, nullptr, &x}, {&y},
      settings);
  EXPECT_EQ(y.values()[0], 255 * 254);
}

TEST_P(QuantizedConvolution, ThreadsChangeNoBit) {
  DET_SKIP_ON_GPU();
  std::vector<double> unused;
  for (uint32_t seed = 0; seed < 6; ++seed)
    EXPECT_TRUE(Case(seed).run(1, false, 1, unused) == Case(seed).run(1, false, 7, unused));
}

TEST_P(QuantizedConvolution, RefusesOperandsThatDoNotFit) {
  DET_SKIP_ON_GPU();
  const auto isRefused = [](const auto& spoil) {
    Case layer(3);
    spoil(layer);
    std::vector<double> unused;
    EXPECT_THROW(layer.run(1, true, 1, unused), std::exception);
  };
  isRefused([](Case& layer) { layer.settings["parts"][0] = 90; });
  isRefused([](Case& layer) { layer.settings["parts"][1] += 1; });
  isRefused([](Case& layer) { layer.settings["input"][2] += 4; });
  isRefused([](Case& layer) { layer.settings["filters"][0] += 16; });
  isRefused([](Case& layer) { layer.settings["residualChannel"][0] += 1; });
  isRefused([](Case& layer) {
    layer.settings["padding"] = {1 << 28, 1 << 28}, layer.settings["dilation"] = {1 << 28, 0};
  });
  isRefused([](Case& layer) { layer.parts.pop_back(); });
  isRefused([](Case& layer) { layer.parts[0] = Tensor({2, 0, 4, layer.parts[0].shape()[3]}); });
}

}  // namespace
}  // namespace det::test
