/** An escaped backslash, or the escape that `JSON.stringify` writes for half a character. */
const BACKSLASH_OR_SURROGATE = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;

/** JSON with no lone surrogate in any key or value: the API refuses a request that holds one. */
export function wellFormedJson(value: unknown): string {
  return JSON.stringify(value).replace(BACKSLASH_OR_SURROGATE, (found) =>
    found === '\\\\' ? found : '\ufffd',
  );
}
