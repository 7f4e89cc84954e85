import { expect, test } from 'vitest';

type Manifest = { name: string; exports?: Record<string, { default: string }> };

const manifests = import.meta.glob<Manifest>('../../{native,packages/*,apps/*}/package.json', {
  eager: true,
});

/** The name and the source of each entry point. */
const entries = Object.entries(manifests).flatMap(([file, { name, exports = {} }]) =>
  Object.entries(exports).map(([path, { default: built }]) => [
    name + path.slice(1),
    new URL(built.replace(/dist(.*)\.js$/, 'src$1.ts'), new URL(file, import.meta.url)).href,
  ]),
);

// After a deliberate change: pnpm test tools/pack --update
test.each(entries)('%s exports what is listed', async (name, source) => {
  const values = Object.keys(await import(source)).sort();
  const list = `exports/${name.replace('@det/', '').replaceAll('/', '-')}.txt`;
  await expect(`${values.join('\n')}\n`).toMatchFileSnapshot(list);
});
