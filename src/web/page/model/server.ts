import type { Command } from '../../../index.ts';
import type { FileChange } from '../../../views/index.ts';
import type { Access, Ownership, RaisedCaps } from '../../wire.ts';
import { upToLastNewline } from './lines.ts';

const RETRY_MS = 500;
const SILENCE_MS = 200;

export const LOST =
  'Its server has stopped. This page goes on by itself after `partitur ui` or `partitur resume --ui`.';

export interface Link {
  isLost: boolean;
  /** Whether a process owns the run. Undefined until the server has said, and `unknown` once it cannot. */
  live: boolean | 'unknown' | undefined;
}

/** The page's server, which may stop and come back at the same address. */
export class Server {
  link: Link = { isLost: false, live: undefined };

  readonly #listeners = new Set<() => void>();
  #isOwner = false;
  #key = '';

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  async isLive(): Promise<boolean> {
    try {
      const { live, isServer }: Ownership = await (await this.#request('owner')).json();
      this.#isOwner = isServer;
      this.#update({ isLost: false, live });
      return live;
    } catch (error) {
      if (this.link.isLost) return false;
      throw error;
    }
  }

  async diff(range: string): Promise<FileChange[]> {
    return (await this.#request(`diff/${range}`)).json();
  }

  act = (command: Command) => this.#post('act', command);
  resume = (caps: RaisedCaps) => this.#post('resume', caps);
  continue = (text: string) => this.#post('continue', { text });

  /** Whole lines, from this server and from each that follows it. */
  async stream(goesOnAfter: () => number | undefined): Promise<ReadableStream<Uint8Array>> {
    await this.#getAccess(location.hash.slice(1));
    const chunks = this.#chunks(await this.#request('commits'), goesOnAfter);
    const pull = async (controller: ReadableStreamDefaultController) => {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    };

    // With nothing read ahead, all that was handed out is in `goesOnAfter` by the next pull.
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  async *#chunks(first: Response, goesOnAfter: () => number | undefined) {
    let heardAt = performance.now();

    for (let response: Response | undefined = first; ; ) {
      for await (const chunk of upToLastNewline(response?.body)) {
        // A record after a silence may mean a new owner, and the next poll is too long to wait.
        const isNews = this.link.live === false && performance.now() - heardAt > SILENCE_MS;
        if (isNews) await this.isLive().catch(() => {});

        yield chunk;
        heardAt = performance.now();
      }

      const after = goesOnAfter();
      if (after === undefined) return;

      this.#lose();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      await this.isLive().catch(() => {});
      response = await this.#request(`commits?after=${after}`).catch(() => undefined);
    }
  }

  async #post(path: string, body: object): Promise<void> {
    await this.#request(path, { method: 'POST', body: JSON.stringify(body) });
  }

  async #request(path: string, init: RequestInit = {}): Promise<Response> {
    if (this.link.isLost) {
      if (!(await knowsTheKey(this.#key).catch(() => false))) throw new Error(LOST);
      await this.#getAccess(this.#key);
    }
    return this.#fetch(path, location.hash.slice(1), init);
  }

  /** Keeps the key for the next server, and puts this one's secret in the URL for a reload. */
  async #getAccess(bearer: string): Promise<void> {
    const { secret, key }: Access = await (await this.#fetch('access', bearer)).json();
    this.#key = key;
    history.replaceState(null, '', `#${secret}`);
  }

  async #fetch(path: string, bearer: string, init?: RequestInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${bearer}` };
    const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
      this.#lose();
      throw new Error(LOST);
    });

    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  #lose(): void {
    const mayGoOn = this.link.live && !this.#isOwner;
    this.#update({ isLost: true, live: mayGoOn ? 'unknown' : false });
  }

  #update(changes: Partial<Link>): void {
    const link = { ...this.link, ...changes };
    if (link.isLost === this.link.isLost && link.live === this.link.live) return;

    this.link = link;
    for (const listener of this.#listeners) listener();
  }
}

/** Whether the program on the page's port is a server of this run, without telling it the key. */
async function knowsTheKey(key: string): Promise<boolean> {
  const challenge = crypto.randomUUID();
  const proof = await (await fetch(`/proof/${challenge}`)).text();

  const bytesOf = (text: string) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  const hmac = { name: 'HMAC', hash: 'SHA-256' };
  const verifier = await crypto.subtle.importKey('raw', bytesOf(key), hmac, false, ['verify']);
  return crypto.subtle.verify(hmac, verifier, bytesOf(atob(proof)), bytesOf(challenge));
}
