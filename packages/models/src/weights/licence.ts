import { readSafetensorsMetadata } from '@det/core';

/** The licence that a checkpoint records. A file of any other kind has none. */
export const storedLicence = async (path: string): Promise<string | undefined> =>
  (await readSafetensorsMetadata(path).catch(() => undefined))?.licence;

const announced = new Set<string>();

/** What the user of AGPL weights has to know. A process gets it once, and nothing for any other licence. */
export function takeLicenceNotice(name: string, licence: string | undefined): string | undefined {
  if (!licence?.startsWith('AGPL') || announced.has(licence)) return undefined;
  announced.add(licence);
  return `The weights of ${name} are under ${licence}, not det's MIT licence. Checkpoints and exports made from them record it. Read its terms before you distribute or serve them.`;
}
