import type { AvailableCommand, ContentBlock } from '@agentclientprotocol/sdk';
import { openRun, type Run, type Settings, type Status } from '../../index.ts';
import { Session } from '../interactive/session.ts';
import { COMMANDS, runCommand } from '../interactive/slash.ts';
import type { Context } from '../interactive/slash-command.ts';
import { table } from '../output/text.ts';
import type { Question } from './questions.ts';

/** The terminal's slash commands, in an editor. */

export const WIDTH = 100;

const NOT_HERE: Record<string, (run: string) => string> = {
  land: (run) => `Run \`partitur land ${run}\` in a terminal.`,
  pr: (run) => `Run \`partitur pr ${run}\` in a terminal.`,
  exit: () => 'Close the editor, or stop the prompt.',
  continue: () => 'A message to the Lead continues a finished run.',
};

/** With no argument these only show something, so they leave a stopped team as it is. */
const SHOWING = ['status', 'agents', 'tasks', 'cost', 'diff', 'permissions', 'model'];

/** A session is one run, so `/resume` cannot name another. */
const RESUME = { takes: '[FLAGS]', does: 'go on after a pause or a stop' };

export const OFFERED: AvailableCommand[] = Object.entries({ ...COMMANDS, resume: RESUME })
  .filter(([name]) => !Object.hasOwn(NOT_HERE, name))
  .map(([name, { does, takes }]) => ({
    name,
    description: does,
    input: takes ? { hint: takes } : null,
  }));

/** A session for the commands that only show something. They need no more of a run than its id. */
class StoredSession extends Session {
  readonly #stored: { status: Status; settings: () => Promise<Settings> };

  constructor(status: Status, settings: () => Promise<Settings>) {
    super({ config: {} });
    this.#stored = { status, settings };
  }

  override requireRun() {
    const { status } = this.#stored;
    return { run: { id: status.run } as Run, status };
  }

  override settings(): Promise<Settings> {
    return this.#stored.settings();
  }
}

export interface Editor {
  id: string;
  session: Session;
  /** The run has begun, and this process has let go of it. */
  isStored: boolean;
  ask<Answer>(question: Question<Answer>): Promise<Answer | undefined>;
}

export function commandOf(blocks: ContentBlock[]): { name: string; argument: string } | undefined {
  const [block, ...more] = blocks;
  if (block?.type !== 'text' || more.length > 0) return undefined;

  const [, name, argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(block.text.trim()) ?? [];
  return name ? { name, argument } : undefined;
}

async function runOn(session: Session, name: string, argument: string, { ask }: Editor) {
  let confirming: Promise<unknown> | undefined;
  const confirm: Context['confirm'] = (title, body, yes, action) => {
    confirming = ask({
      ...{ title, body },
      choices: [
        { name: 'No', kind: 'reject_once', answer: undefined },
        { name: yes, kind: 'allow_once', answer: action },
      ],
    }).then((chosen) => chosen?.());
  };

  const context = { session, width: WIDTH, confirm };
  await runCommand(name, argument, { ...context, aside: (work) => work(), exit() {} });
  await confirming;
}

export async function runInEditor(name: string, argument: string, editor: Editor): Promise<void> {
  const { id, session, isStored } = editor;
  if (Object.hasOwn(NOT_HERE, name)) {
    throw new Error(`There is no /${name} here. ${NOT_HERE[name]?.(id)}`);
  }

  if (name === 'help') {
    const rows = OFFERED.map((one) => [`/${one.name} ${one.input?.hint ?? ''}`, one.description]);
    return session.print([table(rows)]);
  }
  if (!isStored || !Object.hasOwn(COMMANDS, name)) {
    if (name === 'resume') session.requireRun();
    return runOn(session, name, argument, editor);
  }

  const stored = await openRun({ run: id });
  const status = await stored.glance();
  if (SHOWING.includes(name) && !argument) {
    const shown = new StoredSession(status, () => stored.settings());
    shown.on('passage', (passage) => session.emit('passage', passage));
    return runOn(shown, name, argument, editor);
  }

  if (status.outcome) throw new Error('The run has finished. A message to the Lead continues it.');
  if (name === 'resume') return runOn(session, name, `${id} ${argument}`, editor);

  await session.open(id);
  await runOn(session, name, argument, editor);
}
