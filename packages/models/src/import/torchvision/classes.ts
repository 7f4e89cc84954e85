import { type Names, resolveNames } from '../../weights/class-names.ts';
import { cocoClasses, cocoSlotCount, cocoSlots, unusedSlot } from '../../weights/coco-classes.ts';

/**
 * Names for the `count` classes of a torchvision detector, whose label 0 is the background. With 91 labels they are
 * COCO's. `names` may list the background or leave it out, and for COCO's labels may be just the 80 that are used.
 */
export function torchvisionClasses(
  names: Names | undefined,
  count: number,
  scoresBackground: boolean,
): Promise<string[]> {
  const firstLabel = scoresBackground ? 0 : 1;
  const labels = firstLabel + count;
  const isCoco = labels === cocoSlotCount;
  return resolveNames(names, isCoco ? cocoSlots().slice(firstLabel) : count, (list) => {
    if (isCoco && list.length === cocoClasses.length) return cocoSlots(list).slice(firstLabel);
    const all = list.length === labels - 1 ? [unusedSlot(0), ...list] : list;
    // One name too many is a mistake, unless it is plainly the background's.
    const fits =
      all.length === labels && (scoresBackground || all !== list || /^_*(background|bg)_*$/i.test(all[0]));
    return fits
      ? all.map((name, id) => (name === 'N/A' ? unusedSlot(id) : name)).slice(firstLabel)
      : undefined;
  });
}
