// HGNetV2, from PaddleClas: each block chains a few layers, and two pointwise layers mix all of their outputs.
import {
  BatchNorm,
  Conv2d,
  type Conv2dOptions,
  concat,
  conv2d,
  full,
  Module,
  maxPool2d,
  type Tensor,
  Variable,
} from '@det/core';
import type { Freezing } from '../../network/backbone.ts';
import { StagedBackbone } from './staged.ts';

interface Plan {
  /** The stem's inner channels, and those that it gives. */
  stem: [number, number];
  /** For each stage: the channels of a block's layers, those that it gives, and the number of blocks. */
  stages: [inner: number, outputs: number, blocks: number][];
  /** In each block. */
  layers: number;
  /** Whether a learnt scale and shift follow each ReLU. */
  rescales: boolean;
}

// biome-ignore format: a table
const plans = {
  b0: { stem: [16, 16], stages: [[16, 64, 1], [32, 256, 1], [64, 512, 2], [128, 1024, 1]], layers: 3, rescales: true },
  b2: { stem: [24, 32], stages: [[32, 96, 1], [64, 384, 1], [128, 768, 3], [256, 1536, 1]], layers: 4, rescales: true },
  b4: { stem: [32, 48], stages: [[48, 128, 1], [96, 512, 1], [192, 1024, 3], [384, 2048, 1]], layers: 6, rescales: false },
  b5: { stem: [32, 64], stages: [[64, 128, 1], [128, 512, 2], [256, 1024, 5], [512, 2048, 2]], layers: 6, rescales: false },
} satisfies Record<string, Plan>;

type Style = Freezing & Pick<Plan, 'rescales'>;

/** A map that still lacks its scale and shift, which are [1]. A pointwise layer takes them into its filter. */
interface Pending {
  map: Tensor;
  affine?: { scale: Tensor; shift: Tensor };
}

const settle = ({ map, affine }: Pending): Tensor => (affine ? map.mul(affine.scale).add(affine.shift) : map);

/** A convolution with batch norm and, unless it is 'linear', a ReLU with any scale and shift. */
class Unit extends Conv2d {
  readonly scale: Variable | undefined;
  readonly shift: Variable | undefined;
  readonly #hasRelu: boolean;

