import { extname } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { DeniedPaths } from '../../policy/paths.ts';
import { piecesOf } from './blobs.ts';
import { type Change, indexLine, isAbsent, isFile } from './changes.ts';
import { attributesAt, changesBetween, treeWith } from './compare.ts';
import { isLockfile } from './lockfiles.ts';
import type { Repository } from './repository.ts';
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
  /** An `unreadable` file has binary content under a name that does not say so. */
  reason: 'denied' | 'generated' | 'binary' | 'unreadable';
}

export interface Reviewable {
  patches: FilePatch[];
  leftOut: LeftOut[];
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

async function reasonsToLeaveOut(repository: Repository, base: string, changes: Change[]) {
  const paths = changes.map(({ path }) => path);
  const [{ default: extensions }, binary, [generated, diff]] = await Promise.all([
    import('binary-extensions'),
    binaryBlobs(repository, changes),
    attributesAt(repository, base, ['linguist-generated', 'diff'], paths),
  ]);

  return changes.map((change): LeftOut['reason'] | undefined => {
    const { path, after } = change;
    const marked = generated?.get(path) ?? 'unspecified';
    if (marked === 'unspecified' ? isLockfile(path) : ['set', 'true'].includes(marked)) {
      return 'generated';
    }
    if (!binary.has(contentOf(change).id)) return undefined;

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

/** `base` may be a tree. */
export async function reviewableDiff(
  repository: Repository,
  base: string,
  head: string,
  denied?: DeniedPaths,
): Promise<Reviewable> {
  const changes = await changesBetween(repository, base, head);
  const usual = await reasonsToLeaveOut(repository, base, changes);
  const reasons = changes.map(({ path }, position) =>
    denied?.ruleAgainst('read', path) ? ('denied' as const) : usual[position],
  );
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
  return { patches, leftOut };
}
