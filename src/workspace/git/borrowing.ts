import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { configText } from './config.ts';
import { borrowedBy } from './stores.ts';

/** Marks a git folder as one that the runtime made. */
export const MARKER = 'partitur';

/** Every file, with the bytes that were committed, however the user's own checkout is set up. */
export const CHECKOUT_SETTINGS = {
  'core.autocrlf': 'false',
  'core.safecrlf': 'false',
  'core.sparseCheckout': 'false',
  'core.splitIndex': 'false',
  'core.ignoreStat': 'false',
  'submodule.recurse': 'false',
};

/** Where the user's folder keeps its refs and its files says nothing of this one. */
const OF_THE_ORIGINAL = /^\s*(refstorage|worktree)\s*=.*$/gim;

const OVERRIDES = configText(
  Object.entries({
    ...CHECKOUT_SETTINGS,
    'core.bare': 'false',
    'core.fsmonitor': 'false',
    // Nobody is there to write a message.
    'core.editor': 'true',
    'gc.auto': '0',
  }).map(([name, value]) => ({ name, value })),
);

export interface Borrowing {
  /** The link to the user's git folder. */
  store: string;
  /** The text of its `config`. */
  config: string;
  filters: string[];
  head: string;
  /** As `show-ref` prints them. */
  refs?: string;
  /** The index to copy. */
  index?: string;
}

/**
 * Writes a git folder that borrows the user's objects and has all else to itself, as a clone made
 * with `--shared` does. Whatever is written there changes nothing of the user's.
 */
export function writeBorrowingGit(folder: string, borrowing: Borrowing): void {
  const { store, config, filters, head, refs = '', index } = borrowing;
  const write = (name: string, text: string) => fs.writeFileSync(join(folder, name), text);
  const copy = (from: string, name: string) => {
    // Git compares the index's own time with those of the files.
    if (fs.existsSync(from))
      fs.cpSync(from, join(folder, name), { preserveTimestamps: true, dereference: true });
  };

  for (const name of ['objects/info', 'objects/pack', 'refs/heads', 'refs/tags', 'hooks', 'info']) {
    fs.mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  }
  write(MARKER, '');
  write('packed-refs', refs.replace(/^\w+ (HEAD|refs\/stash)\n/gm, ''));
  write(
    'objects/info/alternates',
    `${[join(store, 'objects'), ...borrowedBy(store)].join('\n')}\n`,
  );
  write('config', `${config.replace(OF_THE_ORIGINAL, '')}\n${OVERRIDES}`);

  for (const name of ['shallow', 'info/exclude', 'info/attributes']) copy(join(store, name), name);
  if (index) copy(index, 'index');
  linkFilterState(folder, store, filters);
  // Last, since git takes a folder with a HEAD for complete.
  write('HEAD', `${head}\n`);
}

/**
 * A filter keeps its keys in a folder of its own name, and git-crypt looks for that beside the
 * worktree's HEAD. Git LFS finds its files by itself, wherever the objects are.
 */
export function linkFilterState(folder: string, store: string, filters: string[]): void {
  for (const name of filters) {
    const link = join(folder, name);
    const isNeeded = name !== 'lfs' && fs.existsSync(resolve(folder, store, name));
    if (isNeeded && !fs.lstatSync(link, { throwIfNoEntry: false })) {
      fs.symlinkSync(join(store, name), link);
    }
  }
}
