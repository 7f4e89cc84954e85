import { DetError, type StoredTensor } from '@det/core';
import type { ModuleRecord, SavedModule } from '@det/core/internal';
import { normEpsilon } from '../../detectors/csp-yolo/blocks.ts';

/** A module's class, without its Python module. */
export const classOf = ({ type }: ModuleRecord): string => type.slice(type.lastIndexOf('.') + 1);

/** Whether a module is of one of these classes of Ultralytics or PyTorch. A namesake from elsewhere may compute anything. */
export const isOneOf = (module: ModuleRecord, ...classes: string[]): boolean =>
  /^(ultralytics|torch)\.nn\./.test(module.type) && classes.includes(classOf(module));

export interface LayerForm {
  stride?: number;
  linear?: boolean;
  /** Which of the layer's outputs to take. By default, all. */
  takes?(output: number, outputs: number): boolean;
}

const normFields = { weight: 'weight', bias: 'bias', mean: 'running_mean', variance: 'running_var' };

function takeRows(tensor: StoredTensor, takes: LayerForm['takes']): StoredTensor {
  if (!takes) return tensor;
  const [count] = tensor.shape;
  const length = tensor.data.length / count;
  const rows = Array.from({ length: length ? count : 0 }, (_, row) => row).filter((row) => takes(row, count));
  const data = new Float32Array(rows.length * length);
  for (const [at, row] of rows.entries())
    data.set(tensor.data.subarray(row * length, (row + 1) * length), at * length);
  return { dtype: 'f32', shape: tensor.shape.with(0, rows.length), data };
}

/** Checks that a file's modules compute what det's layers do, and files their tensors under det's names. */
export class Translator {
  readonly tensors = new Map<string, StoredTensor>();

  constructor(
    private readonly file: string,
    private readonly stored: SavedModule['tensors'],
  ) {}

  /** The error for a module that det cannot build. */
  lacks({ path }: ModuleRecord, what: string): Error {
    return new DetError(
      'unsupported',
      `${this.file} has ${what}${path && ` at ${path}`}, which det lacks. det reads YOLOv8, YOLO11 and YOLO26, for boxes, masks and keypoints.`,
    );
  }

  expectClass(module: ModuleRecord, ...classes: string[]): ModuleRecord {
    if (isOneOf(module, ...classes)) return module;
    throw this.lacks(module, `the layer ${module.type}`);
  }

  /** Each attribute must be this value, or a list of it. `wanted` lists are compared whole. */
  expectAttributes(module: ModuleRecord, wanted: Record<string, number | string | number[]>): void {
    for (const [key, value] of Object.entries(wanted)) {
      const found = module.attributes.get(key);
      const items = Array.isArray(found) ? found : [found];
      const fits = Array.isArray(value)
        ? items.length === value.length && value.every((item, at) => item === items[at])
        : items.length <= 2 && items.every((item) => item === value);
      if (!fits) throw this.lacks(module, `a ${classOf(module)} whose ${key} is not ${value}`);
    }
  }

  /** The children of these names, which must be all that the module has, besides any that are `spare`. */
  parts(module: ModuleRecord, names: readonly string[], spare: readonly string[] = []): ModuleRecord[] {
    for (const [name, child] of module.children) {
      if (!names.includes(name) && !spare.includes(name)) throw this.lacks(child, `the layer ${child.type}`);
    }
    return names.map((name) => {
      const child = module.children.get(name);
      if (child) return child;
      throw this.lacks(module, `a ${classOf(module)} without ${name}`);
    });
  }

  /** The members of a container, of which there must be `count`, or else at least one. */
  list(module: ModuleRecord, count = Math.max(module.children.size, 1)): ModuleRecord[] {
    const members = [...this.expectClass(module, 'Sequential', 'ModuleList').children.values()];
    if (members.length === count) return members;
    throw this.lacks(module, `${members.length} layers in the place of ${count}`);
  }

  /** Files one tensor as `name`, and gives its shape. */
  tensor(module: ModuleRecord, field: string, name: string, takes?: LayerForm['takes']): readonly number[] {
    const stored = this.stored.get(`${module.path}.${field}`);
    if (!stored?.shape.length) throw this.lacks(module, `a ${classOf(module)} without ${field}`);
    const taken = takeRows(stored, takes);
    this.tensors.set(name, taken);
    return taken.shape;
  }

  /** A convolution with a bias. It gives the number of its outputs. */
  output(module: ModuleRecord, name: string): number {
    this.tensor(module, 'bias', `${name}.bias`);
    return this.#filter(module, name, {});
  }

  /** A convolution with batch norm and an activation. It gives the number of its outputs. */
  layer(module: ModuleRecord, name: string, form: LayerForm = {}): number {
    this.expectClass(module, 'Conv', 'DWConv');
    if (!module.children.has('bn')) {
      throw new DetError(
        'unsupported',
        `${this.file} was saved after \`fuse()\`, without its batch norms. Give the file that training wrote.`,
      );
    }
    const [convolution, norm, activation] = this.parts(module, ['conv', 'bn', 'act']);
    this.expectClass(activation, form.linear ? 'Identity' : 'SiLU');
    this.expectAttributes(this.expectClass(norm, 'BatchNorm2d', 'SyncBatchNorm'), { eps: normEpsilon });
    if (this.stored.has(`${convolution.path}.bias`)) throw this.lacks(convolution, 'a bias before a norm');
    for (const [own, field] of Object.entries(normFields))
      this.tensor(norm, field, `${name}.norm.${own}`, form.takes);
    return this.#filter(convolution, name, form);
  }

  /** The window's size and the groups show in the filter's shape, which is checked when the weights are set. */
  #filter(module: ModuleRecord, name: string, { stride = 1, takes }: LayerForm): number {
    const [outputs, , side] = this.tensor(
      this.expectClass(module, 'Conv2d'),
      'weight',
      `${name}.weight`,
      takes,
    );
    this.expectAttributes(module, { stride, dilation: 1, padding: side >> 1, padding_mode: 'zeros' });
    return outputs;
  }
}