  constructor(inputs: number, outputs: number, kernel: number, style: Style, options: Conv2dOptions = {}) {
    const norm = new BatchNorm(outputs, { frozen: style.frozenNorm, epsilon: style.epsilon });
    super(inputs, outputs, kernel, { activation: 'relu', ...options, norm });
    this.#hasRelu = options.activation !== 'linear';
    if (!(style.rescales && this.#hasRelu)) return;
    this.scale = new Variable([1], { mean: 1 });
    this.shift = new Variable([1]);
  }

  /** Convolves the channels of all the `parts`. */
  apply(...parts: Pending[]): Pending {
    const { scale, shift } = this;
    const isWide = this.weight.shape[1] > 1 && parts.length > 1;
    const map = isWide
      ? this.forwardJoined(parts.map(settle))
      : (this.#absorb(parts) ?? this.forward(concat(parts.map(settle), 3)));
    return { map, affine: scale && shift && { scale, shift } };
  }

  /** Saves a pass over each part. A wider filter cannot do so, because its padding is not shifted. */
  #absorb(parts: Pending[]): Tensor | undefined {
    const folded = this.weight.shape[1] === 1 && parts.some(({ affine }) => affine) && this.folded();
    if (!folded) return undefined;
    const byChannel = (field: 'scale' | 'shift', neutral: number): Tensor =>
      concat(
        parts.map(({ map, affine }) => (affine?.[field] ?? full([1], neutral)).broadcastTo([map.shape[3]])),
        0,
      );
    const bias = folded.filter.mul(byChannel('shift', 0)).sum([1, 2, 3]).add(folded.bias);
    const maps = parts.map(({ map }) => map);
    const sum = conv2d(concat(maps, 3), folded.filter.mul(byChannel('scale', 1))).add(bias);
    return this.#hasRelu ? sum.relu() : sum;
  }
}

const applyUnits = (units: readonly Unit[], x: Pending): Pending =>
  units.reduce((last, unit) => unit.apply(last), x);

/** Adds a column of zeros at the right and a row at the bottom, so that a 2×2 window keeps the map's size. */
const padCorner = (map: Tensor): Tensor =>
  [2, 1].reduce((x, axis) => concat([x, full(x.shape.with(axis, 1), 0)], axis), map);

/** Quarters the sides. In its middle, two 2×2 convolutions run beside a pooling. */
class Stem extends Module {
  readonly first: Unit;
  readonly branch: Unit[];
  readonly joint: Unit;
  readonly last: Unit;

  constructor([inner, outputs]: Plan['stem'], style: Style) {
    super();
    this.first = new Unit(3, inner, 3, style, { stride: 2 });
    this.branch = [new Unit(inner, inner / 2, 2, style), new Unit(inner / 2, inner, 2, style)];
    this.joint = new Unit(2 * inner, inner, 3, style, { stride: 2 });
    this.last = new Unit(inner, outputs, 1, style);
  }

  forward(pixels: Tensor): Tensor {
    const wide = padCorner(settle(this.first.apply({ map: pixels })));
    const narrow = padCorner(settle(this.branch[0].apply({ map: wide })));
    const pooled = maxPool2d(wide, 2, { stride: 1 });
    return settle(this.last.apply(this.joint.apply({ map: pooled }, this.branch[1].apply({ map: narrow }))));
  }
}

class Block extends Module {
  /** Each layer is a 3×3 convolution or, in a light block, a pointwise and a depthwise one. */
  readonly layers: Unit[][];
  readonly mixers: Unit[];
  readonly #isResidual: boolean;

  constructor(
    inputs: number,
    [inner, outputs]: Plan['stages'][number],
    isLight: boolean,
    style: Style & Plan,
  ) {
    super();
    this.layers = Array.from({ length: style.layers }, (_, index) => {
      const channels = index === 0 ? inputs : inner;
      return isLight
        ? [
            new Unit(channels, inner, 1, style, { activation: 'linear' }),
            new Unit(inner, inner, 5, style, { groups: inner }),
          ]
        : [new Unit(channels, inner, 3, style)];
    });
    this.mixers = [
      new Unit(inputs + style.layers * inner, outputs / 2, 1, style),
      new Unit(outputs / 2, outputs, 1, style),
    ];
    this.#isResidual = inputs === outputs;
  }

  forward(map: Tensor): Tensor {
    const parts: Pending[] = [{ map }];
    for (const layer of this.layers) {
      // A wide filter needs its input's scale and shift applied, and then nothing needs the map without them.
      if (layer[0].weight.shape[1] > 1) parts.push({ map: settle(parts.pop() as Pending) });
      parts.push(applyUnits(layer, parts[parts.length - 1]));
    }
    const mixed = settle(this.mixers[1].apply(this.mixers[0].apply(...parts)));
    return this.#isResidual ? mixed.add(map) : mixed;
  }
}

const firstLightStage = 2;

/** HGNetV2 in the four sizes that D-FINE uses. It gives C2 to C5. */
export class HgNet extends StagedBackbone {
  constructor(size: keyof typeof plans, freezing: Freezing) {
    const plan: Plan = plans[size];
    const style = { ...freezing, ...plan };
    const stages = plan.stages.map((stage, index) => {
      const inputs = index === 0 ? plan.stem[1] : plan.stages[index - 1][1];
      const [, channels, length] = stage;
      const halving = { stride: 2, groups: inputs, activation: 'linear' } as const;
      const blocks = Array.from(
        { length },
        (_, at) => new Block(at === 0 ? inputs : channels, stage, index >= firstLightStage, style),
      );
      const layers = {
        ...(index > 0 && { [`downsampler${index}`]: new Unit(inputs, inputs, 3, style, halving) }),
        [`stage${index}`]: blocks,
      };
      return { channels, layers };
    });
    super([{ channels: plan.stem[1], layers: { stem: new Stem(plan.stem, style) } }, ...stages], freezing);
  }

  /** As the transformers library names it. */
  override publishedName(name: string): string {
    const stemNames: Record<string, string> = {
      first: '1',
      'branch.0': '2a',
      'branch.1': '2b',
      joint: '3',
      last: '4',
    };
    return super
      .publishedName(name)
      .replace(/^stem\.(branch\.\d|\w+)/, (_, layer) => `embedder.stem${stemNames[layer]}`)
      .replace(/^downsampler(\d)/, 'encoder.stages.$1.downsample')
      .replace(
        /^stage(\d)(\.\d\.layers\.\d)\.(\d)/,
        (_, stage, layer, unit) =>
          `stage${stage}${layer}${Number(stage) < firstLightStage ? '' : `.conv${Number(unit) + 1}`}`,
      )
      .replace(/^stage(\d)/, 'encoder.stages.$1.blocks')
      .replace('.mixers.', '.aggregation.')
      .replace(/(?<!\.norm)\.weight$/, '.convolution.weight')
      .replace('.norm.', '.normalization.')
      .replace(/scale$/, 'lab.scale')
      .replace(/shift$/, 'lab.bias');
  }
}
