import type { Repository } from './repository.ts';
import { GitError, streamGit } from './run.ts';

/** Reads blobs with one process, in pieces, so that none need fit in memory. */
export async function* piecesOf(
  { root }: Pick<Repository, 'root'>,
  ids: string[],
): AsyncGenerator<{ id: string; piece: Buffer }> {
  if (ids.length === 0) return;

  const { input, output, ended } = streamGit(root, ['cat-file', '--batch', '--buffer']);
  input.end(`${ids.join('\n')}\n`);

  let rest = Buffer.alloc(0);
  let id = '';
  /** Bytes still to come of this blob, and of the newline after it. */
  let left = 0;
  let count = 0;

  for await (const chunk of output) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length > 0) {
      if (left > 0) {
        yield { id, piece: rest.subarray(0, left - 1) };
        [left, rest] = [Math.max(0, left - rest.length), rest.subarray(left)];
        continue;
      }

      const end = rest.indexOf('\n');
      if (end === -1) break;

      const [name = '', type, size] = rest.toString('latin1', 0, end).split(' ');
      rest = rest.subarray(end + 1);
      if (type !== 'blob') continue;

      [id, left] = [name, Number(size) + 1];
      count += 1;
    }
  }

  await ended;
  if (count < ids.length) throw new GitError(`Git cannot read an object in ${root}.`);
}

/** The content of each of these blobs, in their order. */
export async function blobsOf(
  repository: Pick<Repository, 'root'>,
  ids: string[],
): Promise<Buffer[]> {
  const pieces = new Map(ids.map((id) => [id, [] as Buffer[]]));
  for await (const { id, piece } of piecesOf(repository, [...pieces.keys()])) {
    pieces.get(id)?.push(piece);
  }
  return ids.map((id) => Buffer.concat(pieces.get(id) ?? []));
}
