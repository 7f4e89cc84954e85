// The one rule by which every reader gives labels their image. A name is not enough, since cameras and video tools
// use the same names in every folder: labels whose own image is missing must not go to its namesake.

import { basename, dirname, relative, resolve, sep, win32 } from 'node:path';
import { DetError } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { Problem } from '../dataset.ts';
import { fold } from '../files.ts';
import { type SplitName, splitOfFolder, splitOfPath } from '../split-names.ts';

/** Folders that say what kind of file they hold, and so not which images. */
const KIND_FOLDER =
  /^(\.*|(jpeg|png)?images?|imagesets|imgs?|photos|frames|data|ann(s|os?|otations?)?|labels?|(xml|json|txt)s?|main|segmentationobject)$/;

/** Names that every camera or video starts again, so that one alone is not unique. */
const COUNTER_NAME = /^(frame)?[\W_]*\d+\.\w+$/i;

/** Labels that ask for a file. */
export interface Claim {
  /** The label file. */
  source: string;
  /** The path that it gives, if any. */
  written?: string;
  /** Whether `written` is only where the file once was, which counts for nothing if it now lies with `source`. */
  mayBeStale?: boolean;
  split?: SplitName;
  /** The files whose names fit, as `FileIndex.fitting` gives them. */
  candidates: readonly string[];
}

/** How the labels of one place relate to one folder of images, by the names of the folders on their paths. */
interface Link {
  folder: string;
  /** Whether the labels' path leads to that very folder. */
  isExact: boolean;
  shared: string[];
  labelsOnly: string[];
  imagesOnly: string[];
  /** The folder that the written path ends in, if it is not on the images' path. */
  named?: string;
  /** Whether each side has a folder that the other lacks. A path from another computer always has, so it does not count. */
  diverges: boolean;
  crossesSplits: boolean;
  fit: number;
}

const namesOn = (path: string): string[] =>
  fold(path)
    .split(/[\\/]/)
    .filter((name) => !KIND_FOLDER.test(name));

const without = (names: string[], others: string[]): string[] =>
  names.filter((name) => !others.includes(name));

const writtenFolder = ({ written = '' }: Claim): string => win32.parse(written).dir.replaceAll('\\', '/');

function describeLink(root: string, claim: Claim, file: string): Link {
  const folder = dirname(file);
  const images = namesOn(relative(root, folder));
  const own = namesOn(relative(root, dirname(claim.source)));
  const path = claim.mayBeStale && own.join('/') === images.join('/') ? '' : writtenFolder(claim);
  const written = namesOn(path);
  const labels = [...new Set([...own, ...written])];
  const labelsOnly = without(labels, images);
  const imagesOnly = without(images, labels);
  const shared = without(labels, labelsOnly);
  const isForeign = win32.isAbsolute(path) || path.includes('://');
  const endsAlike = written.at(-1) === fold(basename(folder));
  const split = claim.split && splitOfFolder(root, file);
  const crossesSplits = split !== undefined && split !== claim.split;
  return {
    folder,
    isExact:
      resolve(dirname(claim.source), path) === folder || (path !== '' && resolve(root, path) === folder),
    shared,
    labelsOnly,
    imagesOnly,
    named: endsAlike ? undefined : without(written.slice(-1), images)[0],
    diverges: imagesOnly.length > 0 && (isForeign ? without(own, images) : labelsOnly).length > 0,
    crossesSplits,
    fit: shared.length + Number(endsAlike) + (crossesSplits ? -1 : Number(split !== undefined)),
  };
}

interface Match {
  claim: Claim;
  file: string;
  link: Link;
}

/** Each claim with each of its candidates. A link is worked out once for all the files of its two folders. */
function matchesOf(root: string, claims: readonly Claim[]) {
  const places = new Map<string, Map<string, Link>>();
  const matches = claims.map((claim) => {
    const place = `${dirname(claim.source)}\0${writtenFolder(claim)}\0${claim.split}\0${claim.mayBeStale}`;
    const links = places.get(place) ?? new Map<string, Link>();
    places.set(place, links);
    return claim.candidates.map((file): Match => {
      const folder = dirname(file);
      const link = links.get(folder) ?? describeLink(root, claim, file);
      links.set(folder, link);
      return { claim, file, link };
    });
  });
  return { matches, links: [...places.values()].flatMap((links) => [...links.values()]) };
}

/** Whether the labels of `match` are another file's, given that `rival` asks for the same one. */
function losesTo({ claim, link }: Match, rival: Match): boolean {
  if (link.isExact || link.fit > rival.link.fit) return false;
  if (link.fit < rival.link.fit) return link.crossesSplits || link.labelsOnly.length > 0;
  return claim.source === rival.claim.source && without(link.labelsOnly, rival.link.labelsOnly).length > 0;
}

