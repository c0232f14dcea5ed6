import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export const CHECK_SLOT = 0;
/** A checkout that tries set-up on the base, and is removed again. */
export const TRIAL_SLOT = -1;
/** Only hooks run there. The tips of agent programs count down from it. */
export const TIP_SLOT = -2;
export const TIP_NAME = 'tip';

/** The workspace's folders inside a run's private folder. */
export interface Layout {
  worktrees: string;
  temp: string;
  cache: string;
  /** What a checkout's commands keep outside it, such as their home folder. */
  private: string;
  links: string;
}

export function layoutOf(directory: string): Layout {
  const real = realPathOf(resolve(directory));
  return {
    worktrees: join(real, 'worktrees'),
    temp: join(real, 'tmp'),
    cache: join(real, 'cache'),
    private: join(real, 'private'),
    links: join(real, 'links'),
  };
}

/** The folder of links for the run that a worktree belongs to. */
export function linksBeside(worktree: string): string {
  return resolve(worktree, '../../links');
}

export function checkoutName(slot: number): string {
  return { [CHECK_SLOT]: 'gate', [TRIAL_SLOT]: 'trial' }[slot] ?? `slot-${slot}`;
}

export function slotNamed(name: string): number | null {
  const slots = [CHECK_SLOT, TRIAL_SLOT, Number(name.match(/\d+$/)?.[0] ?? CHECK_SLOT)];
  return slots.find((slot) => checkoutName(slot) === name) ?? null;
}

/** Git records worktrees by their real paths. This one need not exist yet. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
