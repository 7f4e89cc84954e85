// Reads what the compiler made of each kernel, from the objects of the CUDA plug-in.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';

const instructionBytes = 16;

export const outputOf = (program, args, input) =>
  execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1 << 30 });

/** C++ names for symbols, without namespaces and parameters. */
export function demangle(symbols) {
  return outputOf('c++filt', ['--no-params'], symbols.join('\n'))
    .split('\n')
    .map((name) =>
      name.replaceAll(
        /\(det::Call.*?(?=::\{lambda)|\b(det|gpu|kernels|convolution)::|\(anonymous namespace\)::/g,
        '',
      ),
    );
}

/** The kernels in the dump of one architecture's code. */
function parseKernels(dump) {
  const architecture = Number(dump.match(/arch = sm_(\d+)/)[1]);
  const usages = [...dump.matchAll(/ Function (\S+):\n\s+REG:(\d+) STACK:(\d+)/g)];
  const names = demangle(usages.map(([, symbol]) => symbol));
  const codeBytes = new Map(
    [...dump.matchAll(/^ *\w+ +\w+ +(\w+) .* \.text\.(\S+)$/gm)]
      .filter(([line]) => line.includes('PROGBITS'))
      .map(([, size, symbol]) => [symbol, Number.parseInt(size, 16)]),
  );
  return usages.map(([, symbol, registers, stackBytes], index) => {
    const attributes = dump.split(`\n.nv.info.${symbol}\n`)[1].split('\n.')[0];
    return {
      name: names[index],
      architecture,
      registers: Number(registers),
      stackBytes: Number(stackBytes),
      instructions: codeBytes.get(symbol) / instructionBytes,
      threads: Number(attributes.match(/EIATTR_MAX_THREADS\n.*\n\s*Value:\s*(\w+)/)?.[1] ?? 1024),
    };
  });
}

/**
 * Every kernel of the objects in `folder`, once for each architecture. `stackBytes` includes spills,
 * `instructions` includes the padding at the end, and `threads` is the most that a block may have.
 */
export function readKernels(folder) {
  return readdirSync(folder)
    .filter((file) => file.endsWith('.o'))
    .flatMap((file) =>
      outputOf('cuobjdump', ['-elf', '-res-usage', join(folder, file)])
        .split('Fatbin elf code:')
        .slice(1)
        .flatMap(parseKernels)
        .map((kernel) => ({ ...kernel, object: basename(file, '.o') })),
    );
}
