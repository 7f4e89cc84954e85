#include "tests/harness.h"

#include <cmath>
#include <random>

#include "cpu/device.h"

namespace det::test {
namespace {

/// An odd number, which misaligns the data.
constexpr size_t kGuardWords = 65;
constexpr uint32_t kUnwritten = 0xffffffff;

/// Devices last, so that kernels meet the scratch memory that earlier ones left behind.
Device& deviceWith(int threads) {
  static std::map<int, Device> devices;
  return devices.try_emplace(threads, threads).first->second;
}

/// A 16-bit float has a sign, then this many bits of exponent, then those of its fraction.
int exponentBits(DType dtype) { return dtype == DType::f16 ? 5 : 8; }

float decode(DType dtype, uint16_t bits) {
  const int fractionBits = 15 - exponentBits(dtype), top = (1 << exponentBits(dtype)) - 1;
  const int exponent = bits >> fractionBits & top, fraction = bits & ((1 << fractionBits) - 1);
  const float magnitude = exponent == top ? (fraction ? NAN : INFINITY)
                                          : std::ldexp(float(fraction + ((exponent > 0) << fractionBits)),
                                                       std::max(exponent, 1) - top / 2 - fractionBits);
  return bits >> 15 ? -magnitude : magnitude;
}

/// To the nearest, and ties to even.
uint16_t encode(DType dtype, float value) {
  const int fractionBits = 15 - exponentBits(dtype), top = (1 << exponentBits(dtype)) - 1;
  if (std::isnan(value)) return 0x7fff;
  const int exponent = std::clamp(std::ilogb(value), 1 - top / 2, top / 2);
  const double steps = std::nearbyint(std::ldexp(double(std::abs(value)), fractionBits - exponent));
  const double bits =
      std::min<double>(((exponent + top / 2 - 1) << fractionBits) + steps, top << fractionBits);
  return uint16_t(bits) | std::signbit(value) << 15;
}

}  // namespace

Tensor::Tensor(Shape shape, DType dtype)
    : operand_{dtype, std::move(shape)}, words_((operand_.bytes() + 3) / 4 + 2 * kGuardWords, kUnwritten) {}

Tensor Tensor::random(Shape shape, uint32_t seed) {
  Tensor tensor(std::move(shape));
  std::mt19937 generator(seed);
  std::normal_distribution<float> normal;
  for (float& value : tensor.values()) value = normal(generator);
  return tensor;
}

Tensor Tensor::as(DType dtype) const {
  Tensor result(shape(), dtype);
  for (int64_t at = 0; at < size(); ++at) {
    const float value =
        isHalf(operand_.dtype) ? decode(operand_.dtype, values<uint16_t>()[at]) : values()[at];
    isHalf(dtype) ? result.values<uint16_t>()[at] = encode(dtype, value) : result.values()[at] = value;
  }
  return result;
}

Operand Tensor::operand() const {
  Operand operand = operand_;
  operand.data = const_cast<uint32_t*>(words_.data()) + kGuardWords;
  return operand;
}

bool Tensor::guardsAreIntact() const {
  const auto bytes = std::as_bytes(std::span(words_));
  const auto unwritten = [](std::byte byte) { return byte == std::byte{0xff}; };
  return std::ranges::all_of(bytes.first(4 * kGuardWords), unwritten) &&
         std::ranges::all_of(bytes.subspan(4 * kGuardWords + operand_.bytes()), unwritten);
}

double relativeError(const Tensor& actual, std::span<const double> expected) {
  const auto values = actual.values();
  require(values.size() == expected.size(), "the sizes differ");
  double distance = 0, norm = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    distance += std::pow(values[index] - expected[index], 2);
    norm += std::pow(expected[index], 2);
  }
  return std::isnan(distance) ? INFINITY : std::sqrt(norm > 0 ? distance / norm : distance);
}

Attributes attributesOf(const Settings& settings) {
  Attributes attributes;
  for (const auto& [name, values] : settings) attributes.set(name, values);
  return attributes;
}

void KernelTest::run(std::string_view kernel, const std::vector<const Tensor*>& inputs,
                     const std::vector<Tensor*>& outputs, const Settings& settings, int threads) {
  Call call{{}, {}, attributesOf(settings), &deviceWith(threads)};
  for (const Tensor* input : inputs) {
    call.inputs.push_back(input ? input->operand() : Operand{DType::f32, {}, nullptr, false});
  }
  for (const Tensor* output : outputs) call.outputs.push_back(output->operand());
  flushDenormals();
  backend().isGpu ? runOnGpu(backend(), kernel, call) : backend().find(kernel)(call);
  for (const Tensor* output : outputs)
    EXPECT_TRUE(output->guardsAreIntact()) << kernel << " wrote out of bounds";
}

}  // namespace det::test
