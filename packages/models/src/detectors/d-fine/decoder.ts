// D-FINE's decoder. The first layer guesses a reference box, and every layer adds to the logits of its edges.
import { type Conv2d, concat, gather, LayerNorm, Module, softmax, type Tensor, topK } from '@det/core';
import { dense, type LayerSizes, Perceptron } from '../../parts/transformer/layers.ts';
import { type Guesses, guessesOf } from '../../parts/transformer/sets.ts';
import { classifierOf, DecoderLayer, logitOf, type Queries } from '../rt-detr/decoder.ts';
import { DeformableSampling, type Pyramid, type SamplingOptions } from '../rt-detr/sampling.ts';
import { decodeEdges, type EdgeOptions } from './edges.ts';

export interface DecoderOptions extends LayerSizes, SamplingOptions, EdgeOptions {
  decoderLayers: number;
}

export interface Refinement extends Guesses {
  /** [N, Q, 4, bins + 1]: the logits of each edge's shift. */
  edges: Tensor;
  /** The first layer's guesses before any shift, which are the same for every layer. */
  referenceLogits: Tensor;
  referenceBoxes: Tensor;
}

/** How many of an edge's likeliest bins tell how sure it is. */
const peakCount = 4;
const qualityWidth = 64;
const positionLimit = 10;

/** Deformable attention without projections, and with learnt gates in the place of the residual sum. */
class GatedSampling extends DeformableSampling {
  readonly gates: Conv2d;
  readonly norm: LayerNorm;

  constructor(options: SamplingOptions) {
    super(options);
    this.gates = dense(2 * options.channels, 2 * options.channels, { deviation: 0 });
    this.norm = new LayerNorm(options.channels);
  }

  forward(x: Tensor, positions: Tensor, boxes: Tensor, pyramid: Pyramid): Tensor {
    const found = this.sample(x.add(positions), boxes, pyramid);
    const gates = this.gates.forward(concat([x, found], 3)).sigmoid();
    const channels = x.shape[3];
    return this.norm.forward(
      x.mul(gates.slice(3, 0, channels)).add(found.mul(gates.slice(3, channels, 2 * channels))),
    );
  }
}

class RefinementHead extends Module {
  readonly classifier: Conv2d;
  readonly box: Perceptron;
  readonly quality: Perceptron;

  constructor(classCount: number, { channels, bins }: DecoderOptions) {
    super();
    this.classifier = classifierOf(channels, classCount);
    this.box = new Perceptron([channels, channels, channels, 4 * (bins + 1)], { deviation: 0 });
    this.quality = new Perceptron([4 * (peakCount + 1), qualityWidth, 1], { deviation: 0 });
  }

  /** The classes' logits [N, Q, 1, classes], corrected by how peaked the edges' distributions are. */
  score(tokens: Tensor, edges: Tensor): Tensor {
    const chances = softmax(edges).reshape([-1, edges.shape[3]]);
    const peaks = gather(chances, topK(chances, peakCount));
    const summary = concat([peaks, peaks.mean(1, { keep: true })], 1).reshape(tokens.shape.with(3, -1));
    return this.classifier.forward(tokens).add(this.quality.forward(summary));
  }
}

export class Decoder extends Module {
  /** Turns a box into its query's position. */
  readonly positions: Perceptron;
  readonly layers: DecoderLayer[];
  readonly reference: Perceptron;
  readonly heads: RefinementHead[];
  readonly #options: EdgeOptions;

  constructor(classCount: number, options: DecoderOptions) {
    super();
    const { channels, decoderLayers } = options;
    this.positions = new Perceptron([4, 2 * channels, channels]);
    this.layers = Array.from(
      { length: decoderLayers },
      () => new DecoderLayer(options, new GatedSampling(options)),
    );
    this.reference = new Perceptron([channels, channels, channels, 4], { deviation: 0 });
    this.heads = this.layers.map(() => new RefinementHead(classCount, options));
    this.#options = options;
  }

  /** What each layer gives. Detection reads only the last one's scores, so the others' are never computed. */
  forward(first: Queries, pyramid: Pyramid): Refinement[] {
    const [batch, count] = first.tokens.shape;
    let queries = first;
    let reference: Guesses | undefined;
    let edges: Tensor | undefined;
    return this.layers.map((layer, index) => {
      const head = this.heads[index];
      const positions = this.positions.forward(queries.boxes).clamp(-positionLimit, positionLimit);
      const tokens = layer.forward(queries, positions, pyramid);
      reference ??= guessesOf(
        head.classifier.forward(tokens),
        this.reference.forward(tokens).add(logitOf(first.boxes)).sigmoid(),
      );
      const change = head.box
        .forward(index === 0 ? tokens : tokens.add(queries.tokens.detach()))
        .reshape([batch, count, 4, -1]);
      edges = edges?.add(change) ?? change;
      const boxes = decodeEdges(edges, reference.boxes.detach(), this.#options);
      queries = { ...queries, tokens, boxes: boxes.detach().unsqueeze(2) };
      return {
        ...guessesOf(head.score(tokens, edges), boxes),
        edges,
        referenceLogits: reference.logits,
        referenceBoxes: reference.boxes,
      };
    });
  }
}
