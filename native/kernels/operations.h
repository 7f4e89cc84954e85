// The steps that the elementwise kernel interprets. The addon exports their names, in this order.
#pragma once

/// X(name, result), over float lanes `a`, `b` and `c`. Comparisons give 1 or 0.
#define DET_FLOAT_OPERATIONS(X)                 \
  X(copy, a)                                    \
  X(add, a + b)                                 \
  X(sub, a - b)                                 \
  X(mul, (a * b))                               \
  X(div, a / b)                                 \
  X(minimum, b != b ? b : minimum(a, b))        \
  X(maximum, b != b ? b : maximum(a, b))        \
  X(relu, relu(a))                              \
  X(relu6, relu6(a))                            \
  X(leakyRelu, leakyRelu(a))                    \
  X(hardSwish, hardSwish(a))                    \
  X(silu, silu(a))                              \
  X(siluSlope, siluSlope(a))                    \
  X(gelu, gelu(a))                              \
  X(normalDistribution, normalDistribution(a))  \
  X(gate, b > 0.f ? a : Floats{})               \
  X(abs, absolute(a))                           \
  X(exp, exponential(a))                        \
  X(log, logarithm(a))                          \
  X(softplus, softplus(a))                      \
  X(sigmoid, 1.f / (1.f + exponential(-a)))     \
  X(sqrt, squareRoot(a))                        \
  X(sinTurns, sinTurns(a))                      \
  X(floor, roundDown(a))                        \
  X(less, oneWhere(a < b))                      \
  X(lessEqual, oneWhere(a <= b))                \
  X(equal, oneWhere(a == b))                    \
  X(where, a != 0.f ? b : c)                    \
  X(toFloat, convert<Floats>(bitCast<Ints>(a))) \
  X(toInteger, bitCast<Floats>(saturateToIntegers(a)))

/// X(name, result), over unsigned lanes `a` and `b`, which wrap as two's-complement integers do.
/// Comparisons give the floats 1 or 0.
#define DET_INTEGER_OPERATIONS(X)                                      \
  X(addIntegers, a + b)                                                \
  X(subIntegers, a - b)                                                \
  X(mulIntegers, (a * b))                                              \
  X(divIntegers, divideDown(a, b))                                     \
  X(lessIntegers, oneWhere(bitCast<Ints>(a) < bitCast<Ints>(b)))       \
  X(lessEqualIntegers, oneWhere(bitCast<Ints>(a) <= bitCast<Ints>(b))) \
  X(equalIntegers, oneWhere(a == b))

/// Steps that bring a value in: an input through its view, or a number in the program.
#define DET_SOURCE_OPERATIONS(X) X(read, ) X(number, ) X(integer, )

#define DET_OPERATIONS(X) DET_SOURCE_OPERATIONS(X) DET_FLOAT_OPERATIONS(X) DET_INTEGER_OPERATIONS(X)

/// The operations that a convolution's epilogue can apply too, in the order of their codes from 1.
#define DET_ACTIVATIONS(X) X(relu) X(relu6) X(leakyRelu) X(hardSwish) X(silu) X(gelu)

namespace det {

/// The most steps, inputs and outputs of one elementwise kernel, and the most axes of a view.
constexpr int kMaxSteps = 56;
constexpr int kMaxViews = 20;
constexpr int kMaxResults = 16;
constexpr int kMaxViewRank = 6;

}  // namespace det
