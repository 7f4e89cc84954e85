// The binaries are found from this package's folder, which a bundle does not have. So a bundle is refused as it loads.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * Bundlers drop a module's address, give it the bundle's, or replace `require` with one that knows only the files in the
 * bundle. They would also try to resolve `new URL('..', import.meta.url)` as they build.
 */
function findFolder(): string {
  try {
    const folder = dirname(dirname(fileURLToPath(import.meta.url)));
    const { name } = createRequire(import.meta.url)(join(folder, 'package.json'));
    if (name === '@det/native') return folder;
  } catch {
    // Such an error would only hide the remedy.
  }
  throw new Error(
    "det's native addon cannot be bundled. Leave det's packages in node_modules. With esbuild, give '--external:@det/*'. " +
      "With Next.js, list each of det's packages that you import in `serverExternalPackages`, such as '@det/models'.",
  );
}

export const packageFolder: string = findFolder();
