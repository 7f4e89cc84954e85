// Rows for each elementwise operation and for views, and the accuracy of the elementary functions.
#include <cfloat>

#include "kernels/operations.h"
#include "tests/kernel_table.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(Elementwise);

#define DET_NAME(name, result) #name,
const std::vector<std::string> kOperations{DET_OPERATIONS(DET_NAME)};

double code(std::string_view name) { return std::ranges::find(kOperations, name) - kOperations.begin(); }

struct Reference {
  double (*result)(double a, double b, double c);
  DType from = DType::f32, to = DType::f32;
};

double wrap(double a) { return int32_t(int64_t(a)); }

#define DET_RESULT(value)                                                                         \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { \
    return value;                                                                                 \
  }

constexpr DType f32 = DType::f32, i32 = DType::i32;

const std::map<std::string, Reference> kReferences{
    {"copy", {DET_RESULT(a), i32, i32}},
    {"add", {DET_RESULT(a + b)}},
    {"sub", {DET_RESULT(a - b)}},
    {"mul", {DET_RESULT(a * b)}},
    {"div", {DET_RESULT(a / b)}},
    {"minimum", {DET_RESULT(std::isunordered(a, b) ? NAN : std::fmin(a, b))}},
    {"maximum", {DET_RESULT(std::isunordered(a, b) ? NAN : std::fmax(a, b))}},
    {"relu", {DET_RESULT(a < 0 ? 0 : a)}},
    {"relu6",
     {DET_RESULT(a < 0   ? 0
                 : a > 6 ? 6
                         : a)}},
    {"leakyRelu", {DET_RESULT(a < 0 ? 0.1 * a : a)}},
    {"hardSwish", {DET_RESULT(a * std::clamp(a + 3, 0.0, 6.0) / 6)}},
    {"silu", {DET_RESULT(a / (1 + std::exp(-a)))}},
    {"siluSlope", {DET_RESULT((1 + a / (1 + std::exp(a))) / (1 + std::exp(-a)))}},
    {"gelu", {DET_RESULT(a * std::erfc(-a / M_SQRT2) / 2)}},
    {"normalDistribution", {DET_RESULT(std::erfc(-a / M_SQRT2) / 2)}},
    {"gate", {DET_RESULT(b > 0 ? a : 0)}},
    {"abs", {DET_RESULT(std::abs(a))}},
    {"exp", {DET_RESULT(std::exp(a))}},
    {"log", {DET_RESULT(std::log(a))}},
    {"softplus", {DET_RESULT(a > 50 ? a : std::log1p(std::exp(a)))}},
    {"sigmoid", {DET_RESULT(1 / (1 + std::exp(-a)))}},
    {"sqrt", {DET_RESULT(std::sqrt(a))}},
    {"sinTurns", {DET_RESULT(std::sin(2 * M_PI * std::remainder(a, 1)))}},
    {"floor", {DET_RESULT(std::floor(a))}},
    {"less", {DET_RESULT(a < b)}},
    {"lessEqual", {DET_RESULT(a <= b)}},
    {"equal", {DET_RESULT(a == b)}},
    {"where", {DET_RESULT(a != 0 ? b : c)}},
    {"toFloat", {DET_RESULT(a), i32, f32}},
    {"toInteger",
     {DET_RESULT(std::isnan(a) ? 0 : std::trunc(std::clamp(a, -0x1p31, 0x1p31 - 128))), f32, i32}},
    {"addIntegers", {DET_RESULT(wrap(a + b)), i32, i32}},
    {"subIntegers", {DET_RESULT(wrap(a - b)), i32, i32}},
    {"mulIntegers", {DET_RESULT(int32_t(int64_t(a) * int64_t(b))), i32, i32}},
    {"divIntegers", {DET_RESULT(std::floor(a / std::max(b, 1.))), i32, i32}},
    {"lessIntegers", {DET_RESULT(a < b), i32, f32}},
    {"lessEqualIntegers", {DET_RESULT(a <= b), i32, f32}},
    {"equalIntegers", {DET_RESULT(a == b), i32, f32}}};

