// A YOLO row gives its class as a number, whose meaning is in the list of names nearest to its file.

import { basename, dirname } from 'node:path';
import { DetError } from '@det/core';
import { groupBy, readLines } from '@det/core/internal';
import type { Problem } from '../dataset.ts';
import { tidyName } from '../fields.ts';
import { startMatches } from '../text.ts';
import { ClassList } from './class-list.ts';
import { locate } from './yolo-config.ts';
import { YOLO_ROW } from './yolo-rows.ts';
import { findSettingsFiles, readSettings, type Settings } from './yolo-settings.ts';

export interface NameList {
  file: string;
  names: string[];
  /** In a text file, the line of each name, from 0. */
  lines?: number[];
  rows?: Settings['rows'];
}

/** Whether a file is a list of class names, rather than the labels of an image called `labels.jpg` or the like. */
export function isNamesFile(file: string): boolean {
  return (
    /\.(names|labels)$|^_?(classes|labels|names)\.txt$/i.test(basename(file)) && !startMatches(file, YOLO_ROW)
  );
}

/** Classes match by name, so two numbers for one name could be neither told apart nor scored. */
function distinct(list: NameList): NameList {
  const numbers = new Map<string, number>();
  for (const [number, name] of list.names.entries()) {
    if (numbers.has(name)) {
      throw new DetError(
        'bad-dataset',
        `${list.file}: classes ${numbers.get(name)} and ${number} are both called "${name}". Give each a name of its own.`,
      );
    }
    numbers.set(name, number);
  }
  return list;
}

async function readNamesFiles(files: readonly string[]): Promise<NameList[]> {
  const lists: NameList[] = [];
  for (const file of files) {
    const lines = await readLines(file);
    const names = lines.map(({ text }) => tidyName(text));
    if (names.length > 0) lists.push(distinct({ file, names, lines: lines.map(({ line }) => line - 1) }));
  }
  return lists;
}

/** The first number to which two lists give different names, or −1. A tool may add classes to the end of one. */
const firstDifference = (a: NameList, b: NameList): number =>
  a.names.findIndex((name, number) => name !== (b.names[number] ?? name));

function refuseDifference(list: NameList, other: NameList): void {
  const number = firstDifference(list, other);
  if (number < 0) return;
  throw new DetError(
    'bad-dataset',
    `${other.file}: its class names differ from those in ${list.file}: class ${number} is "${other.names[number]}" ` +
      `here and "${list.names[number]}" there. Keep only the right list.`,
  );
}

/** Of lists that must agree, the longest. */
function agreed(lists: readonly NameList[]): NameList | undefined {
  const [longest] = lists.toSorted((a, b) => b.names.length - a.names.length);
  for (const list of lists) refuseDifference(longest, list);
  return longest;
}

/** The names that a settings file holds or points to. */
async function namesOf({ file, names, namesFile, rows }: Settings): Promise<NameList | undefined> {
  if (names) return distinct({ file, names, rows });
  const path = namesFile && locate(namesFile, file);
  return path ? (await readNamesFiles([path]))[0] : undefined;
}

/** The list of one folder. A Darknet .data file chooses among the lists beside it, and so does the user's file. */
async function readFolder(namesFiles: string[], settings?: Settings, isChosen = false) {
  const stated = settings && (await namesOf(settings));
  if (stated && (isChosen || settings.namesFile)) return stated;
  const lists = await readNamesFiles(namesFiles);
  if (!stated) return agreed(lists);
  for (const list of lists) refuseDifference(stated, list);
  return stated;
}

interface Sources {
  root: string;
  /** The file that the user named. */
  entry?: string;
  documents: readonly string[];
  settings?: Settings;
}