/** The folders with an image whose name is not unique: another folder has it too, or two labels ask for it. */
function foldersThatShareNames(files: readonly string[], matches: readonly Match[]): Set<string> {
  const repeats = [files, matches.map(({ file }) => file)].flatMap((list) =>
    [...groupBy(list, (file) => fold(basename(file))).values()].filter(({ length }) => length > 1),
  );
  return new Set(repeats.flat().map((file) => dirname(file)));
}

/** The matches that pair labels with a namesake of their file, and those whose file was moved to another folder. */
function findStrays(root: string, files: readonly string[], matches: readonly Match[][]) {
  const single = matches.flatMap((list) => (list.length === 1 ? list : []));
  // Folders by which both the labels and the images are sorted.
  const sorting = new Set([...new Set(single.map(({ link }) => link))].flatMap(({ shared }) => shared));
  const folders = new Set(files.map((file) => dirname(file)));
  const existing = new Set([...folders].flatMap((folder) => namesOn(relative(root, folder))));
  const sharing = foldersThatShareNames(files, single);
  const isSortedElsewhere = ({ isExact, labelsOnly, imagesOnly, diverges }: Link) =>
    !isExact &&
    (labelsOnly.some((name) => sorting.has(name)) ||
      (diverges && imagesOnly.some((name) => sorting.has(name) && !splitOfPath(name))));
  const namesOtherFolder = ({ isExact, named }: Link) =>
    !isExact && named !== undefined && existing.has(named);
  const leadsElsewhere = ({ file, link }: Match) =>
    sharing.has(link.folder)
      ? isSortedElsewhere(link) || namesOtherFolder(link)
      : isSortedElsewhere(link) && COUNTER_NAME.test(basename(file));

  const losers = new Set<Match>();
  const outdone = new Set<Link>();
  const plausible = single.filter((match) => !leadsElsewhere(match));
  for (const rivals of groupBy(plausible, ({ file }) => file).values()) {
    if (rivals.length === 1) continue;
    const best = rivals.toSorted((a, b) => b.link.fit - a.link.fit).slice(0, 2);
    for (const match of rivals) {
      if (!best.some((rival) => losesTo(match, rival))) continue;
      losers.add(match);
      // One lost name shows that two folders use the same names. Splits may also share a folder.
      if (match.link.fit < best[0].link.fit && match.link.labelsOnly.length > 0) outdone.add(match.link);
    }
  }
  const isNamesake = (match: Match) => losers.has(match) || outdone.has(match.link) || leadsElsewhere(match);
  return {
    namesakes: new Set(matches.flat().filter(isNamesake)),
    moved: new Set(single.filter(({ link }) => isSortedElsewhere(link) || namesOtherFolder(link))),
  };
}

/** Whether the labels point elsewhere, though nothing shows that the images are others. They may have been moved. */
function isDoubtful(
  root: string,
  { folder, isExact, crossesSplits, diverges, named, shared }: Link,
): boolean {
  if (isExact) return false;
  if (crossesSplits && shared.length === 0) return true;
  // The folders above one that the user named say nothing.
  return diverges && !!named && (folder.startsWith(root + sep) || namesOn(basename(folder)).length > 0);
}

/** One problem for each pair of folders. */
function report(root: string, matches: readonly Match[], outcome: string, problems: Problem[]): void {
  for (const [{ claim, file, link }, ...others] of groupBy(matches, ({ link }) => link).values()) {
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    const folder = relative(root, link.folder) || basename(root);
    const name = claim.written ?? basename(file);
    problems.push({
      file: claim.source,
      message: `for "${name}"${more}, the namesake in ${folder} ${outcome}`,
    });
  }
}

/**
 * The file that each claim means among `files`, or undefined where it is missing. A candidate is refused if its
 * name is not unique and the claim's path leads to another folder of the data set, or if labels that fit it better
 * ask for it too. Two equally good candidates are an error.
 */
export function pairFiles(
  root: string,
  files: readonly string[],
  claims: readonly Claim[],
  problems: Problem[] = [],
): (string | undefined)[] {
  const { matches, links } = matchesOf(root, claims);
  const mayStray = links.some((link) => !link.isExact && (link.crossesSplits || link.labelsOnly.length > 0));
  const strays = mayStray ? findStrays(root, files, matches) : undefined;
  const refused: Match[] = [];
  const doubtful: Match[] = [];
  const paired = matches.map((list) => {
    const [best, second] = strays ? list.filter((match) => !strays.namesakes.has(match)) : list;
    if (second) {
      const { source, written = basename(best.file) } = best.claim;
      throw new DetError(
        'bad-dataset',
        `${source}: "${win32.basename(written)}" could be ${best.file} or ${second.file}. Rename or remove one of them.`,
      );
    }
    if (!best) {
      if (list.length > 0) refused.push(list[0]);
      return undefined;
    }
    if (strays?.moved.has(best) || isDoubtful(root, best.link)) doubtful.push(best);
    return best.file;
  });
  report(root, refused, 'is not taken, as the folders show it to be another image', problems);
  report(root, doubtful, 'is taken, though the labels point to another folder or split', problems);
  return paired;
}
