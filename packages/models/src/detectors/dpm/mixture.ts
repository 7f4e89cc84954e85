import {
  arange,
  boxesFromCentres,
  Conv2d,
  concat,
  conv2d,
  DetError,
  full,
  gather,
  Module,
  type Tensor,
  tensor,
  Variable,
} from '@det/core';
import { mention } from '@det/core/wording';
import { cellCorners } from '../../parts/cells.ts';
import { withEvenSides } from '../../parts/fit-map.ts';
import { joinRows } from '../../parts/postprocess.ts';
import { type Component, type ComponentOptions, componentOf } from './components.ts';
import { distanceTransform, movesWithin, placeParts } from './deformation.ts';
import { type Examples, gatherScores, type Search } from './search.ts';

export interface MixtureOptions extends ComponentOptions {
  /** Each component's height over its width. */
  aspectRatios: readonly number[];
  /** The most cells that a part moves along an axis. */
  reach: number;
}

/** The features of one size of an image. */
export interface FeatureLevel {
  /** What the roots read: [N, H, W, C] */
  coarse: Tensor;
  /** What the parts read: [N, 2H, 2W, C] */
  fine: Tensor;
}

/** What scoring a window again takes. Each is [N or 1, windows, …]. */
interface Windows {
  /** [N, windows, classes] */
  rootScores: Tensor;
  /** [N, windows, 4]: the root's share of the box. */
  deltas: Tensor;
  /** i32: its component. */
  components: Tensor;
  /** i32: the cell among all levels' responses from which its parts' corners count, and the cells in a row there. */
  origins: Tensor;
  pitches: Tensor;
}

/** The price of a squared move at first, and the least. */
const quadraticCost = { first: 0.1, least: 0.001 };
const deviation = 0.01;
/** Indices are i32. */
const maxResponses = 2 ** 31;

/** The cells by which a `Conv2d` of this side hangs over a map's edge. */
const overhangOf = (side: number): number => (side - 1) >> 1;

/** For each class, a mixture of star models: a root filter, and part filters that move at a cost. */
export class Mixture extends Module {
  /** For each component: four outputs for the box, then each class's root filter. */
  readonly roots: Conv2d[];
  /** [filters, side, side, C]. A filter's number counts components, then parts, then classes. */
  readonly parts: Variable;
  /** [filters, 4]: the prices of dx and dy, and the logarithms of factors on those of their squares. */
  readonly deformations: Variable;
  /** [filters, 2, 4]: what a part's dx and dy add to the box. */
  readonly boxWeights: Variable;
  readonly #components: Component[];
  readonly #options: MixtureOptions;
  readonly #classCount: number;
  /** The most that a root hangs over an edge. */
  readonly #overhang: number;

