import { parseOptions } from '@det/core';
import { readSavedModule, type SavedModule } from '@det/core/internal';
import { cspYolo } from '../../detectors/csp-yolo/csp-yolo.ts';
import {
  type Plan,
  planOf,
  planSchema,
  type Scale,
  scales,
  type Version,
} from '../../detectors/csp-yolo/plan.ts';
import { cspYoloName } from '../../detectors/csp-yolo/variants.ts';
import { Detector } from '../../inference/detector.ts';
import { withFixed } from '../../network/fixed-options.ts';
import { preprocessingOf, sizeSchema } from '../../network/preprocessing.ts';
import { assignWeights } from '../../weights/assign.ts';
import { readCheckpoint } from '../../weights/checkpoint.ts';
import { resolveNames } from '../../weights/class-names.ts';
import { fromCheckpoint } from '../checkpoint/importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import { storedKeypoints } from './keypoints.ts';
import { readNetwork } from './network.ts';
import { licence, threshold } from './published.ts';
import { Translator } from './translator.ts';

const usualSize = 640;

/** The file's class names. Where two classes share one, the later gets its number too. */
function storedClasses({ root }: SavedModule, count: number): string[] {
  const names = root.attributes.get('names');
  const classes = new Set<string>();
  for (let classId = 0; classId < count; classId++) {
    const stored = names instanceof Map ? names.get(classId) : Array.isArray(names) && names[classId];
    let name = String(['string', 'number'].includes(typeof stored) ? stored : classId).slice(0, 1000);
    while (classes.has(name)) name += ` ${classId}`;
    classes.add(name);
  }
  return [...classes];
}

/** The size that the file was trained at. */
function storedSize({ saved }: SavedModule): number {
  const options = saved.get('train_args');
  const size = options instanceof Map ? options.get('imgsz') : undefined;
  const sides = (Array.isArray(size) ? size.slice(0, 2) : [size]).map(
    (side) => sizeSchema.safeParse(side).data ?? usualSize,
  );
  return sides.length > 0 ? Math.max(...sides) : usualSize;
}

/** The preset that is most like a plan. It only names the model. */
function nearestPreset({ backbone, head }: Plan): {
  version: Version;
  scale: Scale;
  masks: boolean;
  pose?: true;
} {
  const version =
    head.oneToOne || head.bins === 1 ? '26' : backbone.some(({ kind }) => kind === 'attention') ? '11' : 'v8';
  const bulk = (blocks: Plan['backbone']): number =>
    blocks.reduce((sum, block) => sum + block.outputs * ('repeats' in block ? block.repeats : 1), 0);
  const gap = (scale: Scale): number =>
    Math.abs(bulk(planOf(version, scale, false).backbone) - bulk(backbone));
  return {
    version,
    scale: scales.toSorted((a, b) => gap(a) - gap(b))[0],
    masks: Boolean(head.masks),
    ...(head.pose && { pose: true }),
  };
}

export async function fromUltralytics(path: string, options: ResolvedLoadOptions): Promise<Detector> {
  // A run that has not ended keeps its averaged weights under `ema`.
  const file = await readSavedModule(path, ['ema', 'model']);
  // The checkpoints' reader says what else the file is.
  if (!file) return fromCheckpoint(await readCheckpoint(path), options);
  const translator = new Translator(path, file.tensors);
  const found = readNetwork(translator, file.root);
  const plan = parseOptions(planSchema, found.plan, path);
  const preset = nearestPreset(plan);
  const stored = storedClasses(file, found.classCount);
  const classes = await resolveNames(options.names, stored);
  const size = options.size ?? storedSize(file);
  const keypoints = plan.head.pose && storedKeypoints(file.root, found.points, stored);
  const task = { classCount: classes.length, classes, keypoints, size, pretrained: true };
  const network = cspYolo(
    task,
    withFixed({ start: 'same-classes', ...options.config }, { ...preset, plan, backbone: undefined }, path),
  );
  const convention = { nameOf: (name: string) => name, channelsFirst: true, spare: /$^/ };
  await assignWeights(network.variables(), { path, tensors: translator.tensors }, convention);
  const model = cspYoloName(preset.version, preset.scale, preset);
  const description = { model, classes, preprocessing: preprocessingOf(network, size), threshold, licence };
  return new Detector(network, description, engineOf(options));
}
