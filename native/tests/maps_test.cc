// Rows for pooling, resampling and the preparation of images.
#include <array>

#include "tests/kernel_table.h"

namespace det::test {
namespace {

struct Pooling {
  Shape input;
  int kernel[2], stride[2], padding[2];
  bool withNan = false;
};

const Pooling kPoolings[] = {
    {{2, 7, 9, 19}, {3, 3}, {2, 2}, {1, 1}},       {{1, 30, 31, 67}, {2, 3}, {1, 2}, {0, 1}},
    {{3, 5, 4, 1}, {1, 1}, {2, 2}, {0, 0}},        {{1, 4, 4, 5}, {5, 5}, {1, 1}, {2, 2}, true},
    {{2, 9, 8, 40}, {3, 3}, {2, 2}, {1, 1}, true}, {{2, 8, 11, 12}, {2, 4}, {3, 5}, {1, 2}},
    {{1, 15, 14, 8}, {13, 13}, {1, 1}, {6, 6}},    {{0, 4, 4, 5}, {2, 2}, {2, 2}, {0, 0}}};

/// The values are few, so most windows hold ties, which the first pixel wins.
Row poolingRow(const Pooling& p, bool isGradient) {
  const int64_t height = p.input[1], width = p.input[2], channels = p.input[3];
  const int64_t rows = (height + 2 * p.padding[0] - p.kernel[0]) / p.stride[0] + 1;
  const int64_t columns = (width + 2 * p.padding[1] - p.kernel[1]) / p.stride[1] + 1;
  auto values = numbersOf(randomIntegers(p.input, -5, -1, 1));
  if (p.withNan) values[27] = NAN;
  Expected y = zeros({p.input[0], rows, columns, channels}), dx = zeros(p.input);
  const Tensor x = Tensor::of(p.input, std::vector<float>(values.begin(), values.end()));
  const Tensor dy = Tensor::random(y.shape, 2);
  for (int64_t at = 0; at < dy.size(); ++at) {
    const int64_t pixel = at / channels, image = pixel / (rows * columns);
    int64_t best = -1;
    for (int tap = 0; tap < p.kernel[0] * p.kernel[1]; ++tap) {
      const int64_t row = pixel / columns % rows * p.stride[0] - p.padding[0] + tap / p.kernel[1];
      const int64_t column = pixel % columns * p.stride[1] - p.padding[1] + tap % p.kernel[1];
      if (row < 0 || row >= height || column < 0 || column >= width) continue;
      const int64_t source = ((image * height + row) * width + column) * channels + at % channels;
      if (best < 0 || values[source] > values[best] || std::isnan(values[source])) best = source;
    }
    y.values[at] = values[best];
    dx.values[best] += dy.values()[at];
  }
  const auto pair = [](const int* both) { return std::vector<double>(both, both + 2); };
  const Settings settings{
      {"kernel", pair(p.kernel)}, {"stride", pair(p.stride)}, {"padding", pair(p.padding)}};
  if (isGradient) return {nameOf(p.input), {x, dy}, settings, {dx}, 1e-5, {0, 1, 2}};
  return {nameOf(p.input), {x}, settings, {y}, 0, {0, 1}};
}

Rows poolingRows(bool isGradient) {
  Rows rows;
  for (const Pooling& pooling : kPoolings) rows.push_back(poolingRow(pooling, isGradient));
  return rows;
}

DET_KERNEL_ROWS(maxPool) { return poolingRows(false); }

/// One window, whose winner has a number that float16 cannot hold.
Row hugeWindowRow() {
  constexpr int kSide = 46, kWinner = 2049;
  Tensor x = Tensor::random({1, kSide, kSide, 1}, 1);
  x.values()[kWinner] = 9;
  Expected dx = zeros(x.shape());
  dx.values[kWinner] = 3;
  const Settings settings{{"kernel", {kSide, kSide}}, {"stride", {1, 1}}, {"padding", {0, 0}}};
  return {"huge window", {x, Tensor::of<float>({1, 1, 1, 1}, {3})}, settings, {dx}, 0, {0, 1, 2}};
}

DET_KERNEL_ROWS(maxPoolGradient) {
  Rows rows = poolingRows(true);
  rows.push_back(hugeWindowRow());
  return rows;
}

/// [outputs, inputs], as rows of weights.
using Matrix = std::vector<std::vector<double>>;

/// Multiplies one image [H, W, C] by a matrix along each axis.
std::vector<double> transform(const double* image, int64_t channels, const Matrix& down,
                              const Matrix& across) {
  std::vector<double> result;
  for (const auto& rowWeights : down) {
    for (const auto& columnWeights : across) {
      result.resize(result.size() + channels);
      double* pixel = result.data() + result.size() - channels;
      for (size_t i = 0; i < rowWeights.size(); ++i) {
        for (size_t j = 0; rowWeights[i] != 0 && j < columnWeights.size(); ++j) {
          for (int64_t c = 0; columnWeights[j] != 0 && c < channels; ++c) {
            pixel[c] +=
                rowWeights[i] * columnWeights[j] * image[(i * columnWeights.size() + j) * channels + c];
          }
        }
      }
    }
  }
  return result;
}

/// `rows` and `columns` are [outputs, taps]. Some taps lie outside the map.
Row resampleRow(Shape shape, Shape rows, Shape columns) {
  Row row{
      nameOf(shape), {Tensor::random(shape, 1)}, {}, {{{shape[0], rows[0], columns[0], shape[3]}, {}}}, 1e-5};
  row.stored = {0, 5};
  const auto addAxis = [&](const Shape& table, int64_t extent) {
    const auto sources = numbersOf(row.inputs.emplace_back(randomIntegers(table, -1, int(extent), extent)));
    const auto weights = numbersOf(row.inputs.emplace_back(Tensor::random(table, extent)));
    Matrix matrix(table[0], std::vector<double>(extent));
    for (size_t at = 0; at < sources.size(); ++at) {
      if (sources[at] >= 0 && sources[at] < extent) matrix[at / table[1]][int(sources[at])] += weights[at];
    }
    return matrix;
  };
  const Matrix down = addAxis(rows, shape[1]), across = addAxis(columns, shape[2]);
  const auto x = numbersOf(row.inputs[0]);
  for (int64_t n = 0; n < shape[0]; ++n) {
    std::ranges::copy(transform(x.data() + n * x.size() / shape[0], shape[3], down, across),
                      std::back_inserter(row.outputs[0].values));
  }
  return row;
}

DET_KERNEL_ROWS(resample) {
  return {resampleRow({2, 5, 7, 19}, {9, 2}, {4, 3}),  resampleRow({1, 11, 12, 70}, {23, 1}, {25, 1}),
          resampleRow({1, 3, 4, 101}, {1, 3}, {1, 4}), resampleRow({2, 3, 4, 1}, {2, 0}, {3, 2}),
          resampleRow({2, 4, 5, 72}, {7, 2}, {6, 2}),  resampleRow({2, 4, 5, 12}, {3, 3}, {9, 1}),
          resampleRow({2, 0, 4, 3}, {2, 2}, {3, 2}),   resampleRow({2, 3, 4, 3}, {0, 2}, {3, 2})};
}

/// Bilinear resizing, whose triangle widens with antialiasing, as in PyTorch and Pillow.
Matrix triangleFilter(int from, int to, bool antialias) {
  const double scale = double(from) / to, support = antialias && scale > 1 ? scale : 1;
  Matrix matrix(to, std::vector<double>(from));
  for (int out = 0; out < to; ++out) {
    double sum = 0;
    for (int in = 0; in < from; ++in) {
      sum += matrix[out][in] = std::max(0., 1 - std::abs(in + 0.5 - (out + 0.5) * scale) / support);
    }
    for (double& weight : matrix[out]) weight /= sum;
  }
  return matrix;
}

struct Picture {
  int sourceWidth, sourceHeight, width, height, mirrored;
  /// Bytes that are missing, which leaves the canvas blank.
  int shortfall = 0;
};

Row imagesRow(int width, int height, const std::vector<Picture>& pictures, bool antialias) {
  const std::vector<double> mean{120, 110, 100}, deviation{50, 60, 70};
  const int64_t batch = pictures.size();
  Row row{nameOf({width, height, antialias}),
          {Tensor({batch, 5}, DType::i32)},
          {{"mean", mean}, {"deviation", deviation}, {"antialias", {double(antialias)}}},
          {zeros({batch, height, width, 3})},
          3e-4};
  for (int64_t n = 0; n < batch; ++n) {
    const Picture& p = pictures[n];
    std::ranges::copy(std::vector{p.sourceWidth, p.sourceHeight, p.width, p.height, p.mirrored},
                      row.inputs[0].values<int32_t>().begin() + 5 * n);
    const int64_t size = std::max(0, p.sourceWidth * p.sourceHeight * 3 - p.shortfall);
    const auto bytes = numbersOf(randomIntegers({size}, 0, 255, n));
    row.inputs.push_back(Tensor::of({size}, std::vector<uint8_t>(bytes.begin(), bytes.end())));
    if (p.shortfall > 0 || size == 0 || p.width <= 0) continue;
    Matrix across = triangleFilter(p.sourceWidth, p.width, antialias);
    if (p.mirrored) std::ranges::reverse(across);
    const auto resized =
        transform(bytes.data(), 3, triangleFilter(p.sourceHeight, p.height, antialias), across);
    for (size_t at = 0; at < resized.size(); ++at) {
      const int64_t y = at / 3 / p.width, x = at / 3 % p.width, c = at % 3;
      if (y >= height || x >= width) continue;
      row.outputs[0].values[((n * height + y) * width + x) * 3 + c] = (resized[at] - mean[c]) / deviation[c];
    }
  }
  return row;
}

struct Piece {
  int sourceWidth, sourceHeight;
  /// From the canvas to the source. Sixteenths keep floats exact, so both sides agree on what lies inside.
  std::array<double, 6> map;
  std::array<double, 4> cell{0, 0, 1e9, 1e9};
  double weight = 1;
};

/// A source's colour around a point, from every one of its pixels.
std::array<double, 3> filterAround(const Piece& p, const std::vector<double>& bytes, double x, double y,
                                   bool antialias) {
  const auto reach = [&](int at) {
    return antialias ? std::max(1., std::hypot(p.map[at], p.map[at + 1])) : 1;
  };
  const double across = reach(0), down = reach(3);
  std::array<double, 3> colour{};
  double sum = 0;
  for (int i = 0; i < p.sourceHeight; ++i) {
    const double rowWeight = 1 - std::abs(i + 0.5 - y) / down;
    for (int j = 0; rowWeight > 0 && j < p.sourceWidth; ++j) {
      const double weight = rowWeight * std::max(0., 1 - std::abs(j + 0.5 - x) / across);
      for (int c = 0; c < 3; ++c) colour[c] += weight * bytes[(i * p.sourceWidth + j) * 3 + c];
      sum += weight;
    }
  }
  for (double& channel : colour) channel /= sum;
  return colour;
}

/// Two canvases, of which each takes half the pieces. Red and blue are swapped, and green is doubled.
Row variedRow(std::string name, int width, int height, const std::vector<Piece>& pieces, bool antialias) {
  Row row = imagesRow(width, height, {{}, {}}, antialias);
  row.name = name + row.name;
  row.inputs.erase(row.inputs.begin() + 1, row.inputs.end());
  const int64_t each = pieces.size() / 2;
  std::vector<float> variations;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Piece& p = pieces[index];
    variations.insert(variations.end(), {float(p.sourceWidth), float(p.sourceHeight)});
    variations.insert(variations.end(), p.map.begin(), p.map.end());
    variations.insert(variations.end(), p.cell.begin(), p.cell.end());
    variations.insert(variations.end(), {float(p.weight), 0, 0, 1, 0, 0, 2, 0, -9, 1, 0, 0, 0});
    const int64_t size = p.sourceWidth * p.sourceHeight * 3;
    const auto bytes = numbersOf(randomIntegers({size}, 0, 255, index));
    row.inputs.push_back(Tensor::of({size}, std::vector<uint8_t>(bytes.begin(), bytes.end())));
    for (int at = 0; at < width * height; ++at) {
      const double u = at % width + 0.5, v = at / width + 0.5;
      const double x = p.map[0] * u + p.map[1] * v + p.map[2], y = p.map[3] * u + p.map[4] * v + p.map[5];
      if (!(u > p.cell[0] && v > p.cell[1] && u < p.cell[2] && v < p.cell[3])) continue;
      if (!(x >= 0 && x < p.sourceWidth && y >= 0 && y < p.sourceHeight)) continue;
      const auto [red, green, blue] = filterAround(p, bytes, x, y, antialias);
      const double colour[] = {blue, std::clamp(2 * green - 9, 0., 255.), red};
      double* pixel = &row.outputs[0].values[(index / each * width * height + at) * 3];
      for (int c = 0; c < 3; ++c) pixel[c] += p.weight * (colour[c] - (120 - 10 * c)) / (50 + 10 * c);
    }
  }
  row.inputs.push_back(Tensor::of({2, each, 25}, variations));
  return row;
}

Rows variedRows(bool antialias) {
  const std::vector<Piece> windows{{9, 9, {1, 0, -2, 0, 1, -1}}, {47, 31, {-2.5, 0, 60.25, 0, -1.75, 33}}};
  const std::vector<Piece> turned{{50, 41, {1.5, -1.25, 18, 1.25, 1.5, -9}},
                                  {11, 7, {0.25, 0.125, -1, -0.0625, 0.375, 1}}};
  const std::vector<Piece> mixed{{40, 30, {1.5, 0, 3, 0, 2, 0}, {0, 0, 13, 7}, 0.4},
                                 {25, 30, {-0.5, 0, 22, 0, 0.5, 4}, {13, 0, 35, 7}, 0.4},
                                 {33, 44, {0, 1, 0, 1, 0, 0}, {0, 7, 35, 21}, 0.4},
                                 {70, 40, {2, 0, 0, 0, 2, 0}, {0, 0, 35, 21}, 0.6},
                                 {30, 30, {1, 0, 0, 0, 1, 0}, {20, 9, 4, 2}},
                                 {0, 0, {}},
                                 {1, 1, {0.0625, 0, -0.5, 0, 0.0625, 0}},
                                 {0, 0, {}}};
  // Several tiles of columns, and the widest filter that a tile takes.
  const std::vector<Piece> wide{{2300, 3, {7.5, 0, 20, 0, 1, 0}}, {2300, 3, {-64, 0, 5000, 0, 1, 0}}};
  Rows rows{variedRow("windows", 27, 21, windows, antialias), variedRow("turned", 27, 21, turned, antialias),
            variedRow("mixed", 35, 21, mixed, antialias), variedRow("wide", 310, 2, wide, antialias)};
  // As many pieces as an image may have.
  rows.push_back(variedRow("eight", 9, 7, std::vector<Piece>(16, turned[1]), antialias));
  for (const double wild : {1e30, -1e30, double(NAN)}) {
    const std::vector<Piece> pieces{{30, 9, {1, 0, wild, 0, 1, 0}},
                                    {30, 9, {1, 0, 0, 0, 1, wild}},
                                    {30, 9, {wild, 0, 0, 0, 1, 0}},
                                    {30, 9, {1, 1, wild, 1, 1, 0}}};
    rows.push_back(variedRow(std::to_string(wild), 13, 5, pieces, antialias));
  }
  return rows;
}

DET_KERNEL_ROWS(prepareImages) {
  Rows rows;
  for (const bool antialias : {false, true}) {
    rows.push_back(
        imagesRow(24, 19, {{61, 47, 23, 17, 0}, {7, 5, 24, 19, 1}, {13, 11, 13, 11, 1}}, antialias));
    rows.push_back(
        imagesRow(150, 40, {{333, 71, 147, 37, 1}, {1, 1, 9, 9, 0}, {20, 20, 170, 50, 1}}, antialias));
    // Images that already have their size, which are only copied.
    rows.push_back(
        imagesRow(70, 20, {{53, 19, 53, 19, 0}, {90, 30, 90, 30, 0}, {48, 9, 48, 18, 0}}, antialias));
    rows.push_back(imagesRow(5, 2, {{2001, 3, 2, 1, 0}, {3, 900, 5, 2, 0}}, antialias));
    rows.push_back(imagesRow(8, 8, {{6, 6, 8, 8, 0, 1}, {0, 0, 8, 8, 0}, {-4, 4, 8, 8, 0}, {4, 4, -8, 8, 1}},
                             antialias));
  }
  rows.push_back(imagesRow(8, 8, {}, false));
  // More images than one launch takes.
  rows.push_back(imagesRow(4, 3, std::vector<Picture>(131, {5, 4, 3, 3, 0}), false));
  for (const bool antialias : {false, true})
    std::ranges::move(variedRows(antialias), std::back_inserter(rows));
  return rows;
}

}  // namespace
}  // namespace det::test
