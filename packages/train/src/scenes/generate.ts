import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseOptions } from '@det/core';
import { makeFolder } from '@det/core/internal';
import pMap from 'p-map';
import sharp from 'sharp';
import { stringify } from 'yaml';
import { z } from 'zod';
import { paintScene, type Scene, sceneClasses } from './paint.ts';

export interface SceneOptions {
  /** Images in the training split. Default 256. */
  train?: number;
  /** Images in the validation split; 0 leaves it out. Default 32. */
  val?: number;
  /** Images in the test split; 0 leaves it out. Default 32. */
  test?: number;
  /** The images' width and height in pixels, from 32 to 4096. Default 128. */
  size?: number;
  /** Default 0. */
  seed?: number;
}

const optionsSchema = z.object({
  train: z.int().min(1).default(256),
  val: z.int().min(0).default(32),
  test: z.int().min(0).default(32),
  size: z.int().min(32).max(4096).default(128),
  seed: z.int().default(0),
});

const splits = ['train', 'val', 'test'] as const;
const sceneFile = /^scene-\d+\.(png|txt)$/;

function yoloRows({ objects, pixels }: Scene): string {
  return objects
    .map(({ classId, outline }) => `${classId} ${outline.map((value) => value / pixels.width).join(' ')}\n`)
    .join('');
}

/** Scenes left by a larger run would otherwise join this one. */
async function removeScenes(folder: string): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  await Promise.all(names.filter((name) => sceneFile.test(name)).map((name) => rm(join(folder, name))));
}

/**
 * Writes a synthetic data set in the Ultralytics YOLO layout: `data.yaml`, `images/SPLIT/scene-N.png` and
 * `labels/SPLIT/scene-N.txt`, whose rows are polygons, so that it serves boxes and masks.
 * A scene has one to five circles, squares and triangles, each 15% to 45% of
 * the image's side, in colours unrelated to their class. It depends only on the seed, the size, its split
 * and its number. Earlier scenes and `data.yaml` in `folder` are replaced.
 */
export async function generateScenes(folder: string, options: SceneOptions = {}): Promise<void> {
  const { size, seed, ...counts } = parseOptions(optionsSchema, options, 'generateScenes');
  const paths: Record<string, string> = {};
  for (const split of splits) {
    const [images, labels] = ['images', 'labels'].map((kind) => join(folder, kind, split));
    await Promise.all([images, labels].map(removeScenes));
    if (counts[split] === 0) continue;
    for (const path of [images, labels]) makeFolder(path);
    const writeScene = async (index: number) => {
      const scene = paintScene(size, `${seed}/${split}/${index}`);
      const stem = `scene-${String(index).padStart(5, '0')}`;
      await sharp(scene.pixels.data, { raw: { width: size, height: size, channels: 3 } })
        .png({ compressionLevel: 1 })
        .toFile(join(images, `${stem}.png`));
      await writeFile(join(labels, `${stem}.txt`), yoloRows(scene));
    };
    await pMap(Array(counts[split]).keys(), writeScene, { concurrency: 8 });
    paths[split] = `images/${split}`;
  }
  await writeFile(join(folder, 'data.yaml'), stringify({ ...paths, names: sceneClasses }));
}
