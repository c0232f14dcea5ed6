// What an agent's work is searched for before a ref may hold it.

import { deniedPaths } from '../policy/paths.ts';
import type { Checkout, CheckoutContext } from './checkout.ts';
import { deniedAmong } from './denied/changes.ts';
import { indexLine } from './git/changes.ts';
import { treeWith } from './git/compare.ts';
import type { OwnWork } from './git/own-work.ts';
import { Leaks } from './leaks.ts';
import { concernsAbout } from './left-out.ts';
import type { Submission } from './workspace.ts';

/** Why a hand-in goes back to its author before it is committed, if it does. */
export async function objectionTo(
  { repository, includes: { secrets }, grants }: CheckoutContext,
  { root, worktree, authorship }: Checkout,
  work: OwnWork,
): Promise<Submission | null> {
  const masked = (paths: string[]) => paths.map((path) => secrets.mask(path));

  const denied = deniedAmong(work.changes, await deniedPaths(grants().deny));
  if (denied.length > 0) return { kind: 'denied', files: masked(denied.map(({ path }) => path)) };

  const leaks = await new Leaks(repository, secrets).among(work.changes, work.base, root);
  if (leaks.length > 0) {
    return { kind: 'secret', files: masked(leaks.map(({ change }) => change.path)) };
  }

  const { ignored, large, unstorable } = concernsAbout(worktree, work, authorship);
  const files = [...ignored, ...large, ...unstorable];
  if (files.length === 0) return null;

  authorship.ask(files);
  return {
    kind: 'unconfirmed',
    ignored: masked(ignored),
    large: masked(large),
    unstorable: masked(unstorable),
  };
}

/** Unfinished work may be pushed, exported or restored, so its tree has no secret and no denied change. */
export async function safeToSave(
  { repository, includes, grants }: CheckoutContext,
  { root }: Checkout,
  { tree, changes, base }: OwnWork,
): Promise<{ tree: string; hadSecrets: boolean }> {
  const search = new Leaks(repository, includes.secrets);
  const leaks = await search.among(changes, base, root);
  const denied = deniedAmong(changes, await deniedPaths(grants().deny));

  // Of two lines for one path, the later counts.
  const lines = [
    ...(await search.hiding(leaks)),
    ...denied.map(({ raw, before }) => indexLine(raw, before)),
  ];
  return {
    tree: lines.length > 0 ? await treeWith(repository, tree, lines) : tree,
    hadSecrets: leaks.length > 0,
  };
}
