import { find } from '../../machines/facts/select.ts';
import { listed } from '../../machines/vocabulary/addresses.ts';
import { headline } from '../../machines/vocabulary/text.ts';
import { pathOf } from '../../machines/vocabulary/view.ts';
import { checked } from '../project/reading.ts';
import { type MemberInput, memberSchema, text } from '../tools/schemas.ts';
import type { MemberStatus } from '../views/status.ts';
import type { Run } from './run.ts';

const spawnSchema = memberSchema.extend({ prompt: text });

/** A program's access to a run's team. */
export class TeammateManager {
  readonly #run: Run;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Starts a teammate with `prompt` as its first task. The call is its own approval. */
  async spawn(teammate: MemberInput & { prompt: string }): Promise<{ task: string }> {
    const { prompt, ...member } = checked('the teammate', spawnSchema, teammate);
    const task = `${member.name}-first`.replace(/^\W|[^\w-]/g, '_').slice(-80);

    await this.#run.add({
      tasks: [
        {
          id: task,
          subject: headline(prompt, 72),
          description: prompt,
          read_only: member.read_only,
        },
      ],
      teammates: [{ ...member, prompt: 'Your tasks say all that you need.', task_id: task }],
    });
    return { task };
  }

  /** Resolves once the teammate has stopped and its work is saved. It cannot refuse. */
  async shutdown(name: string): Promise<void> {
    await this.#run.act({ command: 'stop', name });

    await this.#run.until(() => {
      const teammate = find(this.#run.view, listed.named(name));
      return teammate === undefined || pathOf(teammate.value) === 'SHUTDOWN.stopped';
    });
  }

  listAll(): MemberStatus[] {
    return this.#run.status().members.slice(1);
  }
}
