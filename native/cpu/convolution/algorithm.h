// The values of the `algorithm` attribute on the CPU.
#pragma once

namespace det::convolution {

enum class Scheme {
  direct,
  depthwise,
  /// Direct, for a 1 × 1 output. The stride then has no effect, and taking it to be the kernel's size gives
  /// each pixel of the data gradient its own tap in place of a patch that is nearly all padding.
  singleWindow,
  winograd,
  largeWinograd,
  stridedWinograd,
  /// A shallow product in 16 bits, whose source is encoded a line at a time.
  lines,
  /// The gradient of a small filter, a band of lines at a time.
  thin,
  last = thin,
};

struct Algorithm {
  Scheme scheme;
  /// Whether products are of 16-bit values.
  bool reduced;

  static constexpr int kCodes = 2 * (int(Scheme::last) + 1);

  static constexpr Algorithm fromCode(int code) { return {Scheme(code / 2), code % 2 == 1}; }
  constexpr int code() const { return 2 * int(scheme) + reduced; }
};

}  // namespace det::convolution
