// Writes a model in the format of onnx.proto.
import { PbfWriter } from 'pbf';
import {
  type Attribute,
  type Constant,
  contentOf,
  type Expression,
  expressionsOf,
  type Input,
  type Operation,
  operation,
  rawBytes,
  typeCodes,
  type ValueType,
} from './expression.ts';
import { fields } from './field-numbers.ts';

/** The set of operators of ONNX 1.13, and its version of the format. */
const opset = 18;
const irVersion = 8;

const attributeTypes = { float: 1, int: 2, string: 3, graph: 5, ints: 7 };

export interface Model {
  readonly name: string;
  readonly inputs: readonly Input[];
  readonly outputs: readonly (ValueType & { name: string; value: Expression })[];
  readonly metadata: Readonly<Record<string, string>>;
}

class ModelWriter {
  readonly #pbf: PbfWriter;
  readonly #names = new Map<Expression, string>();
  readonly #constants = new Map<string, Constant>();
  /** Each branch's operations in order, and under `undefined` the main graph's. */
  readonly #nodes = new Map<object | undefined, Operation[]>();

  constructor(
    readonly model: Model,
    room: number,
  ) {
    this.#pbf = new PbfWriter(new Uint8Array(room));
    const outputs = model.outputs.map(({ value }) => operation('Identity', [value]));
    for (const value of expressionsOf(outputs)) this.#names.set(value, this.#enter(value));
    outputs.forEach((value, at) => {
      this.#names.set(value, model.outputs[at].name);
    });
  }

  write(): Uint8Array {
    const pbf = this.#pbf;
    pbf.writeVarintField(fields.model.irVersion, irVersion);
    pbf.writeStringField(fields.model.producer, 'det');
    this.#message(fields.model.graph, () => this.#mainGraph());
    this.#message(fields.model.opset, () => pbf.writeVarintField(fields.opset.version, opset));
    for (const [key, value] of Object.entries(this.model.metadata)) {
      this.#message(fields.model.metadata, () => {
        pbf.writeStringField(fields.entry.key, key);
        pbf.writeStringField(fields.entry.value, value);
      });
    }
    return pbf.finish();
  }

  /** Gives `value` its place in the file, and a name. Equal constants are stored once. */
  #enter(value: Expression): string {
    if (value.kind === 'input') return value.name;
    if (value.kind === 'operation') {
      if (!this.#nodes.get(value.branch)?.push(value)) this.#nodes.set(value.branch, [value]);
      return `${value.operator}_${this.#names.size}`;
    }
    const first = this.#constants.get(contentOf(value));
    if (first) return this.#nameOf(first);
    this.#constants.set(contentOf(value), value);
    return `${value.isWeight ? 'weight' : 'constant'}_${this.#names.size}`;
  }

  /** An input that is left out has the empty name. */
  #nameOf(value: Expression | undefined): string {
    return (value && this.#names.get(value)) ?? '';
  }

  #message(field: number, write: () => void): void {
    this.#pbf.writeMessage(field, write, undefined);
  }

  #mainGraph(): void {
    const { name, inputs, outputs } = this.model;
    this.#graph(name, undefined);
    for (const value of this.#constants.values())
      this.#message(fields.graph.initializer, () => this.#tensor(value));
    for (const input of inputs) this.#message(fields.graph.input, () => this.#value(input.name, input));
    for (const output of outputs) this.#message(fields.graph.output, () => this.#value(output.name, output));
  }

  #graph(name: string, branch: object | undefined): void {
    for (const node of this.#nodes.get(branch) ?? [])
      this.#message(fields.graph.node, () => this.#node(node));
    this.#pbf.writeStringField(fields.graph.name, name);
  }

  #node(node: Operation): void {
    const [pbf, name] = [this.#pbf, this.#nameOf(node)];
    const inputs = node.operator === 'If' ? node.inputs.slice(0, 1) : node.inputs;
    for (const input of inputs) pbf.writeStringField(fields.node.input, this.#nameOf(input));
    if (node.operator === 'TopK') pbf.writeStringField(fields.node.output, `${name}_values`);
    pbf.writeStringField(fields.node.output, name);
    pbf.writeStringField(fields.node.name, name);
    pbf.writeStringField(fields.node.operator, node.operator);
    for (const [key, value] of Object.entries(node.attributes))
      this.#attribute(key, () => this.#setting(value));
    if (node.operator !== 'If') return;
    this.#attribute('then_branch', () => this.#branch(node.inputs[1] as Operation));
    this.#attribute('else_branch', () => this.#branch(node.inputs[2] as Operation));
  }

  /** `write` writes the value, and tells its type. */
  #attribute(name: string, write: () => keyof typeof attributeTypes): void {
    this.#message(fields.node.attribute, () => {
      this.#pbf.writeStringField(fields.attribute.name, name);
      this.#pbf.writeVarintField(fields.attribute.type, attributeTypes[write()]);
    });
  }

  #setting(value: Attribute): keyof typeof attributeTypes {
    if (typeof value === 'number') {
      this.#pbf.writeVarintField(fields.attribute.int, value);
      return 'int';
    }
    if (typeof value === 'string') {
      this.#pbf.writeStringField(fields.attribute.string, value);
      return 'string';
    }
    if ('float' in value) {
      this.#pbf.writeFloatField(fields.attribute.float, value.float);
      return 'float';
    }
    for (const entry of value) this.#pbf.writeVarintField(fields.attribute.ints, entry);
    return 'ints';
  }

  #branch(result: Operation): 'graph' {
    const name = this.#nameOf(result);
    this.#message(fields.attribute.graph, () => {
      this.#graph(`branch_of_${name}`, result.branch);
      this.#message(fields.graph.output, () => this.#pbf.writeStringField(fields.value.name, name));
    });
    return 'graph';
  }

  #tensor(value: Constant): void {
    for (const extent of value.shape) this.#pbf.writeVarintField(fields.tensor.dims, extent);
    this.#pbf.writeVarintField(fields.tensor.type, typeCodes[value.type]);
    this.#pbf.writeStringField(fields.tensor.name, this.#nameOf(value));
    this.#pbf.writeBytesField(fields.tensor.raw, rawBytes(value));
  }

  #value(name: string, { type, shape }: ValueType): void {
    this.#pbf.writeStringField(fields.value.name, name);
    this.#message(fields.value.type, () =>
      this.#message(fields.type.tensor, () => {
        this.#pbf.writeVarintField(fields.tensorType.element, typeCodes[type]);
        this.#message(fields.tensorType.shape, () => this.#shape(shape));
      }),
    );
  }

  #shape(shape: ValueType['shape']): void {
    for (const extent of shape) {
      this.#message(fields.shape.dimension, () =>
        typeof extent === 'number'
          ? this.#pbf.writeVarintField(fields.dimension.value, extent)
          : this.#pbf.writeStringField(fields.dimension.name, extent),
      );
    }
  }
}

/** The bytes of an .onnx file. `room` is a guess at their number, which saves copies. */
export const encodeModel = (model: Model, room: number): Uint8Array => new ModelWriter(model, room).write();
