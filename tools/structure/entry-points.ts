import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The folders of the workspace's packages, from the repository's root. */
export const packageFolders = ['packages', 'apps']
  .flatMap((group) => readdirSync(join(root, group)).map((name) => `${group}/${name}`))
  .concat('native')
  .filter((folder) => existsSync(join(root, folder, 'package.json')));

type Manifest = { name: string; exports?: Record<string, { default: string }> };

/** Each entry point's name, such as `@det/models/parts`, and the path of its source. */
export const entryPoints = packageFolders.flatMap((folder) => {
  const { name, exports = {} }: Manifest = JSON.parse(
    readFileSync(join(root, folder, 'package.json'), 'utf8'),
  );
  return Object.entries(exports).map(([path, { default: built }]) => ({
    name: name + path.slice(1),
    source: join(root, folder, built.replace(/dist(.*)\.js$/, 'src$1.ts')),
  }));
});
