/**
 * Takes `items` as fast as they come, and yields the newest that has not been yielded, waiting only if there is
 * none. The last item is always yielded, and then any error is thrown. A caller that leaves early must end `items`.
 */
export async function* latestOf<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
  let waiting: Item[] = [];
  let hasEnded = false;
  let wake = (): void => {};
  async function drain(): Promise<void> {
    try {
      for await (const item of items) {
        waiting = [item];
        wake();
      }
    } finally {
      hasEnded = true;
      wake();
    }
  }
  const drained = drain();
  drained.catch(() => {});
  while (waiting.length > 0 || !hasEnded) {
    if (waiting.length > 0) yield waiting.pop() as Item;
    else await new Promise<void>((resolve) => (wake = resolve));
  }
  await drained;
}
