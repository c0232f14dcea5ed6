import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The markers of our own merges, so that a file about conflicts is not taken for one. */
const MARKER = /^(<{7,} refs\/partitur\/|[<>]{7,} [0-9a-f]{40})/m;

/** Those of these files in a worktree that still have a conflict. */
export function withMarkers(root: string, paths: string[]): string[] {
  return paths.filter((path) => {
    const file = join(root, path);
    const isFile = lstatSync(file, { throwIfNoEntry: false })?.isFile();
    return isFile && MARKER.test(readFileSync(file, 'latin1'));
  });
}
