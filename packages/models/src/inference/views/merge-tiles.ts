import { areaOf, type Box, type ImageSize, iouOf } from '@det/core';
import { fields } from '../../fields/fields.ts';
import type { Detection } from '../detections.ts';
import { bestFirst, heightOf, hull, intersection, keepBest, neighboursAmong, widthOf } from './overlaps.ts';
import type { ViewDetections } from './view.ts';

/** A box is cut if it comes within this share of its tile's side of an edge that is not the image's. */
const edgeShare = 0.01;
/** A coarser tile leaves a box under this share of its sides to the finer ones, which see it better. */
const smallShare = 0.2;
/** Two tiles saw the same object if its boxes agree by more than this. */
const sameObject = 0.5;

/** One tile's detection of an object. */
interface Sighting extends Detection {
  /** Its tile, which it is also known by. */
  region: Box;
  isCut: boolean;
}

/** For the left, top, right and bottom of a box: whether it may go on beyond what a tile shows. */
function cutSides(box: Box, tile: Box, image: ImageSize): boolean[] {
  const [across, down] = [edgeShare * widthOf(tile), edgeShare * heightOf(tile)];
  return [
    tile.x1 > 0 && box.x1 - tile.x1 < across,
    tile.y1 > 0 && box.y1 - tile.y1 < down,
    tile.x2 < image.width && tile.x2 - box.x2 < across,
    tile.y2 < image.height && tile.y2 - box.y2 < down,
  ];
}

function sightingsByClass(found: readonly ViewDetections[], image: ImageSize): Sighting[][] {
  const classes = new Map<number, Sighting[]>();
  for (const { region, detections } of found) {
    const [width, height] = [widthOf(region), heightOf(region)];
    const isCoarse = areaOf(region) > areaOf(found[0].region);
    for (const detection of detections) {
      const { box, classId } = detection;
      if (isCoarse && widthOf(box) < smallShare * width && heightOf(box) < smallShare * height) continue;
      const isCut = cutSides(box, region, image).includes(true);
      if (!classes.has(classId)) classes.set(classId, []);
      classes.get(classId)?.push({ ...detection, region, isCut });
    }
  }
  return [...classes.values()];
}

/** The IoU of two sightings. Where one is cut, only the part of the image that both tiles show can be compared. */
function agreementOf(a: Sighting, b: Sighting): number {
  if (a.region === b.region) return 0;
  if (!a.isCut && !b.isCut) return iouOf(a.box, b.box);
  return iouOf(intersection(a.box, b.region), intersection(b.box, a.region));
}

/** The pairs from different tiles that may be one object, the closest first. */
function findMatches(sightings: readonly Sighting[]): Sighting[][] {
  const neighbours = neighboursAmong(sightings);
  const matches = sightings.flatMap((a, index) =>
    neighbours(a.box)
      .filter((other) => other < index)
      .flatMap((other) => {
        const b = sightings[other];
        const agreement = agreementOf(a, b);
        return agreement > sameObject ? { pair: [a, b], agreement } : [];
      }),
  );
  return matches.sort((first, second) => second.agreement - first.agreement).map(({ pair }) => pair);
}

/** Joins each of the pairs in turn, unless that would unite two objects that one tile tells apart. */
function groupByObject(sightings: readonly Sighting[], pairs: readonly Sighting[][]): Sighting[][] {
  const groups = new Map(sightings.map((sighting) => [sighting, [sighting]]));
  for (const pair of pairs) {
    const [ours, theirs] = pair.map((sighting) => groups.get(sighting) as Sighting[]);
    if (ours.some(({ region }) => theirs.some((other) => other.region === region))) continue;
    ours.push(...theirs);
    for (const sighting of theirs) groups.set(sighting, ours);
  }
  return [...new Set(groups.values())];
}

/** The objects of one class: the best sighting of each that a tile saw whole, and the others from their pieces. */
function toObjects(sightings: readonly Sighting[], image: ImageSize): Detection[] {
  const matches = findMatches(sightings);
  const alike = matches.filter(([a, b]) => a.isCut === b.isCut);
  const seenWhole = new Set(matches.filter(([a, b]) => a.isCut !== b.isCut).flat());
  return groupByObject(sightings, alike).flatMap((group) => {
    const { region, isCut, ...best } = group.sort(bestFirst)[0];
    if (!isCut) return best;
    const box = group.map((piece) => piece.box).reduce(hull);
    const cuts = group.map((piece) => cutSides(box, piece.region, image));
    // Pieces make an object if their tiles see it end on every side, and most of them match no whole one.
    const isOpen = cuts[0].some((_, side) => cuts.every((sides) => sides[side]));
    if (isOpen || 2 * group.filter((piece) => seenWhole.has(piece)).length >= group.length) return [];
    const merged = fields
      .filter(({ name }) => best[name])
      .map((field) => [field.name, field.merge(group.map((piece) => piece[field.name]))]);
    return { ...best, box, ...Object.fromEntries(merged) };
  });
}

/** One detection for each object that some tiles found, best first. `found` starts with a tile of the finest level. */
export const mergeTiles = (found: readonly ViewDetections[], image: ImageSize, nms: number): Detection[] =>
  sightingsByClass(found, image)
    .flatMap((sightings) => keepBest(toObjects(sightings, image), nms).map(({ best }) => best))
    .sort(bestFirst);
