/** Control characters, and the marks that reorder text. Tabs and newlines are not among them. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/** Text from a model, a file or a command, with nothing in it that could hide or reorder the rest. */
export function plain(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, '\uFFFD');
}

/** For text that is about to be approved: what would be invisible is spelled out. */
export function revealed(text: string): string {
  return text.replace(/[^\P{C}\n]|[\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu, (character) =>
    character === '\t' ? '\\t' : `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
