import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { LEAD } from '../../machines/shared/addresses.ts';
import { BlockedError, UsageError } from '../../machines/shared/errors.ts';
import type { Letter } from '../../machines/shared/mail.ts';
import { all, runIs, settingsOf } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { listOf } from '../../machines/shared/text.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { World } from '../kernel/world.ts';
import { readCheckpoint } from '../store/checkpoint.ts';
import { eventsOf, type RunEvent } from '../views/events.ts';
import { type Status, statusOf } from '../views/status.ts';
import { Tally } from '../views/tally.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import { branchRef } from '../workspace/git/refs.ts';
import type { Command } from './commands.ts';
import { askOwner } from './control-socket.ts';
import { viewAtStart } from './location/first-record.ts';
import { type Location, locate } from './location/location.ts';
import type { LocateOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { type NamedProtocol, namedProtocol } from './protocol/choose.ts';
import { takeOver } from './resume.ts';

/** An owner holds the lock for a moment before it listens, and after it has stopped listening. */
const HANDOVER_TRIES = 100;
const HANDOVER_WAIT_MS = 50;

const checkpointSchema = z.object({
  status: z.custom<Status>((value) => typeof value === 'object'),
});

/** Opens a run to look at it or act on it, whether it is live, dead or finished. */
export async function openRun(options: LocateOptions, parts: Parts): Promise<StoredRun> {
  return new StoredRun(await locate(options, parts), namedProtocol(options));
}

/** A run that this process does not own. Reading takes no lock and changes nothing. */
export class StoredRun {
  readonly id: string;
  readonly location: Location;

  readonly #protocol: NamedProtocol | undefined;

  constructor(location: Location, protocol?: NamedProtocol) {
    this.#protocol = protocol;
    this.id = location.id;
    this.location = location;
  }

  /** The records so far, in batches. With `follow`, also new ones until that signal aborts. */
  commits(follow?: AbortSignal): AsyncIterable<JournalRecord[]> {
    return follow ? this.location.store.follow(follow) : this.location.store.read();
  }

  async *events(follow?: AbortSignal): AsyncIterable<RunEvent[]> {
    for await (const records of this.commits(follow)) yield records.flatMap(eventsOf);
  }

  /** Whether the run was started with a person there to answer, and to end it. */
  async beganAttended(): Promise<boolean> {
    const view = await viewAtStart(this.location);
    const settings = view && settingsOf(view);
    return settings?.attended === true && settings.ending === 'manual';
  }

  /** Describes the process that owns the run now, if one does. */
  owner(): Promise<string | undefined> {
    return this.location.store.owner();
  }

  /** The run as of its last record. */
  async read(): Promise<{ world: World; tally: Tally }> {
    const world = new World();
    const tally = new Tally();

    for await (const records of this.commits()) {
      for (const record of records) {
        world.apply(record);
        tally.apply(record);
      }
    }
    return { world, tally };
  }

  async status(): Promise<Status> {
    const { world, tally } = await this.read();
    return statusOf(world, tally);
  }

  /** @internal The settings in force at its last record. */
  async settings(): Promise<Settings> {
    return settingsOf((await this.read()).world);
  }

  /** The number of its last record, or null if it has finished. */
  async lastOpenRecord(): Promise<number | null> {
    const { world } = await this.read();
    return runIs(world, 'finished') ? null : world.seq;
  }

  /** The status from the checkpoint where that is current. It is quick, and does not look for damage. */
  async glance(): Promise<Status> {
    return readCheckpoint(this.location.directory, checkpointSchema)?.status ?? this.status();
  }

  /** A member's unread mail. It consumes nothing. */
  async inbox(name: string): Promise<readonly Letter[]> {
    const { world } = await this.read();
    const names = [LEAD, ...all(world, 'teammate').map(({ context }) => context.name)];

    const member = names.find((known) => known.toLowerCase() === name.toLowerCase());
    if (!member) throw new UsageError(`There is no member ${name}. Name one of: ${listOf(names)}.`);
    return world.inbox(member).letters;
  }

  /** Where the run's branch really points, or null if it is gone. A journal that was cut may be behind it. */
  async branchTip(): Promise<string | null> {
    await this.location.cluster?.fetchBranch(this.id);
    return resolveCommit(this.location.repository, branchRef(this.id));
  }

  /** @internal What changed between two tips of the run's branch, in at most `room` characters. */
  async fileChanges(from: string, to: string, room?: number) {
    const { fileChanges } = await import('../workspace/git/file-changes.ts');
    await this.location.cluster?.obtain(this.id, to);
    return fileChanges(this.location.repository, from, to, room);
  }

  /** Acts as the user: through the owner if the run is live, or else in its journal. */
  async act(command: Command): Promise<unknown> {
    const { directory, cluster } = this.location;

    for (let tries = 0; ; tries++) {
      const answer =
        (await askOwner(directory, command)) ?? (await cluster?.relay(this.id)?.ask(command));
      if (answer) return answer.reply;

      if (tries >= HANDOVER_TRIES || !(await this.owner())) return this.#actAlone(command);
      await sleep(HANDOVER_WAIT_MS);
    }
  }

  async #actAlone(command: Command): Promise<unknown> {
    const { session } = await takeOver(this.location, { protocol: this.#protocol });

    try {
      await session.pauseIfAbandoned();
      const value = await session.act(command);
      if (command.command !== 'stop' || command.name !== undefined) return value;

      // With nobody else to close the run, the stop has worked only once it has finished here.
      const { pause } = await session.ended;
      if (pause) throw new BlockedError(pause.message, { code: 'RUN_PAUSED' });
      return value;
    } finally {
      await session.leave();
    }
  }
}
