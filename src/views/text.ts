/** Control characters, and the marks that reorder text. Tabs and newlines are not among them. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/** Text from a model, a file or a command, with nothing in it that could hide or reorder the rest. */
export function plain(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, '\uFFFD');
}
