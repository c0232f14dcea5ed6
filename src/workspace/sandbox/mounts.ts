import * as fs from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';

/** One of bubblewrap's mount options. Its last word is the path in the sandbox. */
export type Mount = [flag: string, ...paths: string[]];

const targetOf = (mount: Mount): string => mount.at(-1) ?? '';

/** A path as given and with its links resolved. Git records real paths, so both must be there. */
export function spellings(path: string): string[] {
  return fs.existsSync(path) ? [...new Set([path, fs.realpathSync.native(path)])] : [path];
}

/**
 * Orders mounts from the outside in, and makes those safe that lie in a folder of the run's. Bubblewrap
 * follows links on the way to a mount point, while it can still see the host. So each folder on
 * that way becomes a mount point too, which no command can swap for a link.
 */
export function nested(mounts: Mount[]): Mount[] {
  const depthOf = (mount: Mount) => targetOf(mount).split(sep).length;
  const placed: Mount[] = [];
  const byTarget = new Map<string, Mount>();
  const around = (path: string): Mount | undefined =>
    byTarget.get(path) ?? (path === dirname(path) ? undefined : around(dirname(path)));

  const place = (mount: Mount): void => {
    const target = targetOf(mount);
    const [flag, source = '', outer = ''] = around(dirname(target)) ?? [];

    if (flag === '--bind' || flag === '--ro-bind') {
      const point = join(source, relative(outer, target));
      if (dirname(target) !== outer) {
        makeFolder(dirname(point), source);
        place([flag, dirname(point), dirname(target)]);
      }
      if (!fits(point, mount)) fs.rmSync(point, { recursive: true, force: true });
      if (flag === '--ro-bind') makePoint(point, mount);
    }
    placed.push(mount);
    byTarget.set(resolve(target), mount);
  };

  for (const mount of mounts.toSorted((a, b) => depthOf(a) - depthOf(b))) place(mount);
  return placed;
}

/** Whether bubblewrap can mount on what is at `point`, without being led elsewhere. */
function fits(point: string, [, source = '', target]: Mount): boolean {
  const found = fs.lstatSync(point, { throwIfNoEntry: false });
  const wantsFile =
    target !== undefined && fs.statSync(source, { throwIfNoEntry: false })?.isFile();

  return !found || (wantsFile ? found.isFile() : found.isDirectory());
}

/** Bubblewrap cannot make one itself in a folder that it has mounted read-only. */
function makePoint(point: string, [, source = '']: Mount): void {
  const stats = fs.statSync(source, { throwIfNoEntry: false });
  if (!stats || fs.existsSync(point)) return;

  if (stats.isFile()) fs.writeFileSync(point, '', { flag: 'wx' });
  else fs.mkdirSync(point);
}

/** Makes `path` a real folder below `root`, in place of any link or file on the way. */
export function makeFolder(path: string, root: string): void {
  if (path === root) return;
  makeFolder(dirname(path), root);

  if (fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  fs.rmSync(path, { force: true });
  fs.mkdirSync(path);
}
