/** Keeps the head and the tail of a long text, and never splits a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;

  const half = Math.floor(limit / 2);
  const gap = `\n[${text.length - 2 * half} characters left out]\n`;
  return (text.slice(0, half) + gap + text.slice(text.length - half)).toWellFormed();
}

/** The start of a text, on one line. */
export function headline(text: string, limit = 120): string {
  const line = text
    .slice(0, limit * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).toWellFormed()}…`;
}

/** Names for an error message, cut short when there are many. */
export function listOf(names: readonly string[], limit = 40): string {
  if (names.length === 0) return 'none';

  const rest = names.length > limit ? ` and ${names.length - limit} more` : '';
  return names.slice(0, limit).join(', ') + rest;
}

const encoder = new TextEncoder();

export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

/** One word to a POSIX shell, whatever it holds. */
export function shellQuoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
