// The names that a PyTorch file may use, and the data that stands for each.
import { z } from 'zod';
import { damaged } from '../bytes.ts';
import { excerpt, Global, Instance, type PickleRules } from './pickle.ts';

/** Each type's name in safetensors, and its bytes an element. */
const storageTypes = new Map(
  Object.entries({
    Double: ['F64', 8],
    Float: ['F32', 4],
    Half: ['F16', 2],
    BFloat16: ['BF16', 2],
    Long: ['I64', 8],
    Int: ['I32', 4],
    Short: ['I16', 2],
    Char: ['I8', 1],
    Byte: ['U8', 1],
    Bool: ['BOOL', 1],
    ComplexFloat: ['C64', 8],
    ComplexDouble: ['C128', 16],
  } as const).map(([name, [type, width]]) => [`torch.${name}Storage`, { type, width }]),
);

/** A run of values that the file keeps outside its pickle. */
export interface Storage {
  key: string;
  type: string;
  /** Bytes an element. */
  width: number;
  length: number;
}

/** A storage from its element `start` on. Only early files have a start. */
export class StorageView {
  constructor(
    readonly storage: Storage,
    readonly start: number,
  ) {}
}

/** A tensor that has been neither checked nor read. `values` are its storage, offset, shape and strides. */
export class PickledTensor {
  constructor(readonly values: unknown[]) {}
}

const isPair = (item: unknown): item is [unknown, unknown] =>
  Array.isArray(item) && item.length === 2 && !(typeof item[0] === 'string' && item[0].length > 1000);

/** Python 2 passes an OrderedDict its items. Python 3 sets them afterwards. */
const toMap = ([items]: unknown[]): Map<unknown, unknown> =>
  new Map(Array.isArray(items) ? items.filter(isPair) : []);

const toTensor = (values: unknown[]): PickledTensor => new PickledTensor(values.slice(0, 4));

const builders = new Map<string, Global['call']>([
  ['collections.OrderedDict', toMap],
  ['collections.Counter', toMap],
  ['collections.defaultdict', toMap],
  ['torch._utils._rebuild_tensor', toTensor],
  ['torch._utils._rebuild_tensor_v2', toTensor],
  ['torch._utils._rebuild_parameter', ([tensor]) => tensor],
  ['torch._utils._rebuild_parameter_with_state', ([tensor]) => tensor],
  ['torch.Size', ([sides]) => sides],
]);

/** What training scripts save beside the weights: their options, best scores and random states. It is dropped. */
const passedOver = [
  /^argparse\.Namespace$/,
  /^(__builtin__|builtins)\.(set|frozenset|dict|list|int|long|float|complex|bytes|bytearray|slice|x?range)$/,
  /^_codecs\.encode$/,
  /^pathlib\.(_local\.)?(Pure)?(Posix|Windows)Path$/,
  /^numpy\.(dtype|ndarray|_?core\.(multiarray\.(scalar|_reconstruct)|numeric\._frombuffer))$/,
  /^torch\.(device|bool|b?float\d\d|u?int\d\d?)$/,
];

/** What becomes of a name that is in none of these tables: an error, or a record that holds what the file says of it. */
export type ForeignNames = 'refused' | 'recorded';

function findGlobal(name: string, foreign: ForeignNames): Global {
  if (builders.has(name) || storageTypes.has(name)) return new Global(name, builders.get(name));
  if (passedOver.some((pattern) => pattern.test(name))) return new Global(name, () => null);
  if (foreign === 'recorded') return new Global(name, () => new Instance(name));
  throw new Error(
    `it names the Python object ${name}, and det runs no code from a file. If you trust the file, load it in ` +
      "Python and save the model's `state_dict()` alone.",
  );
}

export const countSchema = z.int().nonnegative();
const keySchema = z.string().max(100);

/** The word 'storage', its type, key, device and length, and in the legacy format a view's key, start and length. */
const persistentIdSchema = z.tuple([
  z.literal('storage'),
  z.instanceof(Global),
  keySchema,
  z.unknown(),
  countSchema,
  z.tuple([keySchema, countSchema, countSchema]).nullish(),
]);

/** The rules for one file. It gathers the storages that the pickle refers to. */
export class TorchRules implements PickleRules {
  readonly storages = new Map<string, Storage>();

  constructor(private readonly foreign: ForeignNames = 'refused') {}

  findGlobal(name: string): Global {
    return findGlobal(name, this.foreign);
  }

  loadPersistent(id: unknown): StorageView {
    const fields = persistentIdSchema.safeParse(id).data;
    const element = fields && storageTypes.get(fields[1].name);
    if (!fields || !element) throw damaged('its pickle has a malformed reference to a storage');
    const [, , key, , length, view] = fields;
    const storage = this.storages.get(key) ?? { key, length, ...element };
    if (storage.type !== element.type || storage.length !== length) {
      throw damaged(`it describes storage ${excerpt(key)} in two ways`);
    }
    this.storages.set(key, storage);
    return new StorageView(storage, view?.[1] ?? 0);
  }
}
