// Pooling of regions.
import { bottomRight, boxSizes, shorterSides, topLeft } from '../boxes/geometry.ts';
import { where } from '../graph/elementwise.ts';
import { concat } from '../graph/layout.ts';
import { arange, tensor } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { cast, filled, operation, placesOf, range, reshape, scalar } from './expression.ts';
import { channelsFirst, type Form, plain } from './form.ts';
import type { Lowering, Rule } from './lowering.ts';

/** To det, a box whose far corner lies before its near one is empty. ONNX's operators would turn it round. */
export const uninverted = (boxes: Tensor): Tensor =>
  boxes.maximum(concat([topLeft(boxes), topLeft(boxes)], -1));

type AlignAttributes = { scales: number[]; samples: number; aligned: number };

const alignment = (side: number, samples: number, scale: number, aligned: boolean) => ({
  output_height: side,
  output_width: side,
  sampling_ratio: samples,
  spatial_scale: { float: scale },
  coordinate_transformation_mode: aligned ? 'half_pixel' : 'output_half_pixel',
});

/** The image of each region of `boxes` [N, R, 4], as i32 [N·R, 1]. */
const imagesOf = ({ shape: [batch, regions] }: Tensor): Tensor =>
  arange(batch).unsqueeze(1).broadcastTo([batch, regions]).reshape([-1, 1]);

/** Each bin's column and row in a square grid, row by row, as [side², 2]. */
const binPlaces = (side: number): Tensor =>
  tensor(Array.from({ length: side * side }, (_, bin) => [bin % side, Math.floor(bin / side)]).flat(), [
    side * side,
    2,
  ]);

/**
 * Pools each of `bins` [N·R, B, 4], in pixels of the map, as a region of its own, giving [N·R, B, C]. `images` is
 * i32 [N·R, 1]. In a position-sensitive map, each bin's channels count as an image of their own.
 */
function alignBins(
  lowering: Lowering,
  map: Tensor,
  { bins, images, samples, sensitive }: { bins: Tensor; images: Tensor; samples: number; sensitive: boolean },
): Tensor {
  const [[batch, height, width, depth], [regions, binCount]] = [map.shape, bins.shape];
  const parts = sensitive ? binCount : 1;
  const sources = images.mul(parts).add(arange(parts)).broadcastTo([regions, binCount]);
  const inputs = [
    reshape(lowering.read(map, channelsFirst), [batch * parts, depth / parts, height, width]),
    lowering.read(bins.reshape([-1, 4])),
    cast(lowering.read(sources.reshape([-1])), 'i64'),
  ];
  const pooled = operation('RoiAlign', inputs, alignment(1, samples, 1, true));
  return lowering
    .tensorOf(plain(pooled, [regions * binCount, depth / parts, 1, 1]))
    .reshape([regions, binCount, -1]);
}

function alignSensitively(node: Tensor, lowering: Lowering): Tensor {
  const [boxes, levels, ...maps] = node.inputs as Tensor[];
  const { scales, samples, aligned } = node.attributes as AlignAttributes;
  const [side, images] = [node.shape[1], imagesOf(boxes)];
  const places = binPlaces(side);
  const ofLevels = maps.map((map, level) => {
    const onMap = boxes.reshape([-1, 1, 4]).mul(scales[level]);
    const start = aligned ? topLeft(onMap) : topLeft(onMap).add(0.5);
    const size = boxSizes(onMap)
      .maximum(aligned ? 0 : 1)
      .div(side);
    const bins = concat([start.add(places.mul(size)), start.add(places.add(1).mul(size))], 2);
    const pooled = alignBins(lowering, map, { bins, images, samples, sensitive: true });
    return where(levels.reshape([-1, 1, 1]).equal(level), pooled, 0);
  });
  return ofLevels.reduce((sum, pooled) => sum.add(pooled));
}

/** Each level pools its own regions. They then return to their rows, and padding reads a last row of zeros. */
function alignByLevel(node: Tensor, lowering: Lowering): Form {
  const [boxes, levels, ...maps] = node.inputs as Tensor[];
  const { scales, samples, aligned } = node.attributes as AlignAttributes;
  const [regions, side, , channels] = node.shape;
  const corners = lowering.read(uninverted(boxes).reshape([regions, 4]));
  const rows = maps.map((_, level) => placesOf(lowering.read(levels.reshape([regions]).equal(level))));
  const pooled = maps.map((map, level) => {
    const images = operation('Div', [rows[level], scalar('i64', boxes.shape[1])]);
    const inputs = [lowering.read(map, channelsFirst), operation('Gather', [corners, rows[level]]), images];
    return operation('RoiAlign', inputs, alignment(side, samples, scales[level], aligned === 1));
  });
  const all = operation('Concat', [...pooled, filled('f32', [1, channels, side, side], 0)], { axis: 0 });
  const order = operation('Concat', rows, { axis: 0 });
  const places = operation('ScatterElements', [
    filled('i64', [regions], -1),
    order,
    range(operation('Size', [order])),
  ]);
  return { value: operation('Gather', [all, places]), shape: node.shape, axes: channelsFirst };
}

/** With one sample a pixel, RoIAlign of whole cells reads their centres, and so gives their plain mean. */
function averageCells(node: Tensor, lowering: Lowering, side: number): Tensor {
  const [cells, map] = [node.input(0).cast('f32').reshape([-1, 1, 4]), node.input(1)];
  const [places, size] = [binPlaces(side), boxSizes(cells).div(side)];
  const offsets = [places.mul(size).floor(), places.add(1).mul(size).neg().floor().neg()];
  const bins = concat(
    offsets.map((offset) => offset.add(topLeft(cells)).clamp(0, tensor([map.shape[2], map.shape[1]]))),
    2,
  );
  const [images, sensitive] = [imagesOf(node.input(0)), node.attributes.sensitive === 1];
  const means = alignBins(lowering, map, { bins, images, samples: 0, sensitive });
  return where(shorterSides(bins).greater(0).unsqueeze(2), means, 0);
}

/** A corner outside every map, where `MaxRoiPool` gives zeros. */
const outside = -2;

function largestOfCells(node: Tensor, lowering: Lowering, side: number): Tensor {
  const [cells, [regions, , channels]] = [node.input(0).cast('f32').reshape([-1, 4]), node.shape];
  const inclusive = concat([topLeft(cells), bottomRight(cells).sub(1)], 1);
  const corners = where(shorterSides(cells).greater(0).unsqueeze(1), inclusive, outside);
  const rois = concat([imagesOf(node.input(0)).cast('f32'), corners], 1);
  const value = operation('MaxRoiPool', [lowering.read(node.input(1), channelsFirst), lowering.read(rois)], {
    pooled_shape: [side, side],
  });
  const pooled = lowering.tensorOf({ value, shape: [regions, side, side, channels], axes: channelsFirst });
  return pooled.reshape([regions, side * side, channels]);
}

export const regionRules = {
  roiAlign: (node, lowering) => (node.attributes.sensitive ? alignSensitively : alignByLevel)(node, lowering),

  roiPool(node, lowering) {
    const pool = node.attributes.average ? averageCells : largestOfCells;
    const grids = (node.attributes.sides as number[]).map((side) => pool(node, lowering, side));
    return concat(grids, 1);
  },
} satisfies Record<string, Rule>;
