// Opens the packages' source in the TypeScript compiler. TypeDoc needs the compiler's old API, which TypeScript 7 lacks.
import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { API } from 'typescript/sync';

/** Node 20 cannot import TypeScript. The file may import only Node's own modules. */
async function importTypeScript(url) {
  const define = { 'import.meta.url': JSON.stringify(url) };
  const { code } = await transform(readFileSync(url, 'utf8'), { loader: 'ts', define });
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}

export const { entryPoints, packageFolders, root } = await importTypeScript(
  new URL('../../structure/entry-points.ts', import.meta.url),
);

export const api = new API({ cwd: root });

const { options } = api.parseConfigFile(`${root}tsconfig.base.json`);

// The built declarations would not do: they lack the schemas' defaults.
export const program = api.createProgram(
  entryPoints.map(({ source }) => source),
  {
    ...options,
    noEmit: true,
    paths: Object.fromEntries(entryPoints.map(({ name, source }) => [name, [source]])),
  },
);

export const { checker } = program.getProject();
