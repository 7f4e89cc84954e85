import { PickledTensor } from './objects.ts';
import { excerpt } from './pickle.ts';

type StateDict = Map<string, PickledTensor>;

/** Where training scripts file the model, in the order of preference. */
const usualKeys = ['state_dict', 'model_state_dict', 'model', 'model_state', 'net', 'network', 'module'];
const maxDepth = 2;

/** What DataParallel, `torch.compile` and a Lightning module put before every name. */
const wrapperPrefixes = ['module.', '_orig_mod.', 'model.'];

function tensorsIn(dict: Map<unknown, unknown>): StateDict {
  const isTensor = (entry: [unknown, unknown]): entry is [string, PickledTensor] =>
    typeof entry[0] === 'string' && entry[1] instanceof PickledTensor;
  return new Map([...dict].filter(isTensor));
}

/** A layer may add an entry of its own that is no tensor, and a checkpoint may have a tensor for its loss. */
const isStateDict = (dict: Map<unknown, unknown>): boolean => tensorsIn(dict).size > dict.size / 2;

function unwrap(saved: unknown, depth: number): StateDict | undefined {
  if (!(saved instanceof Map) || depth > maxDepth) return undefined;
  for (const key of usualKeys) {
    const found = unwrap(saved.get(key), depth + 1);
    if (found) return found;
  }
  return isStateDict(saved) ? tensorsIn(saved) : undefined;
}

/** The only `state_dict` that a checkpoint holds, under whatever key. */
function findOnly(saved: unknown): StateDict {
  const keys = new Map(saved instanceof Map ? [...saved].map(([key, value]) => [value, key]) : []);
  const found = [...keys.keys()].filter((value) => value instanceof Map && isStateDict(value));
  if (found.length === 1) return tensorsIn(found[0]);
  const names = found.slice(0, 5).map((value) => keys.get(value));
  const held = names.map((key) => (typeof key === 'string' ? excerpt(key) : '…')).join(', ');
  throw new Error(
    `it holds ${held ? `several sets of weights (${held})` : 'no named tensors'}. Save one model's \`state_dict()\`.`,
  );
}

/** The model's tensors in what was saved, by the names that the model itself gives them. */
export function findStateDict(saved: unknown): StateDict {
  let entries = [...(unwrap(saved, 0) ?? findOnly(saved))];
  for (let wrappers = 0; wrappers < wrapperPrefixes.length; wrappers++) {
    const shared = wrapperPrefixes.find((prefix) => entries.every(([name]) => name.startsWith(prefix)));
    if (shared) entries = entries.map(([name, tensor]) => [name.slice(shared.length), tensor]);
  }
  return new Map(entries);
}
