// The page of environment variables. TypeScript, C++ and CMake all read them, so their meanings are kept here.
import { execFileSync } from 'node:child_process';
import { blocks, codeList, table } from './markdown.mjs';
import { packageFolders, root } from './program.mjs';

/** By heading, then by the variables' names. */
const meanings = {
  'Downloads and caches': {
    DET_CACHE:
      "The folder for downloaded weights, unpacked zips and proposals. By default, `det` in the platform's cache, such as `~/.cache/det`.",
    'DET_OFFLINE HF_HUB_OFFLINE':
      '`1` uses the cache alone. For a missing file, the error gives its address and its place in the cache.',
    'HTTPS_PROXY HTTP_PROXY NO_PROXY':
      'A proxy, and the hosts that bypass it. `NODE_EXTRA_CA_CERTS` adds its certificate.',
    HF_ENDPOINT: 'A mirror of `https://huggingface.co`.',
    HF_TOKEN:
      'A token for Hugging Face, or for `HF_ENDPOINT`. No other host gets it, even through a redirect.',
    DET_MIRROR: 'A mirror of the other hosts: `https://HOST/PATH` is fetched as `$DET_MIRROR/HOST/PATH`.',
    HF_HUB_DOWNLOAD_TIMEOUT: 'How many seconds a download from any host may stall. By default, 30.',
    DET_PROPOSAL_CACHE_MB:
      "The megabytes near which the cache of Selective Search's proposals drops its least recently used entries. The default of 2500 holds 130,000 images, and 0 turns the cache off.",
  },
  Running: {
    DET_DEBUG: "`1` adds the stack trace to a command's error.",
    DET_VIDEO_PASSWORD: "The password for a camera's URL that names a user and no password.",
    DET_CPU_PATH:
      "Forces the kernels of one instruction set, such as `avx2`. `det doctor` lists this processor's. By default, the fastest.",
  },
  'GPUs and clusters': {
    CUDA_VISIBLE_DEVICES:
      "The driver's list of cards. det uses the first, or under mpirun and srun that of its local rank.",
    DET_CUDA_PLUGIN: 'The path of another CUDA plug-in to load.',
    DET_CUDA_PATH: '`ampere` makes a newer card use only the kernels that an Ampere card would.',
    DET_MPI_PLUGIN: 'The full path of another MPI plug-in to load.',
    DET_NCCL: "The path of `libnccl.so.2`, built for CUDA 13, if the system's loader does not find it.",
  },
  'Building from source': {
    DET_NVCC: "The CUDA compiler's path, or `none` to leave CUDA out.",
    DET_CUDA_ARCHITECTURES:
      'Such as `86,90`. The default is `80,90,100,120`, where `80` serves every 8.x card. It also adds PTX, which the driver compiles for any other card, if the driver is no older than the compiler.',
    DET_MPICC: "MPI's C compiler, or `none` to leave MPI out. By default, `mpicc`.",
  },
};

const testCode = ['*.test.ts', '*/fixtures/*', '*.md', 'native/tests', 'native/cuda/emulation'];

/** The `DET_` variables that the product reads. A quoted name counts, unless it is a warning's code. */
function findVariables() {
  const search = ['grep', '--untracked', '-h', 'DET_', '--', ...packageFolders];
  const lines = execFileSync('git', [...search, ...testCode.map((path) => `:!${path}`)], {
    cwd: root,
    encoding: 'utf8',
  });
  return new Set(lines.match(/(?<=env\.|ENV\{)DET_\w+|DET_\w+(?=:-)|(?<=['"])(?<!code: ')DET_\w+(?=['"])/g));
}

export function environmentPage(problems) {
  const read = findVariables();
  const described = Object.values(meanings).flatMap((group) => Object.keys(group).join(' ').split(' '));
  const file = 'tools/docs/reference/environment.mjs';
  for (const name of read)
    if (!described.includes(name)) problems.add(`${file}: ${name} has no description.`);
  for (const name of described)
    if (name.startsWith('DET_') && !read.has(name)) problems.add(`${file}: nothing reads ${name} any more.`);
  return blocks(
    '# Environment variables',
    Object.entries(meanings).map(([heading, group]) => [
      `## ${heading}`,
      table(
        ['variable', 'meaning'],
        Object.entries(group).map(([names, meaning]) => [codeList(names.split(' ')), meaning]),
      ),
    ]),
  );
}
