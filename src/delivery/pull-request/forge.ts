import type * as z from 'zod';
import { UsageError } from '../../../machines/shared/errors.ts';
import { headline } from '../../../machines/shared/text.ts';
import { runAsUser, type User } from '../../workspace/git/as-user.ts';
import type { Hosted } from './remote.ts';

/** The branch of a request, where it lies, and where it would go. */
export interface Ends {
  source: Hosted;
  target: Hosted;
  branch: string;
}

export interface Request {
  number: number;
  url: string;
  body: string;
  author: string;
  /** The commit that the host has of the branch. */
  head: string;
}

export interface Draft {
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
}

export type Feedback =
  | {
      kind: 'comment';
      author: string;
      /** Whether the author is a member of the project, or an app that it has installed. */
      isMember: boolean;
      /** How the author stands to the repository, where the host says. */
      role?: string;
      /** Of a review, such as `changes_requested`. */
      state?: string;
      file?: string;
      line?: number;
      /** The lines that it is on have changed since. */
      outdated?: boolean;
      text: string;
    }
  | { kind: 'failed_check'; name: string; url?: string; text: string };

/** One kind of host, as its own program reaches it. */
export interface Forge {
  program: string;
  /** The name of a host that is of this kind. */
  hosts: RegExp;
  /** The page on which a person opens the request. */
  address(ends: Ends, base: string): string;
  /** The open request for the branch. */
  find(api: Api, ends: Ends): Promise<Request | undefined>;
  create(api: Api, ends: Ends, draft: Draft): Promise<Request>;
  describe(api: Api, ends: Ends, request: Request, body: string): Promise<unknown>;
  feedback(api: Api, ends: Ends, request: Request): Promise<Feedback[]>;
}

const PAGE_SIZE = 100;

/** A user's settings could have the answer coloured even in a pipe. */
const PLAIN_OUTPUT = { NO_COLOR: '1', CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined };

/** Calls a host through `gh api` or `glab api`, which hold the user's login. Text goes on standard input. */
export class Api {
  readonly #user: User;
  readonly #program: string;
  readonly #host: string;

  constructor(user: User, program: string, host: string) {
    this.#user = user;
    this.#program = program;
    this.#host = host;
  }

  /** False too if the program is not installed. Neither program calls a host that it does not know. */
  async isLoggedIn(): Promise<boolean> {
    const argv = [this.#program, 'auth', 'status', '--hostname', this.#host];
    return (await runAsUser(this.#user, argv).catch(() => undefined))?.code === 0;
  }

  async get<Reply>(path: string, schema: z.ZodType<Reply>): Promise<Reply> {
    return this.#parse(path, schema, await this.#call(path));
  }

  async send<Reply>(method: string, path: string, body: object, schema: z.ZodType<Reply>) {
    const flags = [
      '--method',
      method,
      '--header',
      'Content-Type: application/json',
      '--input',
      '-',
    ];
    return this.#parse(path, schema, await this.#call(path, flags, JSON.stringify(body)));
  }

  /** Every page of a list. */
  async list<Item>(path: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];

    for (let page = 1; items.length === (page - 1) * PAGE_SIZE; page++) {
      const query = `${path.includes('?') ? '&' : '?'}per_page=${PAGE_SIZE}&page=${page}`;
      items.push(...(await this.get(path + query, schema)));
    }
    return items;
  }

  /**
   * Empty where the log has expired, or the login may not read it. A newer gh prints one with
   * colours only under a flag that an older one does not know. The caller takes the colours out.
   */
  log(path: string): Promise<string> {
    return this.#call(path)
      .catch(() => this.#call(path, ['--allow-escape-sequences']))
      .catch(() => '');
  }

  async #call(path: string, flags: string[] = [], input?: string): Promise<string> {
    const argv = [this.#program, 'api', '--hostname', this.#host, ...flags, path];
    const { code, stdout, output } = await runAsUser(this.#user, argv, {
      input,
      env: PLAIN_OUTPUT,
    });
    if (code === 0) return stdout;

    throw new UsageError(`${this.#host} refused ${path}: ${headline(output, 600)}`, {
      code: 'REFUSED',
    });
  }

  #parse<Reply>(path: string, schema: z.ZodType<Reply>, text: string): Reply {
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const message = `${this.#host} gave an answer to ${path} that cannot be read: ${headline(text)}`;
      throw new UsageError(message, { code: 'ENVIRONMENT', cause });
    }
  }
}