/// Reads `inputs` dense arrays of `size` values, and applies one operation.
Settings oneStep(std::string_view name, int inputs, double size) {
  Settings settings{{"results", {3}}};
  auto &views = settings["views"], &steps = settings["steps"];
  for (double input = 0; input < inputs; ++input) {
    views.insert(views.end(), {1, 0, size, 1});
    steps.insert(steps.end(), {code("read"), input, input, 0, 0});
  }
  steps.insert(steps.end(), {code(name), 3, 0, double(1 % inputs), double(2 % inputs)});
  return settings;
}

/// Applies an operation to every triple of some ordinary and some extreme values.
template <class T>
Row operationRow(const std::string& name, const std::vector<T>& values) {
  const Reference& reference = kReferences.at(name);
  std::vector<T> a, b, c;
  Expected y{{int64_t(std::pow(values.size(), 3))}, {}, reference.to};
  for (size_t at = 0, count = values.size(); at < count * count * count; ++at) {
    a.push_back(values[at % count]), b.push_back(values[at / count % count]),
        c.push_back(values[at / count / count]);
    const double result = reference.result(a.back(), b.back(), c.back());
    y.values.push_back(reference.to == f32 ? float(result) : result);
  }
  return {name,
          {Tensor::of(y.shape, a), Tensor::of(y.shape, b), Tensor::of(y.shape, c)},
          oneStep(name, 3, y.shape[0]),
          {y},
          reference.to == f32 ? 3e-7 : 0};
}

/// Gives 2x + 1 and x, where x is read through a view, and an integer in every position.
Row viewRow(int64_t offset, Shape shape, Shape strides) {
  const Tensor x = Tensor::random({60000}, 1);
  Expected same = zeros(shape), scaled = same, constant = zeros(shape, i32);
  for (size_t at = 0; at < same.values.size(); ++at) {
    int64_t source = offset, rest = at;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      source += rest % shape[axis] * strides[axis];
    same.values[at] = x.values()[source];
    scaled.values[at] = 2 * same.values[at] + 1;
    constant.values[at] = -7;
  }
  std::vector<double> view{double(shape.size()), double(offset)};
  for (const Shape& part : {shape, strides}) view.insert(view.end(), part.begin(), part.end());
  const double last = kMaxSteps - 1;
  const std::vector<double> steps{code("read"), 0,    0,    0, 0, code("number"),  1, 2,  0, 0,
                                  code("mul"),  last, 0,    1, 1, code("number"),  1, 1,  0, 0,
                                  code("add"),  2,    last, 1, 1, code("integer"), 1, -7, 0, 0};
  return {nameOf(shape) + nameOf(strides),
          {x},
          {{"views", view}, {"steps", steps}, {"results", {2, 0, 1}}},
          {scaled, same, constant},
          2e-7};
}

DET_KERNEL_ROWS(elementwise) {
  Rows rows{viewRow(3, {7, 19}, {25, 1}),
            viewRow(1, {50001}, {1}),
            viewRow(9, {777}, {0}),
            viewRow(0, {1}, {1}),
            viewRow(2, {700}, {3}),
            viewRow(0, {301, 5}, {1, 0}),
            viewRow(0, {301, 3}, {0, 1}),
            viewRow(0, {37, 41}, {1, 37}),
            viewRow(3, {21, 1030}, {1, 23}),
            viewRow(2, {301, 4}, {7, 1}),
            viewRow(0, {9, 40, 2}, {4, 0, 1}),
            viewRow(5, {3, 1203}, {0, 1}),
            viewRow(0, {3, 1203}, {1, 0}),
            viewRow(0, {70, 64}, {0, 1}),
            viewRow(0, {9, 512}, {0, 1}),
            viewRow(4, {2, 3, 2, 5, 3, 2}, {1, 0, 700, 2, 90, 11}),
            viewRow(0, {0, 3}, {3, 1})};
  const std::vector<float> floats{0,    -0.f, 1,     -1,       0.3,       -2.5, 7.75,
                                  -200, 3e9,  -1e20, INFINITY, -INFINITY, NAN};
  const std::vector<int32_t> integers{0, 1, -1, 2, 7, -7, 16777216, 16777217, 46341, INT32_MAX, INT32_MIN};
  for (const std::string& name : kOperations) {
    if (code(name) <= code("integer")) continue;
    rows.push_back(kReferences.at(name).from == f32 ? operationRow(name, floats)
                                                    : operationRow(name, integers));
  }
  return rows;
}

