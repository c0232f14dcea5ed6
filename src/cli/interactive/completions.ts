import { attachableFiles } from '../../index.ts';

/** More than these fit on no row. */
const MOST_OFFERED = 50;

/** What can be completed, at the end of the text before the cursor. */
const WORD = /^\/[\w-]*$|(?<![^\s([])@(?:"[^"\n]*|[^\s"]*)$/;

export interface Completion {
  /** What has been typed of it. */
  word: string;
  offers: string[];
  /** What Tab puts in the word's place. */
  next: string;
}

function mentionOf(path: string, isQuoted: boolean): string {
  if (!isQuoted && !/\s/.test(path)) return `@${path}`;
  return `@"${path}${path.endsWith('/') ? '' : '"'}`;
}

function finished(offer: string): string {
  return offer.endsWith('/') ? offer : `${offer} `;
}

/** As in a shell: all that the offers agree on. */
function agreed(word: string, [first = word, ...others]: string[]): string {
  if (others.length === 0) return finished(first);

  let shared = first;
  while (!others.every((offer) => offer.startsWith(shared))) shared = shared.slice(0, -1);
  return shared.length >= word.length ? shared : word;
}

/** Completes commands, the names of members, and the user's files. */
export class Completions {
  #files: { path: string; lower: string }[] = [];
  #isListed = false;
  /** The screen asks at every frame, and a repository may have very many files. */
  #last: { key: string; completion: Completion | undefined } | undefined;
  readonly #onListed: () => void;

  constructor(onListed: () => void) {
    this.#onListed = onListed;
  }

  /** `openers` are the commands and the names, which count only at the start of a draft. */
  of(before: string, openers: string[]): Completion | undefined {
    const word = WORD.exec(before.slice(-4_096))?.[0];
    // Listing again for each mention finds the files that were made meanwhile.
    if (word?.startsWith('@') && !this.#isListed) void this.#list();
    this.#isListed = word?.startsWith('@') ?? false;
    if (!word) return undefined;

    const words = word === before ? openers : [];
    const key = JSON.stringify([word, words]);
    if (this.#last?.key !== key) this.#last = { key, completion: this.#complete(word, words) };
    return this.#last.completion;
  }

  async #list(): Promise<void> {
    const paths = await attachableFiles().catch(() => []);
    this.#files = paths.map((path) => ({ path, lower: path.toLowerCase() }));
    this.#last = undefined;
    this.#onListed();
  }

  #complete(word: string, openers: string[]): Completion | undefined {
    const files = word.startsWith('@') ? this.#files : [];
    const typed = word.replace(/^@"?/, '').toLowerCase();
    const mention = (path: string) => mentionOf(path, word.startsWith('@"'));

    const steps = files
      .filter(({ lower }) => lower.startsWith(typed))
      .map(({ path }) => path.slice(0, path.indexOf('/', typed.length) + 1 || undefined));
    const offers = [
      ...openers.filter((opener) => opener.toLowerCase().startsWith(word.toLowerCase())),
      ...Array.from(new Set(steps), mention),
    ];
    if (offers.length > 0) {
      return { word, offers: offers.slice(0, MOST_OFFERED), next: agreed(word, offers) };
    }

    // Nothing begins so. Any part of a path will do then, and the shortest is likeliest.
    const found = files
      .filter(({ lower }) => lower.includes(typed))
      .sort((a, b) => a.path.length - b.path.length)
      .slice(0, MOST_OFFERED)
      .map(({ path }) => mention(path));
    return found[0] ? { word, offers: found, next: finished(found[0]) } : undefined;
  }
}
