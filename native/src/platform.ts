import { familySync, MUSL } from 'detect-libc';

/** This system, as the packages of binaries name it: 'linux-x64', 'linuxmusl-x64', 'darwin-arm64' and so on. */
export const platform: string = `${process.platform}${familySync() === MUSL ? 'musl' : ''}-${process.arch}`;
