// The package.json that users get, for each package and each way to install it.
import { platforms } from './platforms.mjs';

const addons = Object.keys(platforms).map((name) => `@det/native-${name}`);
const plugins = ['@det/cuda-linux-x64'];

const isOwn = (name) => name.startsWith('@det/');
const each = (names, value) => Object.fromEntries(names.map((name) => [name, value]));

/** Package managers check the version of an optional peer, but never install one. */
const withOptionalPeers = (manifest, names) => ({
  ...manifest,
  peerDependencies: { ...manifest.peerDependencies, ...each(names, manifest.version) },
  peerDependenciesMeta: { ...manifest.peerDependenciesMeta, ...each(names, { optional: true }) },
});

/** A workspace manifest without what only the build needs, and apart from it the det packages that it needs. */
function split({ scripts, devDependencies, dependencies = {}, ...manifest }) {
  const others = Object.entries(dependencies).filter(([name]) => !isOwn(name));
  return [{ ...manifest, dependencies: Object.fromEntries(others) }, Object.keys(dependencies).filter(isOwn)];
}

/** A package brings all that it needs. The addon's package for the platform is chosen by `os`, `cpu` and `libc`. */
export function forRegistry(source) {
  const [manifest, own] = split(source);
  Object.assign(manifest.dependencies, each(own, manifest.version));
  if (manifest.name !== '@det/native') return manifest;
  return { ...withOptionalPeers(manifest, plugins), optionalDependencies: each(addons, manifest.version) };
}

/**
 * The user names each det package. A dependency on one would be fetched from the registry, where the scope may be
 * anyone's.
 */
export function forTarballs(source) {
  const [manifest, own] = split(source);
  if (manifest.name !== '@det/native') return withOptionalPeers(manifest, own);
  // npm asks the registry about each optional peer that is missing. This form it ignores, and pnpm still links them.
  return { ...manifest, peerDependenciesMeta: each(addons, { optional: true }) };
}

/** Like `forTarballs`, but @det/native keeps the binaries that it has just built. */
export function forGit(source) {
  const [manifest, own] = split(source);
  const binaries = manifest.name === '@det/native' ? ['build/Release/*.node', 'build/Release/*.so'] : [];
  return { ...withOptionalPeers(manifest, own), files: [...manifest.files, ...binaries] };
}

/** A package of binaries for one `platform`, of the version of `native`. */
export const forBinaries = (native, { platform, name, description, license = native.license, files }) => ({
  name,
  version: native.version,
  description,
  license,
  type: 'commonjs',
  engines: native.engines,
  os: [platform.os],
  cpu: [platform.cpu],
  ...(platform.libc && { libc: [platform.libc] }),
  // Yarn would otherwise keep it in an archive, from which no library can be loaded.
  preferUnplugged: true,
  exports: { './package.json': './package.json' },
  files,
});
