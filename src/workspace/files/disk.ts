// These calls are synchronous: for source files that is several times faster than the thread pool,
// and nothing else in this process can come between an edit's read and its write.
import fs from 'node:fs';
import { join, sep } from 'node:path';
import { assertOpen, type FileScope } from './denied.ts';
import { absoluteIn, confine, resolveIn } from './paths.ts';

const { O_RDONLY, O_NONBLOCK, O_NOCTTY, O_DIRECTORY, O_NOFOLLOW } = fs.constants;

const MAX_FILE_MB = 10;
/** No file of the user's or an agent's has this name, so none is overwritten. */
const DRAFT_NAME = '.partitur-draft-5f0c2e9ab47d41c3';

/**
 * A name for what was opened. On Linux it stays true even if a background command swaps a folder
 * for a link meanwhile. macOS has no such name.
 */
function pinned(descriptor: number, path: string): string {
  return process.platform === 'linux' ? `/proc/self/fd/${descriptor}` : path;
}

const realName = process.platform === 'linux' ? fs.readlinkSync : fs.realpathSync;

/** Opens a regular file that is really inside the root. The caller closes it. */
export function openFile(scope: FileScope, path: string): { descriptor: number; size: number } {
  const { root } = scope;
  const absolute = absoluteIn(root, path);

  // Without O_NONBLOCK, opening a FIFO waits for a writer.
  const descriptor = fs.openSync(absolute, O_RDONLY | O_NONBLOCK | O_NOCTTY);

  try {
    const real = confine(root, realName(pinned(descriptor, absolute), 'utf8'), path);
    assertOpen(scope, 'read', real, path);

    const stats = fs.fstatSync(descriptor);
    requireFile(stats, path);
    return { descriptor, size: stats.size };
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}

export function readBytes(scope: FileScope, path: string): Buffer {
  const { descriptor, size } = openFile(scope, path);

  try {
    if (size > MAX_FILE_MB * 2 ** 20) {
      throw new Error(
        `${path} has ${size} bytes, over the limit of ${MAX_FILE_MB} MB. ` +
          'Search it with grep, or use a command such as head or sed.',
      );
    }

    const bytes = Buffer.allocUnsafe(size);
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, size, 0));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Creates or replaces a file, and the folders above it. */
export function writeBytes(scope: FileScope, path: string, bytes: Buffer): void {
  const { root } = scope;
  const inside = resolveIn(root, path);
  assertOpen(scope, 'edit', inside, path);

  const descend = (folder: string, [name = '', ...below]: string[]): void => {
    const descriptor = fs.openSync(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

    try {
      const here = pinned(descriptor, folder);
      const next = join(here, name);

      if (below.length === 0) {
        replaceFile(here, name || '.', bytes, path);
      } else {
        if (!fs.existsSync(next)) fs.mkdirSync(next);
        descend(next, below);
      }
    } finally {
      fs.closeSync(descriptor);
    }
  };

  descend(fs.realpathSync.native(root), inside.split(sep));
}

/** By renaming a draft, so that a full disk loses nothing and a hard link's twin stays as it is. */
function replaceFile(folder: string, name: string, bytes: Buffer, path: string): void {
  const target = `${folder}/${name}`;
  const draft = `${folder}/${DRAFT_NAME}`;

  const before = fs.lstatSync(target, { throwIfNoEntry: false });
  if (before) requireFile(before, path);

  fs.rmSync(draft, { force: true });
  const descriptor = fs.openSync(draft, 'wx');

  try {
    fs.writeFileSync(descriptor, bytes);
    if (before) fs.fchmodSync(descriptor, before.mode);
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

function requireFile(stats: fs.Stats, path: string): void {
  if (stats.isDirectory()) throw new Error(`${path} is a folder. List its files with glob.`);
  if (!stats.isFile()) throw new Error(`${path} is not a regular file. Choose another path.`);
}
