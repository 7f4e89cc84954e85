import { type Command, InvalidArgumentError, Option } from 'commander';
import { addCommand } from '../flags/command.ts';
import { filterOptions } from '../flags/detection.ts';
import { forceOption } from '../flags/force.ts';
import { modelOptions } from '../flags/model.ts';

function imageSize(text: string): { width: number; height: number } {
  const [, width, height] = /^([1-9]\d*)[x×]([1-9]\d*)$/i.exec(text) ?? [];
  if (!width) throw new InvalidArgumentError('Expected WIDTHxHEIGHT in pixels, such as 1280x720.');
  return { width: Number(width), height: Number(height) };
}

export function declareExport(program: Command): void {
  addCommand(program, 'export', 'write a detector as an ONNX file, and check it', [
    ...modelOptions("a checkpoint, an Ultralytics .pt, a Darknet cfg or a pretrained model's name"),
    ...filterOptions(),
  ])
    .argument('[photo...]', 'photos to check the file on (default: generated pictures)')
    .requiredOption('--out <file>', 'the .onnx file to write')
    .addOption(
      new Option('--image-size <WxH>', 'take only images of this size (default: any)').argParser(imageSize),
    )
    .addOption(
      new Option('--weight-type <type>', 'how the file stores its weights (default: float32)').choices([
        'float32',
        'float16',
        'int8',
      ]),
    )
    .option('--single-pass', 'export one pass of a model that makes several by default')
    .option('--no-check', 'do not compare the file with det')
    .addOption(forceOption())
    .option('--json', "print the file's metadata and the check's result as JSON")
    .action(async (photos, flags) => (await import('../commands/export.ts')).run(photos, flags));
}
