import type { ModuleRecord } from '@det/core/internal';
import type { HeadPlan, MaskPlan } from '../../detectors/csp-yolo/plan.ts';
import { maxKeypoints } from '../../fields/keypoint-layout.ts';
import { classOf, isOneOf, type Translator } from './translator.ts';

/**
 * One branch on every level. It gives the finest level's form, which the others must share to fit. `outputs` is the
 * list of their last layers, where the branches lack them.
 */
function readBranches(
  from: Translator,
  list: ModuleRecord,
  levels: number,
  nameAt: (level: number) => string,
  outputs?: ModuleRecord,
) {
  return from.list(list, levels).map((branch, level) => {
    const [first, second, output] = outputs
      ? [...from.list(branch, 2), from.list(outputs, levels)[level]]
      : from.list(branch, 3);
    const separable = isOneOf(first, 'Sequential');
    const hidden = [first, second].flatMap((layer) => (separable ? from.list(layer, 2) : layer));
    const [, width] = hidden.map((layer, at) => from.layer(layer, `${nameAt(level)}.hidden.${at}`));
    return { separable, width, outputs: from.output(output, `${nameAt(level)}.output`) };
  })[0];
}

function readPrototypes(from: Translator, module: ModuleRecord): Omit<MaskPlan, 'coefficientWidth'> {
  const fused = isOneOf(from.expectClass(module, 'Proto', 'Proto26'), 'Proto26');
  const names = ['upsample', 'cv1', 'cv2', 'cv3', ...(fused ? ['feat_fuse', 'feat_refine'] : [])];
  // `semseg` serves only an auxiliary loss.
  const [doubling, first, second, last, fusing, laterals] = from.parts(module, names, ['semseg']);
  from.expectAttributes(from.expectClass(doubling, 'ConvTranspose2d'), { stride: 2, padding: 0 });
  from.tensor(doubling, 'weight', 'prototypes.doublingWeight');
  from.tensor(doubling, 'bias', 'prototypes.doublingBias');
  const read = (field: string, layers: ModuleRecord[]): number[] =>
    layers.map((layer, at) => from.layer(layer, `prototypes.${field}.${at}`));
  read('laterals', fused ? from.list(laterals) : []);
  read('before', fused ? [fusing, first] : [first]);
  const [prototypeWidth, prototypes] = read('after', [second, last]);
  return { prototypes, prototypeWidth, fused };
}

/** How many points a pose head has, and how many values for each. */
function readPointShape(from: Translator, module: ModuleRecord): number[] {
  const shape = module.attributes.get('kpt_shape');
  const [points, values] = Array.isArray(shape) ? shape : [];
  if (Number.isInteger(points) && points >= 1 && points <= maxKeypoints && (values === 2 || values === 3))
    return [points, values];
  throw from.lacks(module, `a kpt_shape that is not 1 to ${maxKeypoints} points of 2 or 3 values`);
}

/** det's name for the third branch of each kind of head. */
const thirdBranches: Record<string, 'coefficients' | 'pose' | undefined> = {
  Detect: undefined,
  Segment: 'coefficients',
  Segment26: 'coefficients',
  Pose: 'pose',
  Pose26: 'pose',
};

/** Files the tensors of a head on this many `levels`. */
export function readHead(
  from: Translator,
  module: ModuleRecord,
  levels: number,
): { head: HeadPlan; classCount: number; points: number } {
  const kind = classOf(from.expectClass(module, ...Object.keys(thirdBranches)));
  const third = thirdBranches[kind];
  const centred = kind === 'Pose26';
  const oneToOne = module.children.has('one2one_cv2');
  const prefixes = oneToOne ? ['', 'one2one_'] : [''];
  const own = ['cv2', 'cv3', ...(third ? ['cv4'] : []), ...(centred ? ['cv4_kpts'] : [])];
  const names = prefixes.flatMap((prefix) => own.map((name) => prefix + name));
  // `dfl` holds only the bins' numbers. The others serve only YOLO26's residual log-likelihood loss.
  const spare = ['dfl', 'flow_model', 'cv4_sigma', 'one2one_cv4_sigma'];
  const parts = from.parts(module, [...names, ...(third === 'coefficients' ? ['proto'] : [])], spare);
  const [[box, classes, extra]] = prefixes.map((prefix, index) => {
    const lists = parts.slice(index * own.length, (index + 1) * own.length);
    return ['box', 'classes', ...(third ? [third] : [])].map((branch, at) => {
      const nameAt = (level: number): string => `${prefix ? 'oneToOneHead' : 'head'}.${level}.${branch}`;
      return readBranches(from, lists[at], levels, nameAt, branch === 'pose' ? lists[at + 1] : undefined);
    });
  });
  const [points, values] = third === 'pose' ? readPointShape(from, module) : [0];
  return {
    classCount: classes.outputs,
    points,
    head: {
      boxWidth: box.width,
      classWidth: classes.width,
      separable: classes.separable,
      bins: box.outputs / 4,
      oneToOne,
      ...(third === 'coefficients' && {
        masks: { ...readPrototypes(from, parts[names.length]), coefficientWidth: extra.width },
      }),
      ...(third === 'pose' && { pose: { width: extra.width, scored: values === 3, centred } }),
    },
  };
}
