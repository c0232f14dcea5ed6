import { randomUUID } from 'node:crypto';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { describeBackground } from './report.ts';
import { atMost, type ShellProcess } from './shell-process.ts';

const MAX_COMMANDS = 8;

/** One checkout's background commands, each until an agent has read its end. */
export class BackgroundCommands {
  readonly #commands = new Map<string, { job: ShellProcess; stop: AbortController }>();

  get size(): number {
    return this.#commands.size;
  }

  assertRoom(): void {
    if (this.size < MAX_COMMANDS) return;
    throw new Error(
      `Too many background commands (${this.#ids}). Stop one with bash_output first.`,
    );
  }

  /** Starts one, and returns its id. */
  async add(start: (stop: AbortSignal) => Promise<ShellProcess>): Promise<string> {
    // The id is random so that one from before a crash never names another command.
    const id = `bg_${randomUUID().slice(0, 6)}`;
    const stop = new AbortController();

    this.#commands.set(id, { job: await start(stop.signal), stop });
    return id;
  }

  /** Its output since the last read. With `stop`, it is ended first. */
  async read(
    { id, stop }: { id: string; stop?: boolean },
    mask: (text: string) => string,
  ): Promise<ToolOutput> {
    const command = this.#commands.get(id);
    if (!command) {
      throw new Error(
        `No background command has the id ${id}. Known ids: ${this.#ids}. ` +
          'Background commands end when work is submitted or the run restarts: start it again.',
      );
    }

    if (stop) command.stop.abort();
    const isOver = stop || (await atMost(0, command.job.ended));
    const code = isOver ? await command.job.ended : undefined;
    if (isOver) this.#commands.delete(id);

    return describeBackground(command.job.log.take(mask).output, code);
  }

  get #ids(): string {
    return listOf([...this.#commands.keys()]);
  }
}
