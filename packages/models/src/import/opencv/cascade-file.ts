// OpenCV's cascades: the XML of opencv_traincascade, and the older form of opencv_haartraining.

import { readFile } from 'node:fs/promises';
import { DetError, type ImageSize } from '@det/core';
import { childNamed, parseXml, unreadableText, type XmlElement } from '@det/core/internal';
import { advice } from '@det/core/wording';
import type { Branch, CascadePlan, Split } from '../../detectors/viola-jones/cascade.ts';
import { type HaarFeature, liesInWindow, type WeightedRectangle } from '../../detectors/viola-jones/haar.ts';

/** OpenCV lowers each stage's threshold by this, since it is often exactly a sum of leaves. */
const allowance = 1e-5;
const windowSides = { least: 3, most: 128 };

class Reader {
  constructor(readonly path: string) {}

  refuse({ line }: XmlElement, cause: string): never {
    throw new DetError(
      'bad-file',
      `${this.path}: line ${line}: ${cause}. Get an unchanged copy of the cascade.`,
    );
  }

  child(parent: XmlElement, name: string): XmlElement {
    return childNamed(parent, name) ?? this.refuse(parent, `<${parent.name}> has no <${name}>`);
  }

  items(list: XmlElement): XmlElement[] {
    return list.children.length > 0 ? list.children : this.refuse(list, `<${list.name}> is empty`);
  }

  /** An element's numbers, of which it must have `count`, if that is given. */
  numbers(element: XmlElement, count?: number): number[] {
    const numbers = (element.text.match(/\S+/g) ?? []).map(Number);
    if (numbers.every(Number.isFinite) && numbers.length === (count ?? numbers.length)) return numbers;
    const found = JSON.stringify(element.text.trim().slice(0, 40));
    return this.refuse(
      element,
      `expected ${count === 1 ? 'a number' : `${count ?? 'only'} numbers`} but found ${found}`,
    );
  }

  number(parent: XmlElement, name: string): number {
    return this.numbers(this.child(parent, name), 1)[0];
  }

  window(cascade: XmlElement, [width, height]: number[]): ImageSize {
    const { least, most } = windowSides;
    if ([width, height].every((side) => Number.isInteger(side) && side >= least && side <= most))
      return { width, height };
    throw new DetError(
      'unsupported',
      `${this.path}: line ${cascade.line}: the window is ${width}×${height}, and det takes sides of ${least} to ${most} pixels.`,
    );
  }

  feature(element: XmlElement, window: ImageSize): HaarFeature {
    const rectangles = this.items(this.child(element, 'rects')).map(
      (item) => this.numbers(item, 5) as WeightedRectangle,
    );
    const feature = {
      rectangles,
      tilted: Boolean(childNamed(element, 'tilted') && this.number(element, 'tilted')),
    };
    if (rectangles.length > 3) this.refuse(element, 'a feature has more than three rectangles');
    const isWhole = rectangles.every((rectangle) => rectangle.slice(0, 4).every(Number.isInteger));
    return isWhole && liesInWindow(feature, window)
      ? feature
      : this.refuse(element, "a feature is not on the window's pixels");
  }

  /** A branch from node `from` of a tree of `count`. */
  branchTo(tree: XmlElement, node: number, from: number, count: number): Branch {
    if (Number.isInteger(node) && node > from && node < count) return { node };
    return this.refuse(tree, `a tree has no node ${node} after node ${from}`);
  }

  presentForm(cascade: XmlElement): CascadePlan {
    const kind = this.child(cascade, 'featureType').text.trim();
    if (kind !== 'HAAR')
      throw new DetError(
        'unsupported',
        `${this.path} is a cascade of ${kind} features, and det reads only Haar's. Use a haarcascade file, or train one with ${advice('train-cascade', "`createDetector('viola-jones')`")}.`,
      );
    const window = this.window(cascade, [this.number(cascade, 'width'), this.number(cascade, 'height')]);
    const features = this.items(this.child(cascade, 'features')).map((item) => this.feature(item, window));
    const treeOf = (tree: XmlElement): Split[] => {
      const leaves = this.numbers(this.child(tree, 'leafValues'));
      const count = Math.max(1, leaves.length - 1);
      const nodes = this.numbers(this.child(tree, 'internalNodes'), 4 * count);
      return Array.from({ length: count }, (_, index) => {
        const [under, over, feature, threshold] = nodes.slice(4 * index, 4 * index + 4);
        // Leaves are numbered 0, −1, −2…
        const branchOf = (to: number): Branch =>
          to > 0
            ? this.branchTo(tree, to, index, count)
            : { value: leaves[-to] ?? this.refuse(tree, `a tree has no leaf ${-to}`) };
        return {
          feature: features[feature] ?? this.refuse(tree, `there is no feature ${feature}`),
          threshold,
          branches: [branchOf(under), branchOf(over)],
        };
      });
    };
    return this.#plan(cascade, window, { trees: 'weakClassifiers', threshold: 'stageThreshold' }, treeOf);
  }

  olderForm(cascade: XmlElement): CascadePlan {
    const window = this.window(cascade, this.numbers(this.child(cascade, 'size'), 2));
    const treeOf = (tree: XmlElement): Split[] =>
      this.items(tree).map((node, index, { length }) => {
        const branchOf = (side: string): Branch =>
          childNamed(node, `${side}_node`)
            ? this.branchTo(tree, this.number(node, `${side}_node`), index, length)
            : { value: this.number(node, `${side}_val`) };
        return {
          feature: this.feature(this.child(node, 'feature'), window),
          threshold: this.number(node, 'threshold'),
          branches: [branchOf('left'), branchOf('right')],
        };
      });
    return this.#plan(cascade, window, { trees: 'trees', threshold: 'stage_threshold' }, treeOf);
  }

  #plan(
    cascade: XmlElement,
    window: ImageSize,
    names: Record<'trees' | 'threshold', string>,
    treeOf: (tree: XmlElement) => Split[],
  ): CascadePlan {
    const stages = this.items(this.child(cascade, 'stages')).map((stage) => ({
      trees: this.items(this.child(stage, names.trees)).map(treeOf),
      threshold: Math.fround(this.number(stage, names.threshold)) - allowance,
    }));
    return { window, narrowest: 0, stages };
  }
}

export async function readCascadeFile(path: string): Promise<CascadePlan> {
  const bytes = await readFile(path).catch((cause) => Promise.reject(unreadableText(path, cause)));
  // Licences in comments are in any encoding, and hold the runs of hyphens that XML forbids there.
  const bare = new TextDecoder()
    .decode(bytes)
    .replace(/<!--.*?(?:-->|$)/gs, (comment) => comment.replace(/[^\n]+/g, ''));
  const children: XmlElement[] = [];
  const root = await parseXml(path, [bare], (child) => children.push(child));
  const [cascade] = children;
  if (root !== 'opencv_storage' || !childNamed(cascade, 'stages'))
    throw new DetError(
      'bad-file',
      `${path} is not one of OpenCV's cascades, which are the only XML files that det loads as a model.`,
    );
  const reader = new Reader(path);
  return childNamed(cascade, 'size') ? reader.olderForm(cascade) : reader.presentForm(cascade);
}
