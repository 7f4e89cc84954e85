// Keeps the manual in step with the code. Its `ts` blocks are checked against the built packages.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import GithubSlugger from 'github-slugger';
import { marked, type Token } from 'marked';
import { parse as parseShell } from 'shell-quote';
import { describe, expect, onTestFinished, test } from 'vitest';
import { program } from '../../apps/cli/src/program.ts';
import { scripts } from '../../package.json';
import releasedExamples from './fixtures/released-examples.md?raw';

const root = fileURLToPath(new URL('../..', import.meta.url));

// With a slash inside braces, the search would walk every folder, the caches too.
const texts = import.meta.glob<string>(
  [
    '../../README.md',
    '../../{docs,bench,native}/*.md',
    '../../docs/reference/*.md',
    '../../{apps,packages}/*/*.md',
  ],
  {
    query: '?raw',
    import: 'default',
    eager: true,
  },
);

function readPage(text: string) {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  const slugger = new GithubSlugger();
  const pick = (take: (token: Token) => string | false): string[] =>
    tokens.flatMap((token) => take(token) || []);
  const blocks = (lang: string) =>
    pick((token) => token.type === 'code' && token.lang === lang && token.text);
  return {
    // As `wc -w` counts them, without the pipes and rules that draw a table.
    words: text
      .replace(/^\|[-:| ]+$|\|/gm, ' ')
      .split(/\s+/)
      .filter(Boolean).length,
    anchors: pick((token) => token.type === 'heading' && slugger.slug(token.text)),
    links: pick(
      (token) => (token.type === 'link' || token.type === 'image') && !URL.canParse(token.href) && token.href,
    ),
    spans: pick((token) => token.type === 'codespan' && token.text),
    shellLines: blocks('sh').flatMap((block) => block.replaceAll('\\\n', '').split('\n')),
    examples: blocks('ts'),
  };
}

/** By their paths from the repository's root. */
const pages = new Map(
  Object.entries(texts).map(([path, text]) => [path.slice('../../'.length), readPage(text)]),
);

/** The words after `det` in a line of shell, up to an operator or a comment. */
function detArguments(line: string): string[] | undefined {
  const words = parseShell(line);
  const isDefinition = line.startsWith('det()');
  if (isDefinition || !words.includes('det')) return undefined;
  const after = words.slice(words.indexOf('det') + 1);
  const end = after.findIndex((word) => typeof word !== 'string');
  return (end < 0 ? after : after.slice(0, end)) as string[];
}

/** Makes a command and its subcommands parse their arguments, throw what is wrong with them, and do nothing else. */
function disarm(command: typeof program): void {
  command.exitOverride().configureOutput({ outputError: () => {} });
  if (command.commands.length === 0) command.action(() => {});
  command.commands.forEach(disarm);
}
disarm(program);

/** The command that the first words name, such as `data check`, or else `command` itself. */
function findCommand(command: typeof program, [word, ...rest]: string[]): typeof program {
  const named = command.commands.find((each) => each.name() === word);
  return named ? findCommand(named, rest) : command;
}

describe.each([...pages])('%s', (page, { links, spans, shellLines }) => {
  const code = [...spans, ...shellLines].join('\n');

  test('its links lead to files and headings', () => {
    const broken = links.filter((link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return anchor ? !pages.get(target)?.anchors.includes(anchor) : !existsSync(join(root, target));
    });
    expect(broken).toEqual([]);
  });

  test('the paths and the scripts that it names exist', () => {
    // What the addon's build makes depends on the machine.
    const paths = code.match(
      /(?<![\w/])(?!native\/build)(apps|bench|examples|native|packages|tools)\/[\w./-]+/g,
    );
    expect((paths ?? []).filter((path) => !existsSync(join(root, path)))).toEqual([]);
    const named = [...code.matchAll(/\bpnpm(?:@10)? (?:--silent )?(?!add\b|prune\b)([\w:]+)/g)].map(
      ([, name]) => name,
    );
    expect(named.filter((name) => !(name in scripts))).toEqual([]);
  });

  test('det takes its commands', () => {
    for (const line of shellLines) {
      const words = detArguments(line);
      if (words && !words.includes('--help'))
        expect(() => program.parse(words, { from: 'user' }), line).not.toThrow();
    }
    // A command in a sentence may lack its arguments, so only its name and its flags count.
    for (const span of spans.filter((text) => /^det [a-z]/.test(text))) {
      const command = findCommand(program, span.split(' ').slice(1));
      expect(command.commands.length, `${span} names no command`).toBe(0);
      const flags = command.options.map(({ long }) => long);
      expect(flags, span).toEqual(expect.arrayContaining(span.match(/--[\w-]+/g) ?? []));
    }
  });
});

const pagesIn = (folder: string) => [...pages.keys()].filter((page) => dirname(page) === folder);

test.each([
  ['README.md', 'docs'],
  ['docs/reference/README.md', 'docs/reference'],
  ['bench/README.md', 'bench'],
])('%s lists every page of %s/', (index, folder) => {
  const others = pagesIn(folder).filter((page) => page !== index);
  expect(others).not.toEqual([]);
  const linked = pages.get(index)?.links.map((link) => join(dirname(index), link));
  expect(linked).toEqual(expect.arrayContaining(others));
});

test('the manual, without its reference, has at most 14 pages and 18,000 words', () => {
  const manual = ['README.md', ...pagesIn('docs')].map((page) => pages.get(page)?.words ?? 0);
  expect(Math.min(...manual)).toBeGreaterThan(0);
  expect(manual.length).toBeLessThanOrEqual(14);
  expect(manual.reduce((sum, words) => sum + words)).toBeLessThanOrEqual(18_000);
});

/** The names that an example may take from the first one of docs/training.md. */
const sharedNames = `
declare const data: import('@det/train').Dataset;
declare const model: import('@det/models').Detector;
declare const detector: import('@det/models').Detector;`;

/** The packages that an example may import, each with a folder of the workspace that has it installed. */
const importable = {
  '@det': 'examples',
  hono: 'examples',
  sharp: 'packages/core',
  '@types': '.',
  'onnxruntime-node': '.',
  'onnxruntime-web': '.',
};

test("the TypeScript examples compile, and so do the last release's", () => {
  const released = readPage(releasedExamples);
  expect(released.examples).not.toEqual([]);
  const project = mkdtempSync(join(tmpdir(), 'det-docs-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  mkdirSync(join(project, 'node_modules'));
  for (const [name, folder] of Object.entries(importable)) {
    symlinkSync(join(root, folder, 'node_modules', name), join(project, 'node_modules', name));
  }
  writeFileSync(join(project, 'shared.d.ts'), sharedNames);
  for (const [page, { examples }] of new Map(pages).set('released', released)) {
    for (const [index, example] of examples.entries()) {
      writeFileSync(join(project, `${page.replaceAll('/', '-')}-example-${index + 1}.mts`), example);
    }
  }
  const compilerOptions = { rootDir: '.', noEmit: true, noUnusedLocals: false };
  const settings = { extends: join(root, 'tsconfig.base.json'), compilerOptions, include: ['*'] };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify(settings));

  const { stdout, status } = spawnSync(join(root, 'node_modules/.bin/tsc'), {
    cwd: project,
    encoding: 'utf8',
  });
  expect(stdout).toBe('');
  expect(status).toBe(0);
});
