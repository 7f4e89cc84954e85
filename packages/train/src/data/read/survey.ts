import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { DetError, listImages } from '@det/core';
import { isImageName, isOtherPictureName } from '@det/core/internal';
import { glob } from 'tinyglobby';
import { forgetSplitFolders } from '../split-names.ts';

/** The files of a data set, as absolute paths in a fixed order. */
export interface Survey {
  root: string;
  /** The file that the user named, when it was not a folder. */
  entry?: string;
  /** The files that may hold labels, class names or lists of images. */
  documents: string[];
  images: string[];
  /** Pictures in formats that det does not read, such as a camera's raw files. */
  otherPictures: string[];
  /** Whether the user named the folder of the images. */
  imagesElsewhere: boolean;
}

/** The files with one of the extensions, given in lower case with their dots. */
export function withExtension(files: readonly string[], ...extensions: string[]): string[] {
  return files.filter((file) => extensions.includes(extname(file).toLowerCase()));
}

/** The files with an extension that may be labels: the one that the user named, or else all. */
export function labelCandidates({ entry, documents }: Survey, extension: string): string[] {
  return withExtension(entry ? [entry] : documents, extension);
}

/** The label-like files under a folder, without hidden ones. */
export async function listDocuments(folder: string): Promise<string[]> {
  const files = await glob('**/*.{json,xml,txt,yaml,yml,data,names,labels}', {
    cwd: folder,
    caseSensitiveMatch: false,
    ignore: ['**/node_modules/**', '**/__MACOSX/**', '**/@eaDir/**'],
  });
  return files.map((file) => resolve(folder, file)).sort();
}

const ARCHIVE = /\.(zip|tar|tgz|gz|bz2|xz|7z|rar)$/i;

/** For a folder in which no labels were found: throws if they may be in an archive there. */
export async function refuseArchives({ root, entry }: Survey): Promise<void> {
  const archive = entry ? undefined : (await readdir(root)).sort().find((name) => ARCHIVE.test(name));
  if (archive)
    throw new DetError(
      'bad-dataset',
      `${root}: no labels were found, but it holds ${archive}. ${/\.zip$/i.test(archive) ? "Give that file's path" : 'Unzip that first'}.`,
    );
}

/** Lists the data set at `path`, a folder or a file in it. `imageFolder` replaces the search for images. */
export async function surveyDataset(path: string, imageFolder?: string): Promise<Survey> {
  forgetSplitFolders();
  const target = resolve(path);
  const status = await stat(target).catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'ENOENT' ? 'there is no such file or folder' : cause.message;
    throw new DetError(
      cause.code === 'ENOENT' ? 'missing-file' : 'bad-file',
      `${path}: ${reason}. Give a data set's folder or zip, or its COCO, CVAT or data.yaml file.`,
      {
        cause,
      },
    );
  });
  const entry = status.isDirectory() ? undefined : target;
  if (entry && ARCHIVE.test(entry)) {
    throw new DetError(
      'bad-dataset',
      `${path}: this is an archive, but not a zip. Unzip it, and give the folder that it unpacks to.`,
    );
  }
  const folder = entry ? dirname(entry) : target;
  // A folder of labels has its images next to it, not inside it.
  const root = entry && /^(annotations?|labels?)$/i.test(basename(folder)) ? dirname(folder) : folder;
  const [documents, pictures] = await Promise.all([
    listDocuments(root),
    listImages(resolve(imageFolder ?? root), (name) => isImageName(name) || isOtherPictureName(name)),
  ]);
  const images = pictures.filter(isImageName);
  const otherPictures = pictures.filter(isOtherPictureName);
  return { root, entry, documents, images, otherPictures, imagesElsewhere: imageFolder !== undefined };
}
