import { parse } from 'node:path';
import { DetError } from '@det/core';
import { countNodes } from '../../detectors/viola-jones/cascade.ts';
import { violaJones } from '../../detectors/viola-jones/viola-jones.ts';
import { Detector } from '../../inference/detector.ts';
import { withFixed } from '../../network/fixed-options.ts';
import { preprocessingOf } from '../../network/preprocessing.ts';
import { resolveNames } from '../../weights/class-names.ts';
import type { Importer } from '../importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import { readCascadeFile } from './cascade-file.ts';

/** OpenCV scans an image at its own size, which det does up to `size`. It tries no plain window, and has no NMS. */
const openCv = { size: 4096, config: { minDeviation: 10, nms: 1 } };

/** The detector of one of OpenCV's Haar cascades. Its class is named after the file. */
async function fromOpenCv(path: string, options: ResolvedLoadOptions): Promise<Detector> {
  const { size = openCv.size, names } = options;
  const plan = await readCascadeFile(path);
  const classes = await resolveNames(names, [parse(path).name.replace(/^haarcascade_/, '')]);
  const room = { stages: plan.stages.length, nodes: countNodes(plan.stages) };
  const config = withFixed({ ...openCv.config, ...options.config }, room, path);
  const network = violaJones({ classCount: 1, classes, size, pretrained: true }, config);
  await network.cascade.set(plan);
  const preprocessing = { ...preprocessingOf(network, size), fit: 'shrink' } as const;
  return new Detector(network, { model: 'viola-jones', classes, preprocessing }, engineOf(options));
}

const isCascadeFile = (path: string): boolean => /\.xml$/i.test(path);

export const openCvImporter: Importer = {
  modelFiles: { matches: isCascadeFile, load: fromOpenCv },
  checkRoles(_, weights) {
    if (isCascadeFile(weights))
      throw new DetError('bad-option', `${weights} is a whole cascade. Pass it as the model, alone.`, {
        option: 'weights',
      });
  },
};
