// The platforms that a release has an addon for, under the names of their packages.

/** Debian 10 and RHEL 8 have this glibc, and Node 20 itself needs it. */
export const oldestGlibc = '2.28';

/** As Node 20 needs. */
const oldestMacos = '11.0';

/** `target` is Zig's name for it. Linux x64 has none: its kernels are tuned for GCC, which builds it. */
export const platforms = {
  'linux-x64': { os: 'linux', cpu: 'x64', libc: 'glibc' },
  'linux-arm64': { os: 'linux', cpu: 'arm64', libc: 'glibc', target: `aarch64-linux-gnu.${oldestGlibc}` },
  'linuxmusl-x64': { os: 'linux', cpu: 'x64', libc: 'musl', target: 'x86_64-linux-musl' },
  'darwin-arm64': { os: 'darwin', cpu: 'arm64', target: `aarch64-macos.${oldestMacos}` },
  'darwin-x64': { os: 'darwin', cpu: 'x64', target: `x86_64-macos.${oldestMacos}` },
  'win32-x64': { os: 'win32', cpu: 'x64', target: 'x86_64-windows-gnu' },
};

/** The flags with which npm and pnpm install for a platform. */
export const installFlags = (name) =>
  ['os', 'cpu', 'libc'].flatMap((key) => (platforms[name][key] ? `--${key}=${platforms[name][key]}` : []));
