// Python's pickle, protocols 2 to 5, as a parser of data. A pickle is a program for a stack machine, which may name
// any function and call it. Here a name means only what the caller's table says. Dicts become Maps, and tuples, lists
// and sets become arrays.
import { damaged } from '../bytes.ts';

/** A name from a Python module. If it can be called, `call` makes the data that stands for the result. */
export class Global {
  constructor(
    readonly name: string,
    readonly call?: (values: unknown[]) => unknown,
  ) {}
}

/** Stands for an object of any class, or for the result of any call. It takes items, as a subclass of dict would. */
export class Instance extends Map<unknown, unknown> {
  /** Usually a Map of its attributes. */
  state: unknown;

  constructor(readonly type: string) {
    super();
  }
}

export interface PickleRules {
  /** Throws for a name that is not allowed. */
  findGlobal(name: string): Global;
  /** What an object that is stored outside the pickle stands for. */
  loadPersistent(id: unknown): unknown;
}

export const maxPickleBytes = 2 ** 24;
/** With the bytes, this bounds time and memory. A detector with its optimiser takes about 50,000. */
const maxSteps = 1_000_000;

/** Text from the file, short enough for a message. */
export const excerpt = (text: string): string => (text.length > 100 ? `${text.slice(0, 100)}…` : text);

export const tooComplex = (): Error =>
  new Error("it holds too much besides tensors. Save the model's `state_dict()` alone.");

const malformed = (problem: string): Error => damaged(`its pickle ${problem}`);

/** Reads the pickles that follow one another in `bytes`. */
export class Unpickler {
  /** The first byte that has not been read. */
  position = 0;
  #steps = 0;
  #stack: unknown[] = [];
  /** The stacks that each mark has set aside. */
  #marked: unknown[][] = [];
  readonly #memo = new Map<number, unknown>();

  constructor(
    private readonly bytes: Buffer,
    private readonly rules: PickleRules,
  ) {}

