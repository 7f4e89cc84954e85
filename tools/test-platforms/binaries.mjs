// Reads a platform's addon with LLVM's tools: what it exports, what it needs, and on macOS its signature.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { oldestGlibc, platforms } from '../pack/platforms.mjs';

const entryPoints = ['napi_register_module_v1', 'node_api_module_get_api_version_v1'];
const nodeApi = readFileSync(
  new URL('../../native/node_modules/node-api-headers/def/node_api.def', import.meta.url),
  'utf8',
).split(/\s+/);

const llvm = (tool, ...args) => execFileSync(`llvm-${tool}`, args, { encoding: 'utf8', maxBuffer: Infinity });
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const byVersion = new Intl.Collator('en', { numeric: true }).compare;

function assertFromNode(symbols) {
  assert(symbols.includes('napi_create_function'));
  assert.deepEqual(
    symbols.filter((name) => !nodeApi.includes(name)),
    [],
    'these are expected from Node, but are not in Node-API',
  );
}

function checkElf(file, { libc }) {
  const symbols = (kind) => llvm('nm', '--dynamic', '--just-symbol-name', kind, file).trim().split('\n');
  assert.deepEqual(symbols('--defined-only').sort(), entryPoints);
  const needed = all(llvm('readelf', '--dynamic', file), /\(NEEDED\).*\[(.*)\]/g);
  for (const library of needed) assert.match(library, /^(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux.*)\.so/);
  const versions = all(symbols('--undefined-only').join(), /@GLIBC_([\d.]+)/g).sort(byVersion);
  if (libc === 'musl') assert.deepEqual(versions, []);
  else assert(byVersion(versions.at(-1), oldestGlibc) <= 0, `it needs glibc ${versions.at(-1)}`);
  return `needs ${needed.join(', ')}${libc === 'musl' ? '' : `, of glibc ${versions.at(-1)}`}`;
}

function checkPortableExecutable(file) {
  assert.deepEqual(all(llvm('readobj', '--coff-exports', file), /Name: (\S+)/g).sort(), entryPoints);
  for (const block of llvm('readobj', '--coff-imports', file).split('Import {').slice(1)) {
    const [library] = all(block, /Name: (\S+)/g);
    assert.match(library, /^(node\.exe|(kernel32|api-ms-win-.*)\.dll)$/i);
    if (/node/i.test(library)) assertFromNode(all(block, /Symbol: (\S+)/g));
  }
  return "needs only node.exe and Windows' own libraries";
}

/** As macOS does before it maps a page: the code directory must be ad hoc, and hold the hash of every page. */
function checkSignature(file, headers) {
  const bytes = readFileSync(file);
  const [start] = all(headers, /LC_CODE_SIGNATURE\s+cmdsize \d+\s+dataoff (\d+)/g).map(Number);
  assert(start, 'it is not signed');
  assert.equal(bytes.readUInt32BE(start), 0xfade0cc0);
  const directory = bytes.subarray(start + bytes.readUInt32BE(start + 16));
  const [magic, , , flags, hashes, , , pages, limit] = Array.from({ length: 9 }, (_, index) =>
    directory.readUInt32BE(4 * index),
  );
  const pageBytes = 2 ** directory[39];
  const adHoc = 2;
  assert.deepEqual(
    [magic, flags & adHoc, limit, pages],
    [0xfade0c02, adHoc, start, Math.ceil(start / pageBytes)],
  );
  for (let page = 0; page < pages; page++) {
    const contents = bytes.subarray(page * pageBytes, Math.min(limit, (page + 1) * pageBytes));
    const stated = directory.subarray(hashes + 32 * page, hashes + 32 * (page + 1));
    assert.deepEqual(stated, createHash('sha256').update(contents).digest(), `the hash of page ${page}`);
  }
}

function checkMachO(file) {
  const dump = (what) => llvm('objdump', '--macho', what, file);
  // Zig's linker always exports its own two marks and weak symbols: libc++'s `new` and `delete`, and on x64 the type
  // information of plain function pointers.
  const unavoidable = /^(_Z(nw|na|dl|da|T[IS]P?Fv)|__dso_handle$|_mh_dylib_header$)/;
  const exported = all(dump('--exports-trie'), /^0x\w+ +_(\S+)/gm);
  assert.deepEqual(exported.filter((name) => !unavoidable.test(name)).sort(), entryPoints);
  const headers = dump('--private-headers');
  assert.deepEqual(all(headers, /LC_LOAD_DYLIB\s+cmdsize \d+\s+name (\S+)/g), ['/usr/lib/libSystem.B.dylib']);
  assertFromNode(all(dump('--bind') + dump('--lazy-bind'), /flat-namespace +_(\S+)/g));
  checkSignature(file, headers);
  return 'needs only Node-API and libSystem, and is signed ad hoc';
}

const checks = { linux: checkElf, win32: checkPortableExecutable, darwin: checkMachO };

export function checkBinary(name, file) {
  const found = checks[platforms[name].os](file, platforms[name]);
  console.log(`ok ${name} exports Node-API's entry points, and ${found}`);
}
