/** A quoted string, or a run of characters with no space or quote. */
const PIECE = `'[^']*'|"[^"]*"|[^\\s'"]`;
const WORD = new RegExp(`(?:${PIECE})+`, 'g');
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** Joins words for matching. No word holds it, so `"npm test"` is not `npm test`. */
const BREAK = '\0';

/** Why `text` cannot be a pattern, if it cannot. */
export function faultIn(text: string): string | undefined {
  const unquoted = text.replace(QUOTED, '');

  if (text.trim() === '') return 'its pattern is empty. Leave out the brackets to cover everything';
  if (/['"]/.test(unquoted)) return 'a quote is not closed. Close it';
  if (/[;&|<>\n]/.test(unquoted)) {
    return 'a pattern is one command, with no operator or redirect. Give each command a rule';
  }

  return undefined;
}

/** The words of a pattern, without their quotes. A final `:*` means the same as ` *`. */
export function wordsOf(text: string): string[] {
  const words = text.trim().replace(/:\*$/, ' *').match(WORD) ?? [];
  return words.map((word) => word.replace(QUOTED, '$1$2'));
}

/** A text's words and operators, however it is spaced. */
export function tokensOf(text: string): string[] {
  return text.match(/[;&|<>(){}]|[^\s;&|<>(){}]+/g) ?? [];
}

/** `*` stands for any text, and as the last word also for no further words. */
export function matches(pattern: string[], words: string[]): boolean {
  const text = words.join(BREAK);
  const fits = (some: string[]) => matchesWildcards(some.join(BREAK).split('*'), text);

  return fits(pattern) || (pattern.at(-1) === '*' && fits(pattern.slice(0, -1)));
}

/** Not a regular expression, which could backtrack for ever on a long command. */
function matchesWildcards([head = '', ...rest]: string[], text: string): boolean {
  const tail = rest.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;

  let at = head.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }

  return text.slice(at).endsWith(tail);
}
