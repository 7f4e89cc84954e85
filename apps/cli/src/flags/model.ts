import { Option } from 'commander';
import { inGroup } from './command.ts';
import { count, jsonObject } from './values.ts';

export const modelHelp =
  "a checkpoint, an Ultralytics .pt, a Darknet cfg, an OpenCV cascade or a model's name";

/** The same on every command. `help` is that of `--model`. */
export const modelOptions = (help = modelHelp): Option[] =>
  inGroup('Model options:', [
    new Option('--model <name|file>', help),
    new Option(
      '--weights <file>',
      "torchvision's, transformers' or Darknet's weights; to train a named model, also a backbone's, 'coco', 'imagenet' or 'none'",
    ),
    new Option('--names <file>', "other names for the model's classes, one a line"),
    new Option('--size <pixels>', "the longer side of a resized image (default: the model's own)").argParser(
      count,
    ),
    new Option('--config <json>', `the architecture's options, such as '{"channels": 128}'`).argParser(
      jsonObject,
    ),
    new Option('--device <device>', 'where to run (default: auto)').choices(['auto', 'cpu', 'cuda']),
    new Option(
      '--precision <precision>',
      'auto multiplies in 16 bits where that is faster (default: auto)',
    ).choices(['auto', 'f32']),
    new Option('--threads <count>', 'CPU threads (default: the usable cores)').argParser(count),
  ]);
