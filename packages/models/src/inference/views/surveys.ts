import { type ImageInput, type ImageSize, loadImage, probeImage } from '@det/core';
import { detectDefaults } from '../../defaults.ts';
import { loadFor, type Preprocessing } from '../../network/preprocessing.ts';
import { limitDetections } from '../detections.ts';
import { mergeTiles } from './merge-tiles.ts';
import { suppressAcrossClasses } from './overlaps.ts';
import { cutTiles, planTiles, type TilingOptions } from './tiles.ts';
import type { Survey } from './view.ts';

export interface SurveyOptions extends TilingOptions {
  nms: number;
  agnosticIou?: number;
  scales: readonly number[];
  maxDetections?: number;
  maxPixels?: number;
}

/** The detections of one view: by default, at most in a tile, and at most. A program has a row for each. */
export const viewLimit = { usual: detectDefaults.maxDetections as number, tile: 1000, most: 100_000 };

/** Decodes an image once, and chooses its views. Raw pixels are borrowed. */
export async function openSurvey(
  input: ImageInput,
  preprocessing: Preprocessing,
  { tile, overlap, nms, agnosticIou, scales, maxDetections, maxPixels }: SurveyOptions,
): Promise<Survey> {
  const [loading, limit] = [{ borrow: true, maxPixels }, maxDetections ?? viewLimit.usual];
  const plan = (size: ImageSize) => (tile ? planTiles(size, preprocessing, { tile, overlap }) : []);
  // The header is enough to refuse too many tiles, and to see that one would do.
  if (!tile || plan(await probeImage(input, loading)).length === 1) {
    const { pixels, ...image } = await loadFor(input, preprocessing, {
      ...loading,
      zoom: Math.max(...scales),
    });
    const region = { x1: 0, y1: 0, x2: image.width, y2: image.height };
    return { image, views: [{ pixels, ...image, region, source: input }], limit, merge: onlyView };
  }
  const { pixels, ...image } = await loadImage(input, loading);
  return {
    image,
    views: cutTiles(pixels, plan(image)),
    limit: limit === Infinity ? limit : Math.min(limit, viewLimit.tile),
    merge: (found) =>
      limitDetections(
        suppressAcrossClasses(mergeTiles(found, image, nms), agnosticIou),
        maxDetections ?? Infinity,
        found.some(({ truncated }) => truncated),
      ),
  };
}

const onlyView: Survey['merge'] = ([{ region, ...list }]) => list;
