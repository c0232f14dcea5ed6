/**
 * Makes a function for one key out of one for many. Keys that are asked for in the same turn of the
 * event loop share a call of `answer`, which returns a result for each, in order.
 */
export function batched<Key, Result>(
  answer: (keys: Key[]) => Promise<Result[]>,
): (key: Key) => Promise<Result> {
  let open: { keys: Key[]; results: Promise<Result[]> } | undefined;

  function begin() {
    const keys: Key[] = [];
    const results = new Promise((resolve) => setImmediate(resolve)).then(() => {
      open = undefined;
      return answer(keys);
    });
    return { keys, results };
  }

  return async (key) => {
    open ??= begin();
    const position = open.keys.push(key) - 1;
    return (await open.results)[position] as Result;
  };
}
