import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { UsageError } from '../../../machines/shared/errors.ts';
import { type Handler, OwnerLostError, replyIn, respond } from '../../run/control-socket.ts';
import { atMost } from '../../workspace/shell/shell-process.ts';
import type { Database } from './database.ts';
import { Tables } from './tables.ts';

const POLL_MS = 200;
/** A new owner listens only once it has restored the worktrees. */
const TAKE_WITHIN_MS = 60_000;
/** Bounded, because a request such as `stop` may itself be waiting for the relay to close. */
const CLOSE_WAIT_MS = 1_000;

const POST = `
  insert into partitur_requests (run, epoch, request)
  select id, epoch, $2 from partitur_runs where id = $1
  returning id, epoch`;

/** One that has waited longer has lost its sender, who was never told that it took effect. */
const TAKE = `
  update partitur_requests set taken = true
  where run = $1 and epoch = $2 and not taken and sent > now() - interval '${TAKE_WITHIN_MS} ms'
  returning id, request`;

const ANSWER = 'update partitur_requests set response = $2 where id = $1';
const COLLECT = 'delete from partitur_requests where id = $1 and response is not null returning *';
const WITHDRAW = 'delete from partitur_requests where id = $1 returning *';

const postedSchema = z.tuple([z.object({ id: z.int(), epoch: z.int() })]);
const takenSchema = z.array(z.object({ id: z.int(), request: z.string() }));
const fateSchema = z.array(z.object({ taken: z.boolean(), response: z.string().nullable() }));

/** The control socket's stand-in between hosts: requests reach a run's owner through a table. */
export class Relay {
  readonly #database: Database;
  readonly #run: string;

  constructor(database: Database, run: string) {
    this.#database = database;
    this.#run = run;
  }

  /** Answers the requests that are meant for the owner of this epoch, each at most once. */
  serve(epoch: number, handle: Handler): { close(): Promise<void> } {
    const stop = new AbortController();

    const serving = (async () => {
      while (!stop.signal.aborted) {
        // Whoever asks notices an outage too, and is told of it.
        await this.#answerWaiting(epoch, handle).catch(() => {});
        await sleep(POLL_MS, undefined, { signal: stop.signal }).catch(() => {});
      }
    })();

    return {
      async close() {
        stop.abort();
        await atMost(CLOSE_WAIT_MS, serving);
      },
    };
  }

  /** As `askOwner`: undefined means that nobody took the request. */
  async ask(request: unknown): Promise<{ reply: unknown } | undefined> {
    const tables = new Tables(this.#database);
    const owner = await tables.owner(this.#run);
    if (!owner) return undefined;

    const posted = await this.#database.query(POST, [this.#run, JSON.stringify(request)]);
    const [{ id, epoch }] = postedSchema.parse(posted);
    const deadline = performance.now() + TAKE_WITHIN_MS;

    for (;;) {
      await sleep(POLL_MS);
      const isLate = performance.now() > deadline;
      const isOwned =
        (await tables.head(this.#run))?.epoch === epoch && (await tables.owner(this.#run));

      const [fate] = fateSchema.parse(
        await this.#database.query(isOwned && !isLate ? COLLECT : WITHDRAW, [id]),
      );
      if (!fate && isOwned && !isLate) continue;
      if (fate?.response) return replyIn(fate.response);
      if (fate?.taken) throw new OwnerLostError();
      if (!isOwned) return undefined;

      throw new UsageError(`The run's owner, ${owner}, is busy and took no request. Try again.`, {
        code: 'OWNED',
      });
    }
  }

  async #answerWaiting(epoch: number, handle: Handler): Promise<void> {
    const taken = takenSchema.parse(await this.#database.query(TAKE, [this.#run, epoch]));

    for (const { id, request } of taken.sort((a, b) => a.id - b.id)) {
      await this.#database.query(ANSWER, [id, await respond(request, handle)]);
    }
  }
}
