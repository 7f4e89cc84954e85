// The planar convolution against plain loops in double precision.
#include <cmath>
#include <numeric>
#include <optional>
#include <random>

#include "tests/harness.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(PlanarConvolution);

constexpr int64_t kBatch = 2;
constexpr double kNorm = 32760;

int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t lanes() {
  const std::string_view path = KernelTest::backend().name;
  return path == "avx512" || path == "wide" ? 16 : path == "avx2" ? 8 : 4;
}

/// [kBatch, height, width, channels]
struct Values {
  int64_t height, width, channels;
  std::vector<double> data = std::vector<double>(kBatch * height * width * channels);

  double& at(int64_t image, int64_t y, int64_t x, int64_t channel) {
    return data[((image * height + y) * width + x) * channels + channel];
  }

  Tensor blank(bool isEncoded) const {
    if (!isEncoded) return Tensor({kBatch, height, width, channels});
    return Tensor({kBatch, divideUp(height * width, lanes()), divideUp(channels, 2) + 1, lanes()},
                  DType::i32);
  }

  /// Calls `visit(values, words, norm)` for each pixel of an encoded map. Its words are `lanes()` apart.
  template <class Visit>
  void forEachPixel(Tensor& encoded, const Visit& visit) {
    const int64_t pixels = height * width, entries = encoded.shape()[2];
    for (int64_t pixel = 0; pixel < kBatch * pixels; ++pixel) {
      const int64_t vector = pixel / pixels * encoded.shape()[1] + pixel % pixels / lanes();
      const int64_t first = vector * entries * lanes() + pixel % pixels % lanes();
      visit(&data[pixel * channels], &encoded.values<int32_t>()[first],
            encoded.values<float>()[first + (entries - 1) * lanes()]);
    }
  }

  Tensor store(bool isEncoded) {
    Tensor tensor = blank(isEncoded);
    std::ranges::fill(tensor.values(), 0.f);
    if (!isEncoded) return std::ranges::copy(data, tensor.values().begin()), tensor;
    forEachPixel(tensor, [&](const double* values, int32_t* words, float& norm) {
      double squares = 1e-35;
      for (int64_t c = 0; c < channels; ++c) squares += values[c] * values[c];
      norm = float(std::sqrt(squares));
      for (int64_t c = 0; c < channels; ++c)
        words[c / 2 * lanes()] |=
            int32_t(uint32_t(uint16_t(std::lrint(values[c] * kNorm / norm))) << c % 2 * 16);
    });
    return tensor;
  }

  Tensor decode(Tensor encoded) const {
    Values decoded = *this;
    decoded.forEachPixel(encoded, [&](double* values, const int32_t* words, float norm) {
      for (int64_t c = 0; c < channels; ++c)
        values[c] = int16_t(words[c / 2 * lanes()] >> c % 2 * 16) * (norm / kNorm);
    });
    return decoded.store(false);
  }
};

/// Calls `visit(tap, values)` for each tap of an output's `pixel`, with null for padding.
template <class Visit>
void forEachTap(Values& x, int64_t pixel, int64_t taps, int64_t stride, int64_t padding, const Visit& visit) {
  const int64_t height = divideUp(x.height, stride), width = divideUp(x.width, stride);
  for (int64_t tap = 0; tap < taps * taps; ++tap) {
    const int64_t row = pixel / width % height * stride + tap / taps - padding;
    const int64_t column = pixel % width * stride + tap % taps - padding;
    const bool isInside = row >= 0 && row < x.height && column >= 0 && column < x.width;
    visit(tap, isInside ? &x.at(pixel / width / height, row, column, 0) : nullptr);
  }
}

Values pool(Values x, int64_t taps, int64_t stride, int64_t padding) {
  Values y{divideUp(x.height, stride), divideUp(x.width, stride), x.channels};
  std::ranges::fill(y.data, -INFINITY);
  for (size_t at = 0; at < y.data.size(); ++at) {
    forEachTap(x, at / y.channels, taps, stride, padding, [&](int64_t, const double* values) {
      y.data[at] = std::max(y.data[at], values ? values[at % y.channels] : 0);
    });
  }
  return y;
}

/// One convolution with its bias, and with no activation, ReLU or SiLU.
struct Stage {
  Tensor filter, bias;
  bool isDepthwise;
  int activation;

  Values apply(Values x, int64_t stride, int64_t padding) const {
    const int64_t taps = filter.shape()[1], depth = filter.shape()[3];
    Values y{divideUp(x.height, stride), divideUp(x.width, stride), filter.shape()[0]};
    const std::span weights = filter.values();
    for (size_t at = 0; at < y.data.size(); ++at) {
      const int64_t k = at % y.channels, pixel = at / y.channels;
      double sum = bias.values()[k];
      forEachTap(x, pixel, taps, stride, padding, [&](int64_t tap, const double* values) {
        for (int64_t c = 0; values && c < depth; ++c)
          sum += values[isDepthwise ? k : c] * weights[(k * taps * taps + tap) * depth + c];
      });
      y.data[at] = activation == 0 ? sum : activation == 1 ? std::max(sum, 0.) : sum / (1 + std::exp(-sum));
    }
    return y;
  }

