import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export const GATE_SLOT = 0;
export const TIP_NAME = 'tip';

/** The workspace's folders inside a run's private folder. */
export interface Layout {
  worktrees: string;
  temp: string;
  cache: string;
}

export function layoutOf(directory: string): Layout {
  const real = realPathOf(resolve(directory));
  return {
    worktrees: join(real, 'worktrees'),
    temp: join(real, 'tmp'),
    cache: join(real, 'cache'),
  };
}

export function siteName(slot: number): string {
  return slot === GATE_SLOT ? 'gate' : `slot-${slot}`;
}

export function slotNamed(name: string): number | null {
  const slot = Number(name.match(/\d+$/)?.[0] ?? GATE_SLOT);
  return siteName(slot) === name ? slot : null;
}

/** Git records worktrees by their real paths. This one need not exist yet. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
