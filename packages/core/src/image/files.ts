import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readFailure } from '../files/failure.ts';

const decoded = 'jpe?g|jpe|jfif|mpo|a?png|webp|tiff?|avif|gif|bmp|dib';
/** These cannot be decoded. They count, so that they are reported rather than skipped. */
const undecoded = 'hei[cf]|hif|jxl|jp2|j2[ck]|jp[fx]|p[abfgnp]m|tga|pcx|qoi|exr|dcm|fits';
const imageExtension = new RegExp(`\\.(${decoded}|${undecoded})$`, 'i');
/** Cameras' raw files and editors' documents. They often lie beside the photos that were made of them. */
const otherPictureExtension =
  /\.(dng|cr[23w]|nef|nrw|arw|sr[2fw]|raf|orf|rw2|pef|x3f|3fr|iiq|raw|ps[bd]|xcf|kra|svgz?|eps|ico|hdr|dds|jxr|wdp|svs|ndpi|czi|nd2)$/i;
const junkFolders = new Set(['__MACOSX', '@eaDir', '$RECYCLE.BIN', 'node_modules']);

/** Whether a file name or path has an image's extension, in any case, and is not a macOS `._*` sidecar. */
export function isImageName(name: string): boolean {
  return imageExtension.test(name) && !basename(name).startsWith('._');
}

/** Whether a name is that of a picture that does not count as an image. Name it with {@link passedOverPicture}. */
export const isOtherPictureName = (name: string): boolean => otherPictureExtension.test(name);

export const passedOverPicture =
  'it is passed over, as det does not read its format. Export it as JPEG or PNG.';

async function filesUnder(
  folder: string,
  isWanted: typeof isImageName,
  ancestors: string[],
): Promise<string[]> {
  const real = await realpath(folder);
  if (ancestors.includes(real)) return [];
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || junkFolders.has(entry.name)) continue;
    const path = join(folder, entry.name);
    // A dangling link stays in the list, so that loading it reports it.
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    if (target.isDirectory()) found.push(await filesUnder(path, isWanted, [...ancestors, real]));
    else if (isWanted(entry.name)) found.push([path]);
  }
  return found.flat();
}

/**
 * The images in `folder` and its subfolders, as paths that start with `folder`, sorted by code unit so
 * that the order is the same in every locale. Links are followed; hidden and junk entries are skipped.
 * `isWanted` chooses other files by their names.
 */
export async function listImages(folder: string, isWanted = isImageName): Promise<string[]> {
  try {
    return (await filesUnder(folder, isWanted, [])).sort();
  } catch (cause) {
    throw readFailure(`folder ${(cause as NodeJS.ErrnoException).path ?? folder}`, cause);
  }
}