  Tensor pack() const {
    const Shape& shape = filter.shape();
    const int64_t panel = lanes() == 16 ? 8 : 4, words = shape[1] * shape[2] * divideUp(shape[3], 2);
    Tensor packed({divideUp(shape[0], panel) * panel * (words + 2) * 4}, DType::u8);
    KernelTest::run("packPlanarFilter", {&filter, &bias}, {&packed});
    return packed;
  }
};

/// A call of a random shape, whose input is several parts of maps of either form.
class Case {
 public:
  Settings settings;
  /// The kernel's inputs.
  std::vector<std::optional<Tensor>> inputs{7};
  Values expected{0, 0, 0};

  explicit Case(uint32_t seed) : generator_(seed) {
    const bool isBlock = seed % 2, isImage = seed % 8 == 2, pools = seed % 16 == 15;
    const int64_t taps = pools ? 2 : isBlock ? pick({3, 5}) : isImage ? 3 : pick({1, 1, 2, 3, 3, 5});
    const int64_t stride = isImage ? 2 : pick({1, 2});
    const int64_t padding = isBlock && !pools ? taps / 2 : generator_() % taps;
    expected =
        drawInput(pick({1, 2, 7, 10, 22}), isImage ? pick({64, 70}) : pick({1, 4, 13, 20, 32, 50}), isImage);
    describe("input");
    settings["activations"] = {0, 0, 0, 0};
    if (isBlock && pick({0, 1, 1})) addStage(0, 1, 1, 0, pick({3, 8, 20, 36}));
    settings["groups"] = {isBlock ? double(expected.channels) : 1};
    if (pools) {
      settings["pools"] = {1};
      expected = pool(expected, taps, stride, padding);
    } else {
      addStage(isBlock ? 1 : 2, taps, stride, padding,
               isBlock ? expected.channels : pick({1, 4, 16, 21, 40}));
    }
    if (isBlock && pick({0, 1, 1})) addStage(2, 1, 1, 0, pick({4, 9, 24}));
    describe("output");
    for (const auto& [name, value] : {std::pair<const char*, int64_t>{"kernel", taps},
                                      {"stride", stride},
                                      {"padding", padding},
                                      {"dilation", 1}}) {
      settings[name] = {double(value), double(value)};
    }
    const int64_t residual = pick({0, 1, 2});
    if (residual == 1) {
      addResidual();
      settings["activations"][3] = 1;
      for (double& value : expected.data) value = std::max(value, 0.);
    }
    if (pick({0, 1})) {
      inputs[5] = Tensor::of<float>({1}, {-0.5}), inputs[6] = Tensor::of<float>({1}, {0.25});
      for (double& value : expected.data) value = -0.5 * value + 0.25;
    }
    if (residual == 2) addResidual();
  }

  Tensor run(bool isEncoded, int threads = KernelTest::kThreads) const {
    std::vector<const Tensor*> pointers;
    for (const auto& input : inputs) pointers.push_back(input ? &*input : nullptr);
    Tensor y = expected.blank(isEncoded);
    KernelTest::run("planarConvolution", pointers, {&y}, settings, threads);
    return isEncoded ? expected.decode(y) : y;
  }

 private:
  int64_t pick(std::initializer_list<int64_t> values) { return values.begin()[generator_() % values.size()]; }

  Values draw(int64_t height, int64_t width, int64_t channels) {
    Values values{height, width, channels};
    std::ranges::copy(Tensor::random({int64_t(values.data.size())}, generator_()).values(),
                      values.data.begin());
    return values;
  }

  void describe(const char* name) {
    settings[name] = {double(expected.height), double(expected.width), double(expected.channels)};
  }

  Values drawInput(int64_t height, int64_t width, bool isImage) {
    std::vector<int64_t> counts{isImage ? 3 : pick({1, 4, 7, 18})};
    for (int64_t more = isImage ? 0 : pick({0, 0, 1, 2}); more > 0; --more)
      counts.insert(counts.begin(), pick({2, 8, 20}));
    Values x{height, width, std::accumulate(counts.begin(), counts.end(), int64_t{0})};
    for (int64_t start = 0; const int64_t count : counts) {
      inputs.push_back(addPart(x, start, count, "parts", isImage));
      start += count;
    }
    return x;
  }