/** The list of the whole data set, if it has one, and the list that counts for each label file. */
export async function findNameLists(
  { root, entry, documents, settings }: Sources,
  labelFiles: readonly string[],
  problems: Problem[],
): Promise<{ main?: NameList; listOf: (labelFile: string) => NameList }> {
  const namesFiles = documents.filter(isNamesFile);
  const namesIn = groupBy(namesFiles, (file) => dirname(file));
  const settingsIn = groupBy(findSettingsFiles(documents), ({ file }) => dirname(file));
  const top = settings ? dirname(settings.file) : root;
  const main = await readFolder(namesIn.get(top) ?? [], settings, entry !== undefined);

  const nearest = new Map([[top, main]]);
  const findNearest = async (folder: string): Promise<NameList | undefined> => {
    if (nearest.has(folder)) return nearest.get(folder);
    const [own] = settingsIn.get(folder) ?? [];
    const list =
      (await readFolder(namesIn.get(folder) ?? [], own && (await readSettings(own.file)))) ??
      (dirname(folder) === folder ? main : await findNearest(dirname(folder)));
    nearest.set(folder, list);
    return list;
  };
  const findOthers = async (): Promise<NameList> => {
    const list = main ?? agreed(await readNamesFiles(namesFiles));
    if (list) return list;
    if (!settings?.count) {
      throw new DetError(
        'bad-dataset',
        `${root}: the YOLO labels have no class names. ` +
          'Add a data.yaml with "names", or a classes.txt with one name a line.',
      );
    }
    problems.push({
      file: settings.file,
      message: 'it has no "names", so the classes are called by their numbers',
    });
    return {
      file: settings.file,
      names: Array.from({ length: settings.count }, (_, number) => String(number)),
    };
  };
  let others: NameList | undefined;
  const lists = new Map<string, NameList>();
  for (const folder of new Set(labelFiles.map((file) => dirname(file)))) {
    const list = await findNearest(folder);
    if (!list) others ??= await findOthers();
    lists.set(folder, list ?? (others as NameList));
  }
  return { main, listOf: (file) => lists.get(dirname(file)) as NameList };
}

/**
 * The name of each number. Some tools count a list's blank lines and some do not, so the numbers in use decide:
 * one that is a blank line's shows that they are not counted, and one past the names that they are.
 */
function namesByNumber(
  { file, names, lines = [] }: NameList,
  used: ReadonlySet<number>,
): (string | undefined)[] {
  const blank = lines.findIndex((line, number) => line !== number);
  const numbers = [...used].filter((number) => Number.isInteger(number) && number >= blank);
  if (blank < 0 || numbers.length === 0) return names;
  const byLine: (string | undefined)[] = [];
  for (const [number, line] of lines.entries()) byLine[line] = names[number];
  if (numbers.some((number) => byLine[number] === undefined)) return names;
  if (numbers.some((number) => number >= names.length)) return byLine;
  const [number] = numbers;
  throw new DetError(
    'bad-dataset',
    `${file}: line ${blank + 1} is blank, so class ${number} may be "${byLine[number]}" or "${names[number]}". ` +
      'Remove the line, or put a name on it if it stands for a class.',
  );
}

/**
 * Joins the lists by name. `used` has the numbers that each list's rows use. The result has the data set's
 * classes and, for each list, the class of each number.
 */
export function joinNameLists(
  main: NameList | undefined,
  used: ReadonlyMap<NameList, ReadonlySet<number>>,
  problems: Problem[],
): { classes: string[]; classIds: Map<NameList, (number | undefined)[]> } {
  const classes = new ClassList();
  const [first] = main ? [main] : used.keys();
  for (const name of first?.names ?? []) classes.idOf(name);
  const known = new Set(classes.names);
  const classIds = new Map<NameList, (number | undefined)[]>();
  for (const [list, numbers] of used) {
    let names = namesByNumber(list, numbers);
    const number = firstDifference(first, list);
    if (number < 0) {
      // The main list's later classes may have been added after this one was written.
      if (main && names === list.names && names.length < main.names.length) names = main.names;
    } else {
      // Other names may be other classes, or the same ones renamed.
      if (main && !list.names.every((name) => known.has(name))) refuseDifference(main, list);
      problems.push({
        file: list.file,
        message: `class ${number} is "${list.names[number]}" here and "${first.names[number]}" in ${first.file}; this list counts for its own folder`,
      });
    }
    classIds.set(
      list,
      names.map((name) => (name === undefined ? undefined : classes.idOf(name))),
    );
  }
  return { classes: classes.names, classIds };
}
