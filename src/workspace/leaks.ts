import { isUtf8 } from 'node:buffer';
import { createReadStream, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { piecesOf } from './git/blobs.ts';
import { type Change, indexLine, isAbsent, isBlob } from './git/changes.ts';
import { storeText } from './git/compare.ts';
import type { Repository } from './git/repository.ts';
import { gitBytes, spawnGit } from './git/run.ts';
import type { Secrets } from './secrets.ts';

const LFS_POINTER = 'version https://git-lfs';
const LARGEST_MASKED_BYTES = 16 * 2 ** 20;

/** What a blob or a file has in it. */
interface Contents {
  values: Set<string>;
  bytes: number;
  isPointer: boolean;
}

export interface Leak {
  change: Change;
  values: Set<string>;
  /** Whether a mask in the blob could hide them all. */
  isInBlob: boolean;
}

/**
 * Finds the secrets that changes add to a commit. It reads what git stores, so a file that a
 * filter encrypts may hold them.
 */
export class Leaks {
  readonly #repository: Repository;
  readonly #secrets: Secrets;

  constructor(repository: Repository, secrets: Secrets) {
    this.#repository = repository;
    this.#secrets = secrets;
  }

  /** The changes, staged from `root`, with a value in their name or content that `base` lacks. */
  async among(changes: Change[], base: string, root: string): Promise<Leak[]> {
    if (this.#secrets.isEmpty) return [];

    const stored = changes.filter(({ after }) => isBlob(after));
    const blobs = await this.#readBlobs(stored.map(({ after }) => after.id));
    const suspects: Leak[] = [];

    for (const change of stored) {
      const blob = blobs.get(change.after.id) ?? noContents();
      const elsewhere = [
        ...(isAbsent(change.before) ? this.#secrets.valuesIn(change.path) : []),
        // Git LFS pushes the file beside its pointer.
        ...(blob.isPointer ? await this.#readFile(join(root, change.path)) : []),
      ];
      const values = new Set([...blob.values, ...elsewhere]);
      const isInBlob = elsewhere.length === 0 && blob.bytes <= LARGEST_MASKED_BYTES;
      if (values.size > 0) suspects.push({ change, values, isInBlob });
    }
    if (suspects.length === 0) return [];

    const held = await this.#heldBy(base, suspects);
    for (const { values } of suspects) for (const value of held) values.delete(value);
    return suspects.filter(({ values }) => values.size > 0);
  }

  /** Index lines that put masks in place of the values. What is not plain text goes back to the base's. */
  async hiding(leaks: Leak[]): Promise<string[]> {
    const lines: string[] = [];
    for (const leak of leaks) {
      const { raw, before, after } = leak.change;
      const id = await this.#masked(leak);
      lines.push(indexLine(raw, id ? { ...after, id } : before));
    }
    return lines;
  }

  async #masked({ change, values, isInBlob }: Leak): Promise<string | null> {
    if (!isInBlob) return null;

    const { root } = this.#repository;
    const bytes = await gitBytes(root, ['cat-file', 'blob', change.after.id]);
    if (!isUtf8(bytes) || bytes.includes(0)) return null;

    return storeText(this.#repository, this.#secrets.maskOnly(values, bytes.toString()));
  }

  async #heldBy(base: string, suspects: Leak[]): Promise<Set<string>> {
    const { root } = this.#repository;
    // These come first: they are cheap, and `git grep` reads neither names nor UTF-16.
    const earlier = suspects.map(({ change }) => change.before).filter(isBlob);
    const blobs = await this.#readBlobs(earlier.map(({ id }) => id));
    const names = await spawnGit(root, ['ls-tree', '-r', '-z', '--name-only', base]);
    const held = new Set([
      ...[...blobs.values()].flatMap(({ values }) => [...values]),
      ...this.#secrets.valuesIn(names.stdout),
    ]);

    const sought = new Set(suspects.flatMap(({ values }) => [...values]));
    const lines = [...sought].filter((value) => !held.has(value) && !value.includes('\n'));
    if (lines.length === 0) return held;

    // The values go through the input, since anyone can read a command line.
    const flags = ['-ahoF', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
    const options = { input: lines.join('\n'), accept: [0, 1] };
    const { stdout } = await spawnGit(root, ['grep', ...flags, base, '--'], options);
    return new Set([...held, ...lines.filter((value) => stdout.includes(value))]);
  }

  async #readBlobs(ids: string[]): Promise<Map<string, Contents>> {
    const blobs = new Map<string, Contents>();
    let tail: Buffer = Buffer.alloc(0);

    for await (const { id, piece } of piecesOf(this.#repository, [...new Set(ids)])) {
      const contents = blobs.get(id) ?? noContents();
      blobs.set(id, contents);
      tail = this.#read(contents, contents.bytes > 0 ? tail : Buffer.alloc(0), piece);
    }
    return blobs;
  }

  async #readFile(file: string): Promise<Set<string>> {
    const contents = noContents();
    let tail: Buffer = Buffer.alloc(0);

    if (lstatSync(file, { throwIfNoEntry: false })?.isFile()) {
      for await (const piece of createReadStream(file)) tail = this.#read(contents, tail, piece);
    }
    return contents.values;
  }

  /** Returns the end of what it read, since a value may go on in the next piece. */
  #read(contents: Contents, tail: Buffer, piece: Buffer): Buffer {
    const bytes = Buffer.concat([tail, piece]);
    const texts = [bytes.toString()];
    // Without its zeros, UTF-16 reads as Latin-1 does.
    if (!isUtf8(bytes) || bytes.includes(0)) {
      texts.push(bytes.toString('latin1').replaceAll('\0', ''));
    }

    for (const text of texts) {
      for (const value of this.#secrets.valuesIn(text)) contents.values.add(value);
    }
    contents.bytes += piece.length;
    contents.isPointer ||= bytes.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER;
    return bytes.subarray(-this.#secrets.longestBytes);
  }
}

function noContents(): Contents {
  return { values: new Set(), bytes: 0, isPointer: false };
}
