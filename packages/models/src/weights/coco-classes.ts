/** COCO's classes by their category id. The data set skips ten ids, and 0 stands for the background. */
const byId = `
  -, person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, -, stop sign,
  parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, -, backpack, umbrella, -, -,
  handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard,
  surfboard, tennis racket, bottle, -, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange,
  broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, -, dining table, -, -, toilet, -, tv,
  laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, -, book, clock, vase,
  scissors, teddy bear, hair drier, toothbrush`
  .split(',')
  .map((name) => name.trim());

/** The 80 classes, as the data set spells them. */
export const cocoClasses: readonly string[] = byId.filter((name) => name !== '-');

/** The name of an output that stands for no class. */
export const unusedSlot = (id: number): string => `unused ${id}`;

export const isUnusedSlot = (name: string): boolean => /^unused \d+$/.test(name);

export const cocoSlotCount = byId.length;

/** Names for a model that has an output for each of the 91 ids, from names for the 80 classes. */
export const cocoSlots = (names = cocoClasses): string[] =>
  byId.map((name, id) => names[cocoClasses.indexOf(name)] ?? unusedSlot(id));
