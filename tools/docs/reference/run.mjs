// Writes docs/reference from the source and the build. With --check, it fails where a page is out of date.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { apiPage, publicEntryPoints } from './api.mjs';
import { commandsPage } from './commands.mjs';
import { environmentPage } from './environment.mjs';
import { blocks, code } from './markdown.mjs';
import { modelsPage } from './models.mjs';
import { api, root } from './program.mjs';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
const folder = join(root, 'docs/reference');
const notice =
  '<!-- Written by `pnpm docs:reference`. Edit the doc comments and help texts in the source. -->';

const biome = join(root, 'node_modules/@biomejs/biome/bin/biome');
const formatted = (input, file) =>
  execFileSync(process.execPath, [biome, 'format', `--stdin-file-path=${file}`], {
    cwd: root,
    input,
    encoding: 'utf8',
  });

const index = blocks(
  '# Reference',
  'Generated from the source:',
  [
    '- [Commands and their flags](commands.md)',
    '- [Models and their options](model-options.md)',
    '- [Environment variables](environment.md)',
    ...publicEntryPoints.map(({ name, page }) => `- [The API of ${code(name)}](${page})`),
  ].join('\n'),
  "The other entry points serve det's own packages, and any release may change them.",
  'Formats, rules and limits:',
  [
    '- [Label formats](formats.md)',
    '- [Images and video](media.md)',
    '- [Training runs](runs.md)',
    '- [Metrics and reports](metrics.md)',
    '- [The HTTP API](http.md)',
    "- [Files: checkpoints, ONNX and other libraries'](files.md)",
    '- [Notes on the families](families.md)',
  ].join('\n'),
);

const problems = new Set();
const pages = new Map([
  ['README.md', index],
  ['commands.md', commandsPage(problems)],
  ['model-options.md', modelsPage(problems)],
  ['environment.md', environmentPage(problems)],
  ...publicEntryPoints.map((entryPoint) => [entryPoint.page, apiPage(entryPoint, problems)]),
]);
api.close();

mkdirSync(folder, { recursive: true });
for (const name of new Set([...pages.keys(), ...readdirSync(folder)])) {
  const file = join(folder, name);
  const wanted = pages.has(name) ? formatted(blocks(notice, pages.get(name)), file) : undefined;
  const found = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  const isForeign = !wanted && !found.startsWith(notice);
  if (found === wanted || isForeign) continue;
  if (check) problems.add(`docs/reference/${name} is out of date. Run \`pnpm docs:reference\`.`);
  else if (wanted) writeFileSync(file, wanted);
  else rmSync(file);
}

for (const problem of problems) console.error(problem);
if (problems.size > 0) process.exitCode = 1;