TEST_P(Elementwise, ViewsOfSixteenBits) {
  if (!backend().isGpu) GTEST_SKIP() << "only a GPU has 16-bit operands";
  for (const Row& row : {viewRow(0, {2051}, {1}), viewRow(1, {777}, {1}), viewRow(4, {70, 64}, {0, 1}),
                         viewRow(0, {30, 8}, {1, 0}), viewRow(0, {37, 41}, {1, 37})}) {
    for (const DType stored : {DType::f16, DType::bf16}) {
      const Tensor x = row.inputs[0].as(stored), wide = x.as(DType::f32);
      const Shape& shape = row.outputs[0].shape;
      Tensor scaled(shape), same(shape), constant(shape, i32), narrow(shape, stored), widened(shape);
      run("elementwise", {&wide}, {&scaled, &same, &constant}, row.settings);
      run("elementwise", {&x}, {&narrow, &widened, &constant}, row.settings);
      EXPECT_TRUE(narrow == scaled.as(stored) && widened == same) << row.name;
    }
  }
}

TEST_P(Elementwise, FunctionsAreAccurateOverTheirRange) {
  constexpr int kPoints = 100001;
  const struct {
    const char* name;
    double from, to;
    bool logarithmic = false;
  } ranges[] = {{"exp", -87, 88.7},     {"exp", -1, 1},       {"log", -87, 88.7, true}, {"log", 0.5, 2},
                {"softplus", -87, 100}, {"softplus", -18, 3}, {"sigmoid", -87, 100},    {"sigmoid", -3, 3}};
  for (const auto& [name, from, to, logarithmic] : ranges) {
    Tensor x({kPoints}), y({kPoints});
    const auto points = x.values();
    for (int at = 0; at < kPoints; ++at) {
      const double point = from + (to - from) * at / (kPoints - 1);
      points[at] = logarithmic ? std::exp(point) : point;
    }
    run("elementwise", {&x}, {&y}, oneStep(name, 1, kPoints));
    const auto results = y.values();
    const auto reference = kReferences.at(name).result;
    for (int at = 0; at < kPoints; ++at) {
      const double wanted = reference(points[at], 0, 0);
      ASSERT_NEAR(results[at], wanted, 3 * FLT_EPSILON * std::abs(wanted)) << name << " of " << points[at];
    }
  }
}

TEST_P(Elementwise, RefusesBadPrograms) {
  const double read = code("read"), add = code("add");
  const std::pair<const char*, std::vector<double>> mistakes[] = {
      {"views", {1, 1, 8, 1}},
      {"views", {1, 0, 8, 2}},
      {"views", {1, 7, 8, -1}},
      {"views", {1, 0, 7, 1}},
      {"views", {2, 0, 8, 1}},
      {"views", {0, 0}},
      {"results", {2}},
      {"results", {kMaxSteps}},
      {"steps", {read, 3, 1, 0, 0}},
      {"steps", {read, 3, 0, 0}},
      {"steps", {add, 3, 0, 0, 0}},
      {"steps", {read, 3, 0, 0, 0, add, 3, 3, 3, 3}},
      {"steps", {double(kOperations.size()), 3, 0, 0, 0}},
      {"steps", {code("integer"), 3, 0.5, 0, 0}},
      {"steps", std::vector<double>(5 * (kMaxSteps + 1))}};
  Tensor x = Tensor::random({8}, 1), y({8});
  for (const auto& [name, values] : mistakes) {
    Settings settings = oneStep("copy", 1, 8);
    settings[name] = values;
    EXPECT_THROW(run("elementwise", {&x}, {&y}, settings), std::invalid_argument)
        << ::testing::PrintToString(values);
  }
}

}  // namespace
}  // namespace det::test
