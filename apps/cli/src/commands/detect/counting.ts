import { type Count, type CountEvent, Counter, type CounterOptions } from '@det/models';
import { decimal } from '../../flags/values.ts';

export interface CountingFlags extends Pick<CounterOptions, 'anchor' | 'margin'> {
  line?: string[];
  zone?: string[];
}

const shapes = {
  line: {
    fits: (points: number) => points === 2,
    example: 'two points in pixels, such as door=0,300,640,300',
  },
  zone: {
    fits: (points: number) => points >= 3,
    example: 'three or more points in pixels, such as till=10,10,200,10,200,150',
  },
};

/** Reads `NAME=X,Y,X,Y`. The name is optional, and may hold `=` itself. */
function parseShape(kind: keyof typeof shapes, text: string) {
  const split = text.lastIndexOf('=');
  const numbers = text
    .slice(split + 1)
    .split(',')
    .map((number) => number.trim());
  const { fits, example } = shapes[kind];
  if (numbers.length % 2 > 0 || !fits(numbers.length / 2) || !numbers.every((number) => decimal.test(number)))
    throw new Error(`--${kind} ${text}: expected ${example}.`);
  const points = numbers.flatMap((x, at) => (at % 2 ? [] : { x: Number(x), y: Number(numbers[at + 1]) }));
  return { name: split > 0 ? text.slice(0, split) : undefined, points };
}

/** The counting flags, checked, in the library's form. Without a line or a zone, nothing. */
export function countingOf({ line, zone, anchor, margin }: CountingFlags): CounterOptions | undefined {
  if (!line && !zone) {
    if (anchor || margin !== undefined) throw new Error('--anchor and --margin need a --line or a --zone.');
    return undefined;
  }
  const lines = line
    ?.map((text) => parseShape('line', text))
    .map(({ name, points: [from, to] }) => ({ name, from, to }));
  const options = { lines, zones: zone?.map((text) => parseShape('zone', text)), anchor, margin };
  new Counter(options);
  return options;
}

export function describeEvent({ kind, name, direction, lost }: CountEvent): string {
  if (kind === 'line') return `crosses ${name}: ${direction}`;
  return `${direction === 'in' ? 'enters' : lost ? 'is lost in' : 'leaves'} ${name}`;
}

/** A line for the total, and one for each class. */
export function describeCount({ kind, name, classes, ...total }: Count): string[] {
  const figures = ({ in: entered, out }: Pick<Count, 'in' | 'out'>) =>
    kind === 'line' ? `${entered} in, ${out} out` : `${entered} entered, ${entered - out} inside`;
  const byClass = Object.entries(classes).map(([label, tally]) => `    ${label}: ${figures(tally)}`);
  return [`  ${name}: ${figures(total)}`, ...byClass];
}