  /// Adds some channels of a new map to those of `x` from `start` on, and lists them in the attribute `name`.
  Tensor addPart(Values& x, int64_t start, int64_t count, const char* name, bool isImage = false) {
    const int64_t first = isImage ? 0 : pick({0, 0, 2}), beyond = isImage ? 0 : pick({0, 0, 3});
    const int64_t doublings = !isImage && x.height % 2 == 0 && x.width % 2 == 0 ? pick({0, 0, 1}) : 0;
    Values map = draw(x.height >> doublings, x.width >> doublings, first + count + beyond);
    for (int64_t at = 0; at < kBatch * x.height * x.width * count; ++at) {
      const int64_t column = at / count % x.width, line = at / count / x.width;
      x.at(line / x.height, line % x.height, column, start + at % count) +=
          map.at(line / x.height, line % x.height >> doublings, column >> doublings, first + at % count);
    }
    for (const int64_t value : {first, count, doublings}) settings[name].push_back(double(value));
    return map.store(!isImage && pick({0, 1, 1}));
  }

  void addStage(int index, int64_t taps, int64_t stride, int64_t padding, int64_t filters) {
    const int64_t depth = index == 1 ? 1 : expected.channels;
    Stage stage{Tensor::random({filters, taps, taps, depth}, generator_()),
                Tensor::random({filters}, generator_()), index == 1, int(pick({0, 1, 5}))};
    for (float& weight : stage.filter.values()) weight /= taps * std::sqrt(float(depth));
    expected = stage.apply(expected, stride, padding);
    settings["activations"][index] = stage.activation;
    if (stage.isDepthwise) {
      inputs[1] = stage.filter, inputs[4] = stage.bias;
    } else {
      inputs[index] = stage.pack();
    }
  }

  void addResidual() { inputs[3] = addPart(expected, 0, expected.channels, "residual"); }

  std::mt19937 generator_;
};

TEST_P(PlanarConvolution, MatchesPlainLoopsWithAnyThreads) {
  if (backend().isGpu) GTEST_SKIP() << "only the CPU has this kernel";
  for (uint32_t seed = 0; seed < 240; ++seed) {
    const Case test(seed);
    for (const bool isEncoded : {false, true}) {
      const Tensor y = test.run(isEncoded, 1);
      EXPECT_LT(relativeError(y, test.expected.data), 1e-3) << "seed " << seed;
      EXPECT_TRUE(test.run(isEncoded, seed % 3 ? 5 : 25) == y) << "seed " << seed;
    }
  }
}

/// A 3 × 3 layer of ones on a map of floats.
Tensor sumWindows(const Tensor& x) {
  const Shape& shape = x.shape();
  Stage stage{Tensor({1, 3, 3, shape[3]}), Tensor::of<float>({1}, {0}), false, 0};
  std::ranges::fill(stage.filter.values(), 1.f);
  const Tensor packed = stage.pack();
  Tensor y({shape[0], shape[1], shape[2], 1});
  const double height = shape[1], width = shape[2], channels = shape[3];
  KernelTest::run("planarConvolution", {nullptr, nullptr, &packed, nullptr, nullptr, nullptr, nullptr, &x},
                  {&y},
                  {{"kernel", {3, 3}},
                   {"stride", {1, 1}},
                   {"padding", {1, 1}},
                   {"dilation", {1, 1}},
                   {"groups", {1}},
                   {"input", {height, width, channels}},
                   {"output", {height, width, 1}},
                   {"activations", {0, 0, 0, 0}},
                   {"parts", {0, channels, 0}}});
  return y;
}

TEST_P(PlanarConvolution, NeitherOverflowsNorHidesNaN) {
  if (backend().isGpu) GTEST_SKIP() << "only the CPU has this kernel";
  constexpr int64_t kSide = 5, kChannels = 400, kMiddle = kSide * kSide / 2;
  Tensor x({2, kSide, kSide, kChannels});
  // A patch that is parallel to the filter has the largest sum.
  for (const float value : {0.f, 1e-12f, 1.f, -1e15f}) {
    std::ranges::fill(x.values(), value);
    x.values()[(kSide * kSide + kMiddle) * kChannels] = NAN;
    const Tensor y = sumWindows(x);
    EXPECT_NEAR(y.values()[kMiddle], 9 * kChannels * value, std::abs(9 * kChannels * value) * 2e-3);
    EXPECT_TRUE(std::isnan(y.values()[kSide * kSide + kMiddle]));
  }
}

TEST_P(PlanarConvolution, RefusesOperandsThatDoNotFit) {
  if (backend().isGpu) GTEST_SKIP() << "only the CPU has this kernel";
  for (uint32_t seed = 0; seed < 8; ++seed) {
    const Case valid(seed);
    for (const auto& [name, index] : {std::pair("input", 2),
                                      {"output", 1},
                                      {"groups", 0},
                                      {"kernel", 1},
                                      {"dilation", 0},
                                      {"activations", 1 + int(seed + 1) % 2},
                                      {"parts", 0},
                                      {"parts", 1},
                                      {"parts", 2}}) {
      Case test = valid;
      test.settings[name][index] += 64;
      EXPECT_THROW(test.run(true), std::exception) << name << " with seed " << seed;
    }
  }
}

}  // namespace
}  // namespace det::test
