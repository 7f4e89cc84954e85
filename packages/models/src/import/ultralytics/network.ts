// A file's network is a numbered list of layers. Each has the numbers of its inputs in `f`, with −1 for the one before.
import type { ModuleRecord } from '@det/core/internal';
import { stageEnds } from '../../detectors/csp-yolo/backbone.ts';
import type { CspPlan, Plan } from '../../detectors/csp-yolo/plan.ts';
import { readBlock, readCsp } from './blocks.ts';
import { readHead } from './head.ts';
import { classOf, isOneOf, type Translator } from './translator.ts';

const otherTasks = new Map([
  ['OBBModel', 'obb'],
  ['ClassificationModel', 'classify'],
]);

/** The plan of a file's network, from its modules alone. `from` gathers the tensors. */
export function readNetwork(
  from: Translator,
  root: ModuleRecord,
): { plan: Plan; classCount: number; points: number } {
  const task = otherTasks.get(classOf(root));
  if (task) throw from.lacks(root, `a model for the task '${task}'`);
  if (!/\.(Detection|Segmentation|Pose)Model$/.test(root.type))
    throw from.lacks(root, `the model ${root.type}`);
  const [list] = from.parts(root, ['model'], ['criterion']);
  const layers = from.list(list);
  let place = -1;
  /** The next layer, which must take these inputs. */
  const next = (...inputs: number[]): ModuleRecord => {
    const layer = layers[++place];
    if (!layer) throw from.lacks(list, 'a network without a neck or a head');
    from.expectAttributes(layer, { f: inputs });
    return layer;
  };
  const nextIs = (type: string): boolean => place + 1 < layers.length && isOneOf(layers[place + 1], type);
  const join = (other: number, name: string): CspPlan => {
    from.expectAttributes(from.expectClass(next(-1, other), 'Concat'), { d: 1 });
    return readCsp(from, next(-1), name);
  };

  const backbone: Plan['backbone'] = [];
  while (!nextIs('Upsample')) backbone.push(readBlock(from, next(-1), `backbone.blocks.${place}`));
  const ends = stageEnds(backbone).reverse();
  const [topDown, descending]: [CspPlan[], number[]] = [[], [place]];
  for (let at = 0; nextIs('Upsample'); at++) {
    from.expectAttributes(next(-1), { mode: 'nearest', scale_factor: 2 });
    topDown.push(join(ends[at + 1], `neck.topDown.${at}`));
    descending.unshift(place);
  }
  const ascending = [place];
  const bottomUp = topDown.map((_, at) => {
    from.layer(next(-1), `neck.halvings.${at}`, { stride: 2 });
    const block = join(descending[at + 1], `neck.bottomUp.${at}`);
    ascending.push(place);
    return block;
  });
  const { head, ...counts } = readHead(from, next(...ascending), ascending.length);
  if (place + 1 < layers.length) throw from.lacks(layers[place + 1], 'a layer after the head');
  return { plan: { backbone, topDown, bottomUp, head }, ...counts };
}
