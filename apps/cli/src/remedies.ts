import type { Wording } from '@det/core/wording';

/** What follows a flag that a message names without a value. */
const placeholders: Record<string, string> = {
  imageSize: 'WIDTHxHEIGHT',
  rename: 'MODEL_NAME=DATA_NAME',
  renameClasses: 'OLD=NEW',
  weights: 'FILE',
};

/** The library's remedies as flags and commands. */
export const commandLineWording: Wording = {
  option(name, value = placeholders[name]) {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (value === false) return `--no-${flag}`;
    if (value === true || value === undefined) return `--${flag}`;
    return `--${flag} ${typeof value === 'object' ? `'${JSON.stringify(value).replaceAll('":', '": ')}'` : value}`;
  },
  separator: ' ',
  advice: {
    'check-data': () => '`det data check`',
    'check-device': () => '`det doctor`',
    'darknet-weights': () => '`--model CFG --weights FILE`',
    'list-models': () => '`det models`',
    names: () => '`names` (--names)',
    'one-class': () => '`--class NAME`, or in code with `selectClasses(data, [NAME])`',
    'only-classes': () => '`--class NAME`',
    'single-pass': () =>
      '`--single-pass` (`singlePass: true`). `det eval --scales 1 --no-flip --no-vote` scores it',
    'start-from': (checkpoint) => `\`--model ${checkpoint}\``,
    'torchvision-weights': () => '`--model NAME --weights FILE`',
    train: () => '`det train`',
    'train-cascade': () => '`det train --model viola-jones`',
  },
};