  constructor(channels: number, classCount: number, options: MixtureOptions) {
    super();
    const { aspectRatios, parts, partSide } = options;
    this.#options = options;
    this.#classCount = classCount;
    this.#components = aspectRatios.map((ratio) => componentOf(ratio, options));
    this.#overhang = Math.max(...this.#components.flatMap(({ cells }) => cells.map(overhangOf)));
    // Flat ground has no features, so only its bias can put it beyond the margin.
    const bias = Array.from({ length: 4 + classCount }, (_, output) => (output < 4 ? 0 : -1));
    this.roots = this.#components.map(
      ({ cells: [columns, rows] }) =>
        new Conv2d(channels, 4 + classCount, [rows, columns], { deviation, bias }),
    );
    const filters = aspectRatios.length * parts * classCount;
    this.parts = new Variable([filters, partSide, partSide, channels], { deviation });
    this.deformations = new Variable([filters, 4]);
    this.boxWeights = new Variable([filters, 2, 4]);
    // These few values have far to go, where a filter's many share the way.
    for (const variable of [this.deformations, ...this.roots.map((root) => root.bias as Variable)])
      variable.rateShare = 10;
  }

  /** [filters, 4]: the prices of dx, dy, dx² and dy². The last two stay positive, whatever training does. */
  costs(): Tensor {
    const { first, least } = quadraticCost;
    const factors = this.deformations.slice(1, 2, 4).exp();
    return concat([this.deformations.slice(1, 0, 2), factors.mul(first - least).add(least)], 1);
  }

  /** Scores every component at every place of the `levels`, which all show a canvas of this width and height. */
  search(levels: readonly FeatureLevel[], [width, height]: readonly number[]): Search {
    const [{ reach }, costs] = [this.#options, this.costs()];
    const padding = 2 * this.#overhang + reach;
    const responses = levels.map(({ fine }) => conv2d(fine, this.parts, { padding }));
    const [batch, , , filters] = responses[0].shape;
    const flat = concat(
      responses.map((map) => map.reshape([batch, -1])),
      1,
    );
    if (flat.shape[1] > maxResponses) {
      throw new DetError(
        'bad-option',
        `dpm: ${filters} part filters give over 2³¹ responses on an image of ${width}×${height}. Use a smaller ${mention('size')}, or fewer classes or \`parts\`.`,
        { option: 'size' },
      );
    }
    let nextCell = 0;
    const lists = levels.flatMap(({ coarse }, level) => {
      const [firstCell, [, rows, pitch]] = [nextCell, responses[level].shape];
      nextCell += rows * pitch;
      const placed = withEvenSides(distanceTransform(responses[level], costs, reach));
      const cell = tensor([width / coarse.shape[2], height / coarse.shape[1]]);
      return this.#components.map(({ size, cells }, component) => {
        const outputs = this.roots[component].forward(coarse);
        const [roots, corners] = [outputs.slice(3, 4, outputs.shape[3]), cellCorners(outputs)];
        const count = corners.shape[1];
        const centres = corners.add(tensor(cells.map((side) => side / 2 - overhangOf(side))));
        const origins = corners.mul(tensor([2, 2 * pitch])).sum(2);
        return {
          scores: this.#addParts(roots, placed, component).reshape([batch, count, -1]),
          windows: boxesFromCentres(centres.mul(cell), tensor(size).mul(cell)),
          rootScores: roots.reshape([batch, count, -1]),
          deltas: outputs.slice(3, 0, 4).reshape([batch, count, 4]),
          components: full([1, count], component, 'i32'),
          origins: origins.cast('i32').add(firstCell),
          pitches: full([1, count], pitch, 'i32'),
        };
      });
    });
    const windows = joinRows(lists, ['rootScores', 'deltas', 'components', 'origins', 'pitches']);
    return {
      ...joinRows(lists, ['scores', 'windows']),
      place: (examples) => this.#place(examples, windows, flat),
    };
  }

  /** For the root at a level's first place: where each part's anchor lies in the distance transform, as x and y. */
  #cornersOf(component: number): number[][] {
    const { cells, anchors } = this.#components[component];
    return anchors.map((anchor) =>
      anchor.map((at, axis) => at + 2 * (this.#overhang - overhangOf(cells[axis]))),
    );
  }

  /** Adds to `roots` [N, H, W, classes] each part's score at its anchor, which is every other cell of `placed`. */
  #addParts(roots: Tensor, placed: Tensor, component: number): Tensor {
    const [batch, rows, columns, classCount] = roots.shape;
    const pairs = placed.reshape([batch, placed.shape[1] / 2, 2, placed.shape[2] / 2, 2, -1]);
    const everyOther = (map: Tensor, axis: number, first: number, count: number): Tensor =>
      map.slice(axis, first >> 1, (first >> 1) + count).slice(axis + 1, first % 2, (first % 2) + 1);
    return this.#cornersOf(component).reduce(
      (sum, [x, y], part) => {
        const filter = (component * this.#options.parts + part) * classCount;
        const own = pairs.slice(5, filter, filter + classCount);
        return sum.add(everyOther(everyOther(own, 1, y, rows), 3, x, columns));
      },
      roots.reshape([batch, rows, 1, columns, 1, classCount]),
    );
  }

  /** `responses` [N, cells · filters] are the parts' on every level. */
  #place(examples: Examples, windows: Windows, responses: Tensor): ReturnType<Search['place']> {
    const { parts, reach } = this.#options;
    const [batch, count] = examples.rows.shape;
    const moves = movesWithin(reach);
    const components = gather(windows.components, examples.rows);
    // Each is [N, examples, parts, moves], or broadcasts to that.
    const [origins, pitches] = [windows.origins, windows.pitches].map((list) =>
      gather(list, examples.rows).reshape([batch, count, 1, 1]),
    );
    const [x, y] = [0, 1].map((axis) => {
      const places = this.#components.flatMap((_, component) =>
        this.#cornersOf(component).flatMap((corner) =>
          moves.map((move) => corner[axis] + reach + move[axis]),
        ),
      );
      return gather(tensor(Int32Array.from(places), [1, this.roots.length, parts, moves.length]), components);
    });
    const filters = components
      .mul(parts)
      .unsqueeze(2)
      .add(arange(parts))
      .mul(this.#classCount)
      .add(examples.classes.unsqueeze(2));
    const indices = origins.add(y.mul(pitches)).add(x).mul(this.parts.shape[0]).add(filters.unsqueeze(3));
    const ofFilters = (table: Tensor): Tensor => gather(table.unsqueeze(0), filters.reshape([batch, -1]));
    const best = placeParts(
      gather(responses, indices.reshape([batch, -1])).reshape([-1, moves.length]),
      ofFilters(this.costs()).reshape([-1, 4]),
      reach,
    );
    const shifts = ofFilters(this.boxWeights).mul(best.moves.reshape([batch, -1, 2, 1]));
    return {
      scores: gatherScores(windows.rootScores, examples).add(
        best.scores.reshape([batch, count, parts]).sum(2),
      ),
      deltas: gather(windows.deltas, examples.rows).add(shifts.reshape([batch, count, -1, 4]).sum(2)),
    };
  }
}
