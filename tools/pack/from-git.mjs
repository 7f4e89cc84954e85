// Each package's `prepack`. pnpm runs it in a throwaway clone when it installs the package from a git URL.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { runPackageManager } from '../parts/package-manager.mjs';
import { withCommonJsTypes, writeCommonJsTypes } from './commonjs.mjs';
import { forGit } from './manifests.mjs';

// This rewrites package.json, so it must not run in anyone's checkout. There, a command such as `pack` calls it.
const { npm_lifecycle_event: script, npm_command: command } = process.env;
if (script !== 'prepack' || command) {
  console.error(
    "det's packages are packed together: run `npx --yes pnpm@10 pack:all` in the repository's root.",
  );
  process.exit(1);
}

const source = JSON.parse(readFileSync('package.json', 'utf8'));
const pnpm = (...args) => runPackageManager('pnpm', args, { stdio: 'inherit' });

// It needs only the declarations of the packages below it, so the addon is compiled once, for @det/native.
pnpm('--filter', `${source.name}^...`, 'exec', 'tsc');
pnpm('run', '--sequential', '/^build/');
copyFileSync(new URL('../../LICENSE', import.meta.url), 'LICENSE');
writeCommonJsTypes('.', source);
writeFileSync('package.json', `${JSON.stringify(forGit(withCommonJsTypes(source)), null, 2)}\n`);
