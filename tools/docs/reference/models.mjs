// The page of model families. Names and defaults come from the built catalogue, and meanings from its source.
import { sep } from 'node:path';
import { SignatureKind, SymbolFlags } from 'typescript/sync';
import { presets } from '../../../packages/models/dist/detectors/catalogue.js';
import { fitSize } from '../../../packages/models/dist/import/fit-size.js';
import { backboneNames } from '../../../packages/models/dist/parts/backbones/backbones.js';
import { fieldsOf } from './fields.mjs';
import { blocks, code, codeList, table } from './markdown.mjs';
import { build, describeDefault } from './model-defaults.mjs';
import { checker, program, root } from './program.mjs';
import { commentOf, resolved } from './symbols.mjs';

const folder = `${root}packages/models/src/detectors/`.replaceAll(sep, '/');
const catalogue = program.getSourceFile(`${folder}catalogue.ts`);
const variants = checker.getTypeOfSymbol(checker.resolveName('variants', SymbolFlags.Value, catalogue));

/** By name, all that the families' files export. */
const exported = new Map(
  checker
    .getSymbolOfSourceFile(program.getSourceFileNames().filter((file) => file.startsWith(folder)))
    .flatMap((file) => checker.getExportsOfModule(file))
    .map((symbol) => [symbol.name, symbol]),
);

/** What a network may say of its own training and detection. */
const recipe = ['nms', 'optimiser', 'schedule', 'rateShare', 'ema', 'weightDecay', 'testTime'];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

function optionsType({ pattern }) {
  const variant = checker.getTypeOfPropertyOfType(variants, pattern);
  const architecture = checker.getTypeOfPropertyOfType(variant, 'architecture');
  const [signature] = checker.getSignaturesOfType(architecture, SignatureKind.Call);
  return checker.getParameterType(signature, 1);
}

const familiesByType = new Map(
  groupBy(presets, ({ architecture }) => architecture).map(([first]) => [
    optionsType(first).id,
    first.family,
  ]),
);

/** The family whose `config` has this type, if any. */
export const familyWithOptions = (type) => familiesByType.get(type.id);

function sizeText(preset) {
  const { sizes } = preset;
  const range = sizes ? `, or from ${sizes.least} to ${sizes.most} by the objects and the minutes` : '';
  return `${fitSize(preset)}${range}${build(preset).fixedSize ? ', fixed once built' : ''}`;
}

/** A row for each pattern, and one for all the plain names of one size. */
function nameRows(listed) {
  const rows = groupBy(listed, (preset) =>
    preset.pattern.includes('*') ? preset.pattern : sizeText(preset),
  );
  return rows.map((named) => {
    const names = codeList(named.map(({ name }) => name));
    const [first] = named;
    return first.pattern.includes('*')
      ? [code(first.pattern), sizeText(first), names]
      : [names, sizeText(first)];
  });
}

/** `group` holds the presets of one architecture. */
function describeArchitecture(group, problems) {
  const patterns = groupBy(group, ({ pattern }) => pattern);
  const listed = patterns.flatMap((named) => {
    const own = named.filter(({ isListed }) => isListed);
    return own.length > 0 ? own : named.slice(0, 1);
  });
  const options = fieldsOf(optionsType(group[0]))
    .filter(({ name }) => name !== 'backbone' && !group.every(({ config }) => name in config))
    .map(({ name, type, meaning, place }) => {
      if (!meaning) problems.add(`${place}: the option \`${name}\` has no doc comment.`);
      return [code(name), type, describeDefault(listed, ({ config }) => config[name]), meaning];
    });
  const augmented = Object.keys(build(listed[0]).augmentation ?? {});
  const settings = [
    ...recipe.map((name) => [name, (network) => network[name]]),
    ...augmented.map((name) => [`augmentation.${name}`, ({ augmentation }) => augmentation?.[name]]),
  ]
    .map(([name, pick]) => [code(name), describeDefault(listed, pick)])
    .filter(([, value]) => value);
  const architecture = exported.get(group[0].architecture.name);
  return [
    architecture && commentOf(resolved(architecture)),
    table(['name', 'default size', 'such as'], nameRows(listed)),
    `The defaults are those of ${code(listed[0].name)}.`,
    table(['option', 'type', 'default', 'meaning'], options),
    table(['setting', "the model's own default"], settings),
  ];
}

export function modelsPage(problems) {
  const families = groupBy(presets, ({ family }) => family);
  return blocks(
    '# Models and their options',
    'Give an option in `config`, or as `--config \'{"channels": 128}\'`. An option that the name fixes cannot change. ' +
      'A size is the longer side of a resized image, in pixels. Imported weights bring their own sizes and options.',
    `A \`*\` in a name stands for a backbone: ${codeList(backboneNames)}.`,
    'A setting replaces the usual default of `train` or `detect`. [`Network`](models.md#network) explains each.',
    `**Families:** ${families.map(([{ family }]) => `[${family}](#${family})`).join(', ')}`,
    families.map((members) => {
      const groups = groupBy(members, ({ architecture }) => architecture);
      return [
        `## ${members[0].family}`,
        groups.map((group) => [
          groups.length > 1 && `### ${code(group[0].pattern)} options`,
          describeArchitecture(group, problems),
        ]),
      ];
    }),
  );
}
