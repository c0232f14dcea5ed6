/**
 * Git hides a file from a diff if an attribute says so, or if it has one NUL byte. The author of a
 * change controls both. So git is told that all is text, and content alone says what is not.
 */

export const AS_TEXT = ['--text', '--no-ext-diff', '--no-textconv'];

/** Control characters that text does not have, and what stands for bytes that are not UTF-8. */
const NOT_TEXT = /[^\P{Cc}\0\t\n\r\f]|\uFFFD/gu;
const MOST_NOT_TEXT = 0.1;

/** As much as git itself looks at. */
export const SAMPLE_LENGTH = 8_000;

/** Judged by its start. NULs apart, UTF-16 and source code with a stray NUL still read as text. */
export function isBinary(content: string): boolean {
  const sample = content.slice(0, SAMPLE_LENGTH);
  const rest = sample.replaceAll('\0', '');
  if (rest.length === sample.length) return false;

  // A byte order mark of UTF-16 counts as two.
  const strange = (rest.match(NOT_TEXT)?.length ?? 0) - 2;
  return rest.length === 0 || strange > MOST_NOT_TEXT * rest.length;
}

/** A NUL is shown as its symbol, but for those of UTF-16, which has one for each ASCII letter. */
export function withoutNuls(text: string): string {
  return text.replace(/\0(?=[^\0]\0)|(?<=\0[^\0])\0/g, '').replaceAll('\0', '␀');
}

/** Git's output, cut before the header of each file or commit. No line of content can pass for one. */
export function sectionsOf(patch: string): string[] {
  return patch.split(/(?<=\n)(?=diff --(?:git|cc) |commit [0-9a-f]{40})/).filter(Boolean);
}

/** A file's section as its header, and its hunks if it has any. */
export function headerAndHunks(section: string): [header: string, hunks: string] {
  const cut = section.indexOf('\n@@') + 1 || section.length;
  return [section.slice(0, cut), section.slice(cut)];
}

/** What git printed with `AS_TEXT`, less the content of files that really are binary. */
export function readablePatch(patch: string): string {
  const sections = sectionsOf(patch).map(headerAndHunks);

  return sections
    .map(([header, hunks]) =>
      isBinary(hunks.slice(hunks.indexOf('\n')))
        ? `${header}[Binary content, not shown]\n`
        : header + withoutNuls(hunks),
    )
    .join('');
}
