import type { ModuleRecord } from '@det/core/internal';
import type { HeadPlan, MaskPlan } from '../../detectors/csp-yolo/plan.ts';
import { isOneOf, type Translator } from './translator.ts';

/** One branch on every level. It gives the finest level's form, which the others must share to fit. */
function readBranches(
  from: Translator,
  list: ModuleRecord,
  levels: number,
  nameAt: (level: number) => string,
) {
  return from.list(list, levels).map((branch, level) => {
    const [first, second, output] = from.list(branch, 3);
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

/** Files the tensors of a head on this many `levels`. */
export function readHead(
  from: Translator,
  module: ModuleRecord,
  levels: number,
): { head: HeadPlan; classCount: number } {
  const hasMasks = !isOneOf(from.expectClass(module, 'Detect', 'Segment', 'Segment26'), 'Detect');
  const oneToOne = module.children.has('one2one_cv2');
  const own = hasMasks ? ['cv2', 'cv3', 'cv4'] : ['cv2', 'cv3'];
  const names = [...own, ...(oneToOne ? own.map((name) => `one2one_${name}`) : [])];
  // `dfl` holds only the bins' numbers.
  const parts = from.parts(module, [...names, ...(hasMasks ? ['proto'] : [])], ['dfl']);
  const [box, classes, coefficients] = names.map((_, at) => {
    const [head, branch] = [
      at < own.length ? 'head' : 'oneToOneHead',
      ['box', 'classes', 'coefficients'][at % own.length],
    ];
    return readBranches(from, parts[at], levels, (level) => `${head}.${level}.${branch}`);
  });
  return {
    classCount: classes.outputs,
    head: {
      boxWidth: box.width,
      classWidth: classes.width,
      separable: classes.separable,
      bins: box.outputs / 4,
      oneToOne,
      ...(hasMasks && {
        masks: { ...readPrototypes(from, parts[names.length]), coefficientWidth: coefficients.width },
      }),
    },
  };
}
