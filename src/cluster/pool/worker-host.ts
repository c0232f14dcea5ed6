import type * as z from 'zod';
import { BlockedError } from '../../../machines/shared/errors.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { encryptedFiles, usedFilters } from '../../workspace/git/filters.ts';
import { unsavedWorktrees } from '../../workspace/run-removal.ts';
import type { Remote } from '../git/remote.ts';
import { ReplacedError } from '../replaced.ts';
import { HostedRun, type LocalOptions } from './hosted-run.ts';
import { logged } from './job-log.ts';
import type { Member } from './pool.ts';
import { removeRun } from './run-folders.ts';
import { type UpkeepResults, upkeepSchema } from './upkeep.ts';
import {
  type Kind,
  type Results,
  type RunSpec,
  requestSchema,
  runSchema,
  type WorkRequest,
} from './work-requests.ts';
import {
  assertAccepts,
  flagsOf,
  narrowed,
  objectionTo,
  type WorkerPolicy,
} from './worker-policy.ts';

/** The background commands of a run whose owner died and was never replaced end after this long. */
const ABANDONED_MS = 60 * 60_000;

interface ServedRun {
  epoch: number;
  hosted: Promise<HostedRun>;
  jobs: number;
  idle?: NodeJS.Timeout;
}

export interface WorkerHostOptions extends Omit<LocalOptions, 'encrypted'> {
  name: string;
  remote: Remote;
  directoryOf(run: string): string;
  policy: WorkerPolicy;
  log(line: string): void;
}

/** A worker, whatever brings it its jobs. It serves each run's latest owner, and no earlier one. */
export class WorkerHost implements Member {
  readonly name: string;
  readonly #options: WorkerHostOptions;
  readonly #served = new Map<string, ServedRun>();
  /** Each run's latest epoch that was seen here, and the end of what ran under those before. */
  readonly #past = new Map<string, { epoch: number; quiet: Promise<unknown> }>();

  constructor(options: WorkerHostOptions) {
    this.name = options.name;
    this.#options = options;
  }

  async accept(request: unknown): Promise<void> {
    const run = this.#parse(runSchema, request);

    await assertAccepts(this.name, this.#options.policy, run).catch((error) => {
      this.#options.log(`${run.id} refused: ${error.message}`);
      throw error;
    });
  }

  async perform(request: unknown, signal: AbortSignal): Promise<Results[Kind]> {
    const job = this.#parse(requestSchema, request);
    return logged(this.#options.log, job, () => this.#perform(job, signal));
  }

  async answer(request: unknown): Promise<UpkeepResults[keyof UpkeepResults]> {
    const { remote, directoryOf, policy, log } = this.#options;
    const upkeep = this.#parse(upkeepSchema, request);

    if (upkeep.kind === 'describe') {
      return {
        version: manifest.version,
        allows: flagsOf(policy),
        runs: [...this.#served.keys()],
        jobs: [...this.#served.values()].reduce((sum, { jobs }) => sum + jobs, 0),
      };
    }

    const id = upkeep.run;
    const run = { id, repository: remote.repository, directory: directoryOf(id) };
    if (upkeep.kind === 'unsaved') return unsavedWorktrees(run);

    // A dead owner may have left commands running.
    await this.#stopServing(id, this.#past.get(id)?.epoch ?? 0);
    await removeRun(run);
    log(`${id} deleted`);
    return null;
  }

  /** Ends every process. Worktrees stay. */
  async close(): Promise<void> {
    for (const [run, { epoch }] of this.#served) void this.#stopServing(run, epoch);
    await Promise.all([...this.#past.values()].map(({ quiet }) => quiet));
  }

  async #perform(job: WorkRequest, signal: AbortSignal): Promise<Results[Kind]> {
    const { policy, log } = this.#options;
    const { run, term, operation } = job;

    if (operation.kind !== 'leave') await assertAccepts(this.name, policy, run);
    const objection = operation.kind === 'tool' && (await objectionTo(policy, operation.call));
    if (objection) {
      log(`${run.id} refused that command, which asks for more than the sandbox`);
      return { text: objection, isError: true, isSaved: null };
    }

    if ('setup' in operation && operation.setup) {
      operation.setup = await narrowed(policy, operation.setup);
    }

    if (term[0] < (this.#past.get(run.id)?.epoch ?? 0)) throw new ReplacedError();
    if (operation.kind === 'leave') return this.#stopServing(run.id, term[0]).then(() => null);

    const served = this.#serve(job);
    clearTimeout(served.idle);
    served.jobs++;
    try {
      return await (await served.hosted).perform({ ...job, operation }, signal);
    } finally {
      if (--served.jobs === 0 && this.#served.get(run.id) === served) {
        served.idle = setTimeout(
          () => this.#stopServing(run.id, served.epoch),
          ABANDONED_MS,
        ).unref();
      }
    }
  }

  #parse<Request>(schema: z.ZodType<Request>, request: unknown): Request {
    const { data } = schema.safeParse(request);
    if (data) return data;

    throw new BlockedError(
      `The worker ${this.name} does not understand its job. Install the same version of Partitur on all hosts.`,
      { code: 'CLUSTER' },
    );
  }

  /** A new owner's first job ends all that the last one left running. */
  #serve({ run, term: [epoch] }: WorkRequest): ServedRun {
    const present = this.#served.get(run.id);
    if (present?.epoch === epoch) return present;

    const hosted = this.#stopServing(run.id, epoch).then(() => this.#host(run));
    const served = { epoch, hosted, jobs: 0 };
    this.#served.set(run.id, served);
    return served;
  }

  async #host(run: RunSpec): Promise<HostedRun> {
    const { remote, directoryOf, downloads, env } = this.#options;
    // What this clone decrypts is masked, and so stays out of every save.
    const encrypted = encryptedFiles(await usedFilters(remote.repository));

    const local = { downloads, env, encrypted };
    return new HostedRun(this.name, remote, directoryOf(run.id), run, local);
  }

  #stopServing(run: string, epoch: number): Promise<unknown> {
    const served = this.#served.get(run);
    this.#served.delete(run);
    clearTimeout(served?.idle);

    const closing = served?.hosted.then((hosted) => hosted.close());
    const quiet = Promise.allSettled([this.#past.get(run)?.quiet, closing]).then(() => {});
    this.#past.set(run, { epoch, quiet });
    return quiet;
  }
}
