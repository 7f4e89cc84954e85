import { loadImage } from '../../packages/core/dist/index.js';

/** An object whose photo lies at `left`, `top`. A crowd's RLE stays behind, which leaves its box to be ignored. */
function moved({ box, unclipped: _, segmentation, ...rest }, left, top) {
  const shift = (value, at) => value + (at % 2 ? top : left);
  const [x1, y1, x2, y2] = [box.x1, box.y1, box.x2, box.y2].map(shift);
  const outline = Array.isArray(segmentation) ? segmentation.map((part) => part.map(shift)) : undefined;
  return { ...rest, box: { x1, y1, x2, y2 }, segmentation: outline };
}

/** A data set of square mosaics, in which all the photos of `samples` lie unscaled in rows, the tallest first. */
export async function mosaicsOf(samples, classes, side) {
  const mosaics = [];
  let [left, top, bottom] = [side, side, side];
  for (const sample of samples.toSorted((a, b) => b.height - a.height)) {
    const { data, width, height } = (await loadImage(sample.file)).pixels;
    if (left + width > side) {
      [left, top] = [0, bottom + height > side ? 0 : bottom];
      bottom = top + height;
    }
    if (left === 0 && top === 0) {
      const [id, size] = [mosaics.length, { width: side, height: side }];
      const image = { ...size, data: new Uint8Array(3 * side * side).fill(128) };
      mosaics.push({ id, file: `mosaic ${id}`, image, ...size, objects: [] });
    }
    const { image, objects } = mosaics.at(-1);
    for (let row = 0; row < height; row++) {
      image.data.set(data.subarray(3 * row * width, 3 * (row + 1) * width), 3 * ((top + row) * side + left));
    }
    objects.push(...sample.objects.map((object) => moved(object, left, top)));
    left += width;
  }
  return { format: 'coco', classes, splits: { val: mosaics }, problems: [] };
}
