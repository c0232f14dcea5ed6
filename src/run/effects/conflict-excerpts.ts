import { randomUUID } from 'node:crypto';
import type { Lease } from '../../../machines/shared/work.ts';
import type { WorkspaceCall } from '../../workspace/workspace.ts';
import type { EffectContext } from './context.ts';

const MOST_FILES = 10;
const MOST_HUNKS_A_FILE = 10;
const MOST_CHARACTERS = 16_000;
const LINES_AROUND = 3;

type Read = (call: WorkspaceCall) => Promise<string>;

/** Every conflict of a file, as `read_file` shows it, or null if they cannot all be shown. */
async function excerptOf(path: string, read: Read): Promise<string | null> {
  const found = await read({ name: 'grep', input: { pattern: '^(<{7,}|>{7,}) ', path } });
  const markers = found.split('\n').map((line) => /^:(\d+):([<>])/.exec(line.slice(path.length)));
  const sides = markers.map((marker) => marker?.[2] ?? '?').join('');
  if (!/^(<>)+$/.test(sides) || sides.length > 2 * MOST_HUNKS_A_FILE) return null;

  const hunks: string[] = [];
  for (let index = 0; index < markers.length; index += 2) {
    const offset = Math.max(1, Number(markers[index]?.[1]) - LINES_AROUND);
    const limit = Number(markers[index + 1]?.[1]) + LINES_AROUND - offset + 1;
    const page = await read({ name: 'read_file', input: { path, offset, limit, numbered: true } });
    const lines = page.match(/^\d+\t.*\n?/gm) ?? [];
    if (!lines.some((line) => line.startsWith(`${markers[index + 1]?.[1]}\t`))) return null;

    hunks.push(lines.join('').trimEnd());
  }
  return hunks.join('\n...\n');
}

/**
 * Spares the author the call that would find and read its conflicts. They are read with the agents'
 * own tools, so the user's rules and masks hold, on a worker too.
 */
export async function conflictExcerpts(
  lease: Lease,
  conflicts: string[],
  { workspace, signal }: EffectContext,
) {
  const read: Read = async (call) =>
    (await workspace.runTool(randomUUID(), { lease }, call, signal)).text;

  const excerpts: { file: string; text: string }[] = [];
  let room = MOST_CHARACTERS;

  for (const file of conflicts.slice(0, MOST_FILES)) {
    const text = await excerptOf(file, read);
    if (text === null || text.length > room) continue;

    room -= text.length;
    excerpts.push({ file, text });
  }
  return excerpts;
}
