import { listed } from '../../machines/shared/addresses.ts';
import { find } from '../../machines/shared/select.ts';
import { headline } from '../../machines/shared/text.ts';
import { isIn, type View } from '../../machines/shared/view.ts';
import { checked } from '../project/reading.ts';
import { type MemberInput, memberSchema, text } from '../tools/schemas.ts';
import type { MemberStatus, Status } from '../views/status.ts';
import type { Command } from './commands.ts';
import type { StartOptions } from './options.ts';

const spawnSchema = memberSchema.extend({ prompt: text });

/** What the manager needs of its run. */
interface TeamAccess {
  readonly view: View;
  status(): Status;
  add(plan: Pick<StartOptions, 'tasks' | 'teammates'>): Promise<void>;
  act(command: Command): Promise<unknown>;
  until(test: () => boolean): Promise<boolean>;
}

/** A program's access to a run's team. */
export class TeammateManager {
  readonly #run: TeamAccess;

  constructor(run: TeamAccess) {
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
      return teammate === undefined || isIn(teammate, 'SHUTDOWN.stopped');
    });
  }

  listAll(): MemberStatus[] {
    return this.#run.status().members.slice(1);
  }
}
