// Finds a model's defaults by building it, since they are computed from its name, its size and its start.
import { inspect } from 'node:util';
import { fitSize } from '../../../packages/models/dist/import/fit-size.js';
import { code, codeList } from './markdown.mjs';

const sizes = { least: 256, most: 1280 };
const mostNames = 6;
const longestValue = 60;

const rounded = (_, value) => (typeof value === 'number' ? Number(value.toPrecision(4)) : value);

function show(value) {
  if (value === undefined) return 'none';
  const text = inspect(JSON.parse(JSON.stringify(value, rounded)), { breakLength: Infinity, compact: true });
  return code(text.replace(/(?<=\[) | (?=\])/g, ''));
}

const networks = new Map();

export function build(preset, { size = fitSize(preset), pretrained = true } = {}) {
  const key = [preset.name, size, pretrained].join();
  const task = { classCount: 1, classes: ['object'], size, pretrained };
  if (!networks.has(key)) networks.set(key, preset.architecture(task, preset.config));
  return networks.get(key);
}

/** The least size above `low` at which `at` no longer gives what it gives at `low`. */
function firstChange(at, low, high) {
  if (high - low === 1) return high;
  const middle = Math.floor((low + high) / 2);
  return at(middle) === at(low) ? firstChange(at, middle, high) : firstChange(at, low, middle);
}

function bySize(preset, read) {
  const at = (size) => read(build(preset, { size }));
  const own = fitSize(preset);
  return [sizes.least, sizes.most].flatMap((end) => {
    if (at(end) === at(own)) return [];
    const change = firstChange(at, Math.min(own, end), Math.max(own, end));
    const isOneStep = at(change) === at(Math.max(own, end));
    if (!isOneStep) return [`${at(end)} at size ${end}`];
    // Of the two sizes around the change, the even one is the limit that the source names.
    const limits =
      change % 2
        ? [`up to size ${change - 1}`, `above size ${change - 1}`]
        : [`under size ${change}`, `from size ${change}`];
    return [`${at(end)} ${limits[end < own ? 0 : 1]}`];
  });
}

function byName([first, ...others], read) {
  const differing = others.filter((preset) => read(build(preset)) !== read(build(first)));
  return [...new Set(differing.map((preset) => read(build(preset))))].map((value) => {
    const names = differing.filter((preset) => read(build(preset)) === value).map(({ name }) => name);
    const rest = names.length > mostNames ? ` and ${names.length - mostNames} more` : '';
    return `${value} in ${codeList(names.slice(0, mostNames))}${rest}`;
  });
}

/**
 * What `pick` takes from the network of the first preset, then where that differs.
 *
 * @example '`32`; `16` under size 512'
 */
export function describeDefault(presets, pick) {
  const read = (network) => show(pick(network));
  const [first] = presets;
  const usual = read(build(first));
  const untrained = read(build(first, { pretrained: false }));
  const exceptions = [
    ...bySize(first, read),
    ...(untrained === usual ? [] : [`${untrained} without pretrained weights`]),
    ...byName(presets, read),
  ];
  if (usual === 'none' && exceptions.length === 0) return '';
  const all = [usual, ...exceptions];
  return all.some((text) => text.split('`')[1]?.length > longestValue) ? 'see the meaning' : all.join('; ');
}