  next(): unknown {
    const stop = 0x2e;
    [this.#stack, this.#marked] = [[], []];
    this.#memo.clear();
    for (let code = this.#unsigned(1); code !== stop; code = this.#unsigned(1)) {
      const operation = this.#operations[code];
      if (!operation) throw malformed(`has the unknown instruction 0x${code.toString(16)}`);
      this.#spend(1);
      operation();
    }
    return this.#pop();
  }

  /** By the codes of Python's `pickle` module, whose names follow them. */
  readonly #operations: Record<number, (() => unknown) | undefined> = {
    128: () => this.#take(1), // PROTO
    149: () => this.#take(8), // FRAME
    40: () => this.#mark(), // MARK
    48: () => this.#pop(), // POP
    49: () => this.#popMarked(), // POP_MARK

    78: () => this.#push(null), // NONE
    136: () => this.#push(true), // NEWTRUE
    137: () => this.#push(false), // NEWFALSE
    74: () => this.#push(this.#take(4).readInt32LE()), // BININT
    75: () => this.#push(this.#unsigned(1)), // BININT1
    77: () => this.#push(this.#unsigned(2)), // BININT2
    73: () => this.#push(Number(this.#line())), // INT, which Python 2 writes for a wide one
    138: () => this.#push(this.#long()), // LONG1
    71: () => this.#push(this.#take(8).readDoubleBE()), // BINFLOAT
    140: () => this.#push(this.#sized(1).toString()), // SHORT_BINUNICODE
    88: () => this.#push(this.#sized(4).toString()), // BINUNICODE
    85: () => this.#push(this.#sized(1).toString()), // SHORT_BINSTRING
    84: () => this.#push(this.#sized(4).toString()), // BINSTRING
    67: () => this.#push(this.#sized(1)), // SHORT_BINBYTES
    66: () => this.#push(this.#sized(4)), // BINBYTES
    150: () => this.#push(this.#take(Number(this.#take(8).readBigUInt64LE()))), // BYTEARRAY8

    41: () => this.#push([]), // EMPTY_TUPLE
    93: () => this.#push([]), // EMPTY_LIST
    143: () => this.#push([]), // EMPTY_SET
    125: () => this.#push(new Map()), // EMPTY_DICT
    133: () => this.#push(this.#popLast(1)), // TUPLE1
    134: () => this.#push(this.#popLast(2)), // TUPLE2
    135: () => this.#push(this.#popLast(3)), // TUPLE3
    116: () => this.#push(this.#popMarked()), // TUPLE
    145: () => this.#push(this.#popMarked()), // FROZENSET
    97: () => this.#append(this.#popLast(1)), // APPEND
    101: () => this.#append(this.#popMarked()), // APPENDS
    144: () => this.#append(this.#popMarked()), // ADDITEMS
    115: () => this.#setItems(this.#popLast(2)), // SETITEM
    117: () => this.#setItems(this.#popMarked()), // SETITEMS

    113: () => this.#remember(this.#unsigned(1)), // BINPUT
    114: () => this.#remember(this.#unsigned(4)), // LONG_BINPUT
    148: () => this.#remember(this.#memo.size), // MEMOIZE
    104: () => this.#recall(this.#unsigned(1)), // BINGET
    106: () => this.#recall(this.#unsigned(4)), // LONG_BINGET

    99: () => this.#pushGlobal([this.#line(), this.#line()]), // GLOBAL
    147: () => this.#pushGlobal(this.#popLast(2)), // STACK_GLOBAL
    82: () => this.#call(), // REDUCE
    129: () => this.#call(), // NEWOBJ
    98: () => this.#setState(this.#pop()), // BUILD
    81: () => this.#push(this.rules.loadPersistent(this.#pop())), // BINPERSID
  };

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > maxSteps) throw tooComplex();
  }

  #take(length: number): Buffer {
    if (length > this.bytes.length - this.position) {
      throw this.bytes.length >= maxPickleBytes ? tooComplex() : malformed('is cut short');
    }
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  #unsigned(width: number): number {
    return this.#take(width).readUIntLE(0, width);
  }

  /** Bytes that follow their number, which is `width` bytes wide. */
  #sized(width: number): Buffer {
    return this.#take(this.#unsigned(width));
  }

  #line(): string {
    const end = this.bytes.indexOf('\n', this.position);
    return this.#take(end < 0 ? Infinity : end + 1 - this.position)
      .subarray(0, -1)
      .toString();
  }

  /** Past 2⁵³ it is rounded. No size or offset is that large. */
  #long(): number {
    const bytes = this.#sized(1);
    return bytes.reduceRight(
      (value, byte, at) => 256 * value + (at === bytes.length - 1 ? bytes.readInt8(at) : byte),
      0,
    );
  }

  #push(value: unknown): void {
    this.#stack.push(value);
  }

  #popLast(count: number): unknown[] {
    if (this.#stack.length < count) throw malformed('takes from an empty stack');
    return this.#stack.splice(-count);
  }

  #pop(): unknown {
    return this.#popLast(1)[0];
  }

  #mark(): void {
    this.#marked.push(this.#stack);
    this.#stack = [];
  }

  #popMarked(): unknown[] {
    const [items, before] = [this.#stack, this.#marked.pop()];
    if (!before) throw malformed('ends a list that it never began');
    this.#stack = before;
    return items;
  }

  #append(items: unknown[]): void {
    const list = this.#stack.at(-1);
    if (!Array.isArray(list)) throw malformed('appends to what is not a list');
    for (const item of items) list.push(item);
  }

  #setItems(items: unknown[]): void {
    const map = this.#stack.at(-1);
    if (!(map instanceof Map) || items.length % 2 !== 0) throw malformed('has a malformed dict');
    for (let at = 0; at < items.length; at += 2) {
      // Maps compare long texts of one length in full, so many such keys would take quadratic time.
      const key = items[at];
      if (typeof key === 'string') this.#spend(key.length >> 6);
      map.set(key, items[at + 1]);
    }
  }

  #setState(state: unknown): void {
    const target = this.#stack.at(-1);
    if (target instanceof Instance) target.state = state;
  }

  #remember(key: number): void {
    this.#memo.set(key, this.#stack.at(-1));
  }

  #recall(key: number): void {
    if (!this.#memo.has(key)) throw malformed('refers to a value that it never stored');
    this.#push(this.#memo.get(key));
  }

  #pushGlobal(parts: unknown[]): void {
    if (!parts.every((part) => typeof part === 'string')) throw malformed('has a malformed name');
    this.#push(this.rules.findGlobal(parts.map(excerpt).join('.')));
  }

  #call(): void {
    const [callee, values] = this.#popLast(2);
    // dill names a type by a call, and then calls the result.
    if (callee instanceof Instance) {
      this.#push(new Instance(callee.type));
      return;
    }
    if (!(callee instanceof Global && callee.call && Array.isArray(values))) {
      throw malformed('calls what is not a function');
    }
    // A call may copy its first argument, and the same long list can be passed many times.
    this.#spend(Array.isArray(values[0]) ? values[0].length : 0);
    this.#push(callee.call(values));
  }
}
