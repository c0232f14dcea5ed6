import { posix } from 'node:path';
import * as z from 'zod';
import type { JournalRecord } from '../../kernel/record.ts';
import type { CallPart } from '../../model/conversation.ts';
import { callsOf, readReply } from '../../model/reply.ts';

const inputSchema = z.object({ path: z.coerce.string().nullish() });

const HEADER = /^diff --git "?a\/(.+?)"? "?b\/(.+?)"?$/gm;
const GAP = /\n\[\d+ characters left out\]\n/;

/** Git writes a byte outside ASCII as an octal escape. */
function unquoted(path: string): string {
  if (!path.includes('\\')) return path;

  const bytes = path.replace(
    /\\([0-7]{3})|\\(["\\])/g,
    (_, octal, mark) => mark ?? String.fromCharCode(Number.parseInt(octal, 8)),
  );
  return Buffer.from(bytes, 'latin1').toString();
}

function filesShownBy({ name, input }: CallPart, text: string): string[] {
  if (name !== 'read_file' && name !== 'git_read') return [];

  const { path } = inputSchema.parse(input);
  const asked = path ? [posix.normalize(path)] : [];
  if (name === 'read_file') return asked;

  // A long diff loses its middle, and with it the end of the file that comes before the gap.
  const [head = '', tail] = text.split(GAP);
  const before = [...head.matchAll(HEADER)];
  const whole = tail === undefined ? before : [...before.slice(0, -1), ...tail.matchAll(HEADER)];

  const named = whole.flatMap(([, from = '', to = '']) => [from, to].map(unquoted));
  return before.length > 0 ? [...asked, ...named] : [];
}

/** The files whose text or diff reached a reviewer, or a reviewer's subagent. */
export async function filesRead(batches: AsyncIterable<JournalRecord[]>): Promise<Set<string>> {
  const read = new Set<string>();
  const rounds = new Map<string, { calls: CallPart[]; shown: string[] }>();

  for await (const records of batches) {
    for (const { agent, entry } of records.flatMap(({ entries = [] }) => entries)) {
      const round = rounds.get(agent);

      if (entry.kind === 'result') {
        const call = round?.calls.find(({ id }) => id === entry.call);
        if (call && !entry.isError) round?.shown.push(...filesShownBy(call, entry.text));
      } else if (entry.kind === 'reply') {
        // Only the next reply shows that the results were seen.
        for (const file of round?.shown ?? []) read.add(file);

        rounds.set(agent, { calls: callsOf(readReply(entry.content)), shown: [] });
      }
    }
  }
  return read;
}
