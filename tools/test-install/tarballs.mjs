// Checks what is inside the packed tarballs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';
import { platform } from '../../native/dist/platform.js';

const systemLibrary = /^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s|ld-linux.*)\.so/;

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' });

async function checkTarball(file) {
  const { messages, pkg } = await publint({ pack: { tarball: new Uint8Array(readFileSync(file)).buffer } });
  // The types for `require` are CommonJS on purpose. That only confuses a default import, which no package has.
  const isMeant = ({ code, path }) => code === 'EXPORTS_TYPES_INVALID_FORMAT' && path.at(-1) === 'require';
  const faults = messages.filter((message) => !isMeant(message));
  assert.deepEqual(
    faults.map((message) => `${file}: ${formatMessage(message, pkg, { color: false })}`),
    [],
  );
  const names = output('tar', '-tf', file);
  for (const name of ['LICENSE', 'README.md'])
    assert(names.includes(`package/${name}\n`), `${file} has no ${name}`);
  assert.doesNotMatch(names, /\.test\.|\/fixtures\/|\/src\//);
  assert.equal(pkg.scripts, undefined);
  return pkg;
}

/** Checks that a binary needs only the C and C++ libraries, and prints the oldest of those that it runs on. */
function checkLibraries(file, name, scratch) {
  if (process.platform !== 'linux') return console.log(`skipped the libraries of ${name}: it is no ELF file`);
  const folder = mkdtempSync(join(scratch, 'unpacked-'));
  output('tar', '-C', folder, '-xf', file);
  const tables = output('readelf', '--wide', '--dynamic', '--version-info', join(folder, 'package', name));
  const needed = [...tables.matchAll(/\(NEEDED\).*\[(.*)\]/g)].map(([, library]) => library);
  assert(
    needed.length > 0 && needed.every((library) => systemLibrary.test(library)),
    `${name} needs ${needed}`,
  );
  const versions = tables
    .match(/GLIBC(XX)?_[\d.]+/g)
    .sort(new Intl.Collator('en', { numeric: true }).compare);
  const newest = ['GLIBC_', 'GLIBCXX_'].map((prefix) =>
    versions.findLast((found) => found.startsWith(prefix)),
  );
  console.log(`ok ${name} needs only the system's libraries: ${newest.filter(Boolean).join(' and ')}`);
}

export async function checkTarballs(dist, scratch) {
  const files = ['registry', 'tarballs'].flatMap((route) =>
    readdirSync(join(dist, route), { recursive: true })
      .filter((name) => name.endsWith('.tgz'))
      .map((name) => join(dist, route, name)),
  );
  const manifests = await Promise.all(files.map(checkTarball));
  assert.equal(
    new Set(manifests.map(({ version }) => version)).size,
    1,
    'the packages must have one version',
  );
  console.log(`ok ${files.length} tarballs are clean under publint, with a licence, a README and no tests`);

  for (const name of ['det.node', 'det_cuda.so']) {
    const isOwn = (manifest) => manifest.name.endsWith(`-${platform}`) && manifest.files.includes(name);
    const file = files[manifests.findIndex(isOwn)];
    if (file) checkLibraries(file, name, scratch);
  }
}
