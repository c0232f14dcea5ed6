export interface DiffLine {
  kind: 'file' | 'note' | 'added' | 'removed' | 'same';
  text: string;
  /** Its number in the new file. */
  line?: number;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

/** Git's patch as rows to show. Headers that only repeat the file's name are left out. */
export function parseDiff(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  // Undefined in a file's header, where `+++` and `---` are not changes.
  let line: number | undefined;

  for (const text of patch.split('\n')) {
    const kind = KINDS[text.charAt(0)];

    if (text.startsWith('diff --git ')) {
      line = undefined;
      lines.push({
        kind: 'file',
        text: /^diff --git a\/(.+) b\/\1$/.exec(text)?.[1] ?? text.slice(11),
      });
    } else if (text.startsWith('@@')) {
      line = Number(/\+(\d+)/.exec(text)?.[1]);
      lines.push({ kind: 'note', text });
    } else if (kind && line !== undefined) {
      lines.push(kind === 'removed' ? { kind, text } : { kind, text, line: line++ });
    } else if (text && !/^(index|---|\+\+\+) /.test(text)) {
      lines.push({ kind: 'note', text });
    }
  }

  return lines;
}
