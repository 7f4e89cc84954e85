import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';

/** Adds the options that `owner` fixes. `config` may repeat them, but not change them. */
export function withFixed(
  config: Record<string, unknown>,
  fixed: object,
  owner: string,
): Record<string, unknown> {
  for (const [key, value] of Object.entries(fixed)) {
    if (config[key] === undefined || isDeepStrictEqual(config[key], value)) continue;
    throw new DetError(
      'bad-option',
      `${owner} fixes \`${key}\`, so \`config\` cannot change it. Leave it out, or choose another.`,
      { option: 'config' },
    );
  }
  return { ...config, ...fixed };
}
