import { extname } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import { deniedPaths } from '../../policy/paths.ts';
import { piecesOf } from './blobs.ts';
import { type Change, indexLine, isAbsent, isFile } from './changes.ts';
import { attributesAt, changesBetween, treeWith } from './compare.ts';
import { isLockfile } from './lockfiles.ts';
import { type Repository, readAt } from './repository.ts';
import { fields, gitBytes } from './run.ts';
import {
  AS_TEXT,
  headerAndHunks,
  isBinary,
  SAMPLE_LENGTH,
  sectionsOf,
  withoutNuls,
} from './text-diff.ts';

/** A change as a reviewer gets it. Nothing in the change itself decides what is left out. */

export interface FilePatch {
  file: string;
  header: string;
  hunks: string;
}

export interface LeftOut {
  file: string;
  /**
   * An `unreadable` file has binary content under a name that does not say so, or lines in an
   * unknown encoding, and then also a patch. A rule of the user's keeps a `denied` one from agents.
   */
  reason: 'generated' | 'binary' | 'unreadable' | 'denied';
}

/** Whether a review is incomplete without it. */
export function isMissed({ reason }: LeftOut): boolean {
  return reason === 'unreadable' || reason === 'denied';
}

export interface Reviewable {
  patches: FilePatch[];
  leftOut: LeftOut[];
}

export type ReadAt = (commit: string, file: string) => Promise<string | null>;

/** Reads the files that a finding may quote. To check a quote would confirm a guess at a denied one. */
export function quotableIn(repository: Repository, deny: () => readonly string[]): ReadAt {
  return async (commit, file) =>
    (await deniedPaths(deny())).ruleAgainst('read', file) ? null : readAt(repository, commit, file);
}

const DIFF = ['diff-tree', '-r', '--find-renames', '--ignore-submodules=none'];

/** A string holds little more than twice this. */
const LONGEST_PATCH = 200_000_000;

function contentOf({ before, after }: Change) {
  return isAbsent(after) ? before : after;
}

async function binaryBlobs(repository: Repository, changes: Change[]): Promise<Set<string>> {
  const ids = new Set(changes.map(contentOf).flatMap((entry) => (isFile(entry) ? entry.id : [])));
  const binary = new Set<string>();
  let blob = { id: '', start: Buffer.alloc(0) };

  for await (const { id, piece } of piecesOf(repository, [...ids])) {
    if (id !== blob.id) blob = { id, start: Buffer.alloc(0) };
    if (blob.start.length >= SAMPLE_LENGTH) continue;

    blob.start = Buffer.concat([blob.start, piece]);
    if (isBinary(blob.start.toString('utf8', 0, SAMPLE_LENGTH))) binary.add(id);
    else binary.delete(id);
  }
  return binary;
}

async function reasonsToLeaveOut(
  repository: Repository,
  base: string,
  changes: Change[],
  deny: readonly string[],
) {
  const paths = changes.map(({ path }) => path);
  const [{ default: extensions }, binary, [generated, diff], denied] = await Promise.all([
    import('binary-extensions'),
    binaryBlobs(repository, changes),
    attributesAt(repository, base, ['linguist-generated', 'diff'], paths),
    deniedPaths(deny),
  ]);

  return changes.map((change): LeftOut['reason'] | undefined => {
    const { path, after } = change;
    const marked = generated?.get(path) ?? 'unspecified';
    const isMarked = marked === 'unspecified' ? isLockfile(path) : ['set', 'true'].includes(marked);
    // A link or a submodule under such a name brings in something else.
    if (isMarked && isFile(contentOf(change))) return 'generated';

    if (!binary.has(contentOf(change).id)) {
      return denied.ruleAgainst('read', path) ? 'denied' : undefined;
    }

    const isExpected =
      extensions.includes(extname(path).slice(1).toLowerCase()) || diff?.get(path) === 'unset';
    return isExpected || isAbsent(after) ? 'binary' : 'unreadable';
  });
}

/** Both sides lose the files. To put the old ones back could displace a new folder of the same name. */
async function without(repository: Repository, tree: string, changes: Change[]): Promise<string> {
  const lines = changes.map(({ raw, after }) =>
    indexLine(raw, { mode: '0', id: '0'.repeat(after.id.length) }),
  );
  return lines.length > 0 ? treeWith(repository, tree, lines) : tree;
}

/** The path that each section of the patch is about. A file that becomes a link has two. */
function pathsOfSections(nameStatus: string): string[] {
  const items = fields(nameStatus).values();
  const paths: string[] = [];

  for (const status of items) {
    if (status.startsWith('R')) items.next();
    const path = items.next().value ?? '';
    paths.push(...(status === 'T' ? [path, path] : [path]));
  }
  return paths;
}

/** Fewer could be a byte order mark, or a short word with accents. */
const LEAST_UNDECODED = 4;

/** Whether it adds a line that is mostly not UTF-8, so that a reviewer sees only that it is there. */
function addsUndecodedLine({ hunks }: FilePatch): boolean {
  if (!hunks.includes('\uFFFD')) return false;

  return hunks.split('\n').some((line) => {
    const undecoded = line.match(/\uFFFD/g)?.length ?? 0;
    const shown = line.replace(/\s/g, '').length;
    return line.startsWith('+') && undecoded >= LEAST_UNDECODED && undecoded > shown / 2;
  });
}

/** `base` may be a tree. `deny` has the user's rules, with paths from the repository's root. */
export async function reviewableDiff(
  repository: Repository,
  base: string,
  head: string,
  deny: readonly string[] = [],
): Promise<Reviewable> {
  const changes = await changesBetween(repository, base, head);
  const reasons = await reasonsToLeaveOut(repository, base, changes, deny);
  const leftOut = changes.flatMap(({ path: file }, position) => {
    const reason = reasons[position];
    return reason ? { file, reason } : [];
  });

  const hidden = changes.filter((_, position) => reasons[position]);
  const trees = await Promise.all([base, head].map((side) => without(repository, side, hidden)));
  const diff = (...flags: string[]) =>
    gitBytes(repository.root, ['-c', 'core.quotePath=false', ...DIFF, ...flags, ...trees]);
  const [names, patch] = await Promise.all([diff('--name-status', '-z'), diff('-p', ...AS_TEXT)]);

  if (patch.length > LONGEST_PATCH) {
    throw new UsageError('The change is too large to review. Review fewer commits at a time.');
  }
  const paths = pathsOfSections(String(names));
  const patches = sectionsOf(String(patch)).map((section, position) => {
    const [header, hunks] = headerAndHunks(section);
    return { file: paths[position] ?? '', header, hunks: withoutNuls(hunks) };
  });
  for (const { file } of patches.filter(addsUndecodedLine)) {
    leftOut.push({ file, reason: 'unreadable' });
  }
  return { patches, leftOut };
}
