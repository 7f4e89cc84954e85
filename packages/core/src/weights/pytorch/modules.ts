// A whole `torch.nn.Module` in a pickle, as a tree of records. Which classes they had is only text here.
import { damaged } from '../bytes.ts';
import type { StoredTensor } from '../dtypes.ts';
import { PickledTensor } from './objects.ts';
import { Instance } from './pickle.ts';
import { readValues } from './read.ts';
import { openZip } from './zip.ts';

export interface ModuleRecord {
  /** Its class, with the Python module, such as 'torch.nn.modules.conv.Conv2d'. */
  type: string;
  /** Its place in the tree, as in the keys of a `state_dict`. The root's is empty. */
  path: string;
  /** Unchecked values from the file, which may refer to themselves. A dict is a Map, and a list or a tuple an array. */
  attributes: ReadonlyMap<unknown, unknown>;
  children: ReadonlyMap<string, ModuleRecord>;
}

export interface SavedModule {
  root: ModuleRecord;
  /** Its parameters and buffers, as its `state_dict` names them. */
  tensors: ReadonlyMap<string, StoredTensor>;
  /** The dict that holds it. Its values are as unchecked as attributes are. */
  saved: ReadonlyMap<unknown, unknown>;
}

/** A pickle can list one object many times, or inside itself. The largest detectors have about 5,000 members. */
const limits = { members: 50_000, pathLength: 200 };

const isModule = (value: unknown): value is Instance & { state: Map<unknown, unknown> } =>
  value instanceof Instance && value.state instanceof Map && value.state.get('_modules') instanceof Map;

function describeTree(top: Instance): { root: ModuleRecord; tensors: Map<string, PickledTensor> } {
  const tensors = new Map<string, PickledTensor>();
  let members = 0;
  const describe = (module: unknown, path: string): ModuleRecord => {
    if (!isModule(module)) throw damaged(`its member ${path} is no module`);
    const children = new Map<string, ModuleRecord>();
    for (const field of ['_parameters', '_buffers', '_modules']) {
      const listed = module.state.get(field);
      for (const [key, member] of listed instanceof Map ? listed : []) {
        if (typeof key !== 'string') throw damaged('a member of its module has no name');
        if (++members > limits.members || path.length + key.length > limits.pathLength) {
          throw damaged('its modules are too many, or nest too deeply');
        }
        const name = path ? `${path}.${key}` : key;
        if (member instanceof PickledTensor) tensors.set(name, member);
        else if (field === '_modules' && member !== null) children.set(key, describe(member, name || '.'));
      }
    }
    return { type: module.type, path, attributes: module.state, children };
  };
  return { root: describe(top, ''), tensors };
}

export async function readModule(
  path: string,
  fileBytes: number,
  keys: readonly string[],
): Promise<SavedModule | undefined> {
  const container = await openZip(path, 'recorded');
  try {
    const { saved } = container;
    if (!(saved instanceof Map)) return undefined;
    const top = keys.map((key) => saved.get(key)).find(isModule);
    if (!top) return undefined;
    const { root, tensors } = describeTree(top);
    return { root, saved, tensors: await readValues(container, tensors, fileBytes) };
  } finally {
    container.close?.();
  }
}
