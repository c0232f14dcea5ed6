import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { makePrivateDirectory } from '../../store/disk.ts';
import { RecordFile } from '../../workspace/git/record.ts';
import { DeposedError } from '../deposed.ts';
import type { Remote } from '../git/remote.ts';
import { HostedRun, type LocalOptions } from './hosted-run.ts';
import type { Member } from './pool.ts';
import { type Kind, type Results, requestSchema, type WorkRequest } from './work-requests.ts';

/** The background commands of a run whose owner died and was never replaced end after this long. */
const ABANDONED_MS = 60 * 60_000;

interface Guest {
  epoch: number;
  hosted: Promise<HostedRun>;
  jobs: number;
  idle?: NodeJS.Timeout;
}

/** The name of whoever works in this folder. It lasts as long as the worktrees there do. */
export function nameOfFolder(directory: string): string {
  makePrivateDirectory(directory);

  const file = new RecordFile(join(directory, 'worker.json'), z.string());
  const id = file.value ?? randomBytes(4).toString('hex');
  if (!file.value) file.set(id);
  return `${hostname()}-${id}`;
}

/** A worker, whatever brings it its jobs. It serves each run's latest owner, and no earlier one. */
export class WorkerHost implements Member {
  readonly name: string;
  readonly #remote: Remote;
  readonly #directoryOf: (run: string) => string;
  readonly #local: LocalOptions;
  readonly #guests = new Map<string, Guest>();
  /** Each run's latest epoch that was seen here, and the end of what ran under those before. */
  readonly #past = new Map<string, { epoch: number; quiet: Promise<unknown> }>();

  constructor(
    name: string,
    remote: Remote,
    directoryOf: (run: string) => string,
    local: LocalOptions = {},
  ) {
    this.#local = { downloads: local.downloads, env: local.env };
    this.name = name;
    this.#remote = remote;
    this.#directoryOf = directoryOf;
  }

  async perform(request: unknown, signal: AbortSignal): Promise<Results[Kind]> {
    const { data: job } = requestSchema.safeParse(request);
    if (!job) {
      throw new BlockedError(
        `The worker ${this.name} does not understand its job. Install the same version of Partitur on all hosts.`,
        { code: 'CLUSTER' },
      );
    }

    const { run, term, operation } = job;
    if (term[0] < (this.#past.get(run.id)?.epoch ?? 0)) throw new DeposedError();
    if (operation.kind === 'leave') return this.#dismiss(run.id, term[0]).then(() => null);

    const guest = this.#admit(job);
    clearTimeout(guest.idle);
    guest.jobs++;
    try {
      return await (await guest.hosted).perform({ ...job, operation }, signal);
    } finally {
      if (--guest.jobs === 0 && this.#guests.get(run.id) === guest) {
        guest.idle = setTimeout(() => this.#dismiss(run.id, guest.epoch), ABANDONED_MS).unref();
      }
    }
  }

  /** Ends every process. Worktrees stay. */
  async close(): Promise<void> {
    for (const [run, { epoch }] of this.#guests) void this.#dismiss(run, epoch);
    await Promise.all([...this.#past.values()].map(({ quiet }) => quiet));
  }

  /** A new owner's first job ends all that the last one left running. */
  #admit({ run, term: [epoch] }: WorkRequest): Guest {
    const present = this.#guests.get(run.id);
    if (present?.epoch === epoch) return present;

    const hosted = this.#dismiss(run.id, epoch).then(
      () => new HostedRun(this.name, this.#remote, this.#directoryOf(run.id), run, this.#local),
    );
    const guest = { epoch, hosted, jobs: 0 };
    this.#guests.set(run.id, guest);
    return guest;
  }

  #dismiss(run: string, epoch: number): Promise<unknown> {
    const guest = this.#guests.get(run);
    this.#guests.delete(run);
    clearTimeout(guest?.idle);

    const closing = guest?.hosted.then((hosted) => hosted.close());
    const quiet = Promise.allSettled([this.#past.get(run)?.quiet, closing]).then(() => {});
    this.#past.set(run, { epoch, quiet });
    return quiet;
  }
}
