import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentContext, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { listOf, messageOf, openRun, type Status } from '../../index.ts';
import { openRequests } from '../interactive/requests.ts';
import { type Launch, Session } from '../interactive/session.ts';
import { COMMANDS, runCommand } from '../interactive/slash.ts';
import type { Passage } from '../interactive/transcript.ts';
import { report } from '../output/report.ts';
import { whereaboutsOf } from '../output/whereabouts.ts';
import { type Ask, askerOf, askForTrust, questionOf } from './questions.ts';
import { chunk, planOf, updateOf } from './updates.ts';

const WIDTH = 100;

/** The status is looked at no more often than this, however many records come. */
const LOOK_MS = 50;

/** The editor has its own way to do these, or git may need a terminal for them. */
const NOT_HERE = ['land', 'pr', 'exit', 'help', 'continue'];

const OFFERED = Object.entries(COMMANDS)
  .filter(([name]) => !NOT_HERE.includes(name))
  .map(([name, { does, takes }]) => ({
    name,
    description: does,
    input: takes ? { hint: takes } : null,
  }));

/** The terminal's session, shown in an editor. A prompt lasts until the team is at rest. */
export class EditorSession {
  readonly id: string;

  readonly #launch: Launch;
  readonly #session: Session;
  readonly #client: AgentContext;
  readonly #ask: Ask;
  readonly #unusedServers: string[];
  readonly #asked = new Set<string>();

  #turn = new AbortController();
  /** Prompts, loads and the saving of a cancelled run take turns. */
  #queue: Promise<unknown> = Promise.resolve();
  #hasBegun = false;
  #isLoading = false;
  #isLookDue = false;
  #streamed = 0;
  #passages = 0;
  #plan = '[]';

  constructor(launch: Launch & { id: string }, client: AgentContext, unusedServers: string[]) {
    this.id = launch.id;
    this.#launch = launch;
    this.#client = client;
    this.#ask = askerOf(client, launch.id);
    this.#unusedServers = unusedServers;

    this.#session = new Session(launch)
      .on('passage', (passage) => this.#show(passage))
      .on('change', () => this.#changed())
      .on('opened', () => {
        this.#hasBegun = true;
        this.#session.run?.on('thought', (agent, delta) => {
          if (agent === 'lead') this.#send(chunk('agent_thought', delta));
        });
      });

    // The editor knows the session only once the request that made it is answered.
    setTimeout(() =>
      this.#send({ sessionUpdate: 'available_commands_update', availableCommands: OFFERED }),
    );
  }

  /** Tells the conversation again, and resumes the run unless it has finished. */
  load(): Promise<Record<string, never>> {
    return this.#inTurn(async () => {
      const { outcome } = await (await openRun({ run: this.id })).glance();

      await this.#session.leave();
      this.#hasBegun = true;
      this.#isLoading = true;
      await this.#session.recall(this.id).finally(() => {
        this.#isLoading = false;
      });
      if (!outcome) await this.#session.open(this.id);
      return {};
    });
  }

  prompt(text: string): Promise<PromptResponse> {
    const turn = new AbortController();
    this.#turn = turn;

    return this.#inTurn(async () => {
      this.#asked.clear();
      const [, name, argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(text) ?? [];

      await (name ? this.#command(name, argument) : this.#say(text, turn.signal));
      await this.#rest(turn.signal);
      if (!turn.signal.aborted) return { stopReason: 'end_turn' };

      // Nothing may be spent once the editor shows that it has stopped. The next prompt resumes.
      await this.#session.run?.act({ command: 'hush' }).catch(() => {});
      await this.#session.leave();
      return { stopReason: 'cancelled' };
    });
  }

  cancel(): void {
    this.#turn.abort();
  }

  async close(): Promise<void> {
    await this.#session.leave();
    this.cancel();
    // A run that was still starting has to be saved too.
    await this.#inTurn(() => this.#session.leave());
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Takes up this session's run if it was left, and gives its status if it has begun. */
  async #takeUp(): Promise<Status | undefined> {
    const { run, status } = this.#session;
    if (run || !this.#hasBegun) return status;

    const stored = await (await openRun({ run: this.id })).glance();
    if (!stored.outcome) await this.#session.open(this.id);
    return stored;
  }

  async #say(text: string, cancelled: AbortSignal): Promise<void> {
    const status = await this.#takeUp();
    if (status?.outcome) return this.#session.continue({ run: this.id, text });

    if (!status) {
      if (!this.#launch.trust) await askForTrust(this.#ask);
      if (cancelled.aborted) return;

      await this.#session.introduce(WIDTH);
      if (this.#unusedServers.length > 0) {
        const names = listOf(this.#unusedServers);
        this.#session.note(
          `The editor's MCP servers (${names}) are not used. A team gets those of .mcp.json.`,
        );
      }
    }
    await this.#session.say('lead', text);
  }

  async #command(name: string, argument: string): Promise<void> {
    if (NOT_HERE.includes(name)) {
      const isOfTheShell = name === 'land' || name === 'pr';
      const way = isOfTheShell
        ? `Run \`partitur ${name} ${this.id}\` in a terminal.`
        : 'Use the editor for that.';
      throw new Error(`There is no /${name} here. ${way}`);
    }

    await this.#takeUp();
    let confirming: Promise<unknown> | undefined;
    await runCommand(name, argument, {
      session: this.#session,
      width: WIDTH,
      confirm: (title, body, yes, action) => {
        confirming = this.#ask({
          ...{ id: `confirm-${++this.#passages}`, title, body },
          choices: [
            { name: 'No', kind: 'reject_once', answer: undefined },
            { name: yes, kind: 'allow_once', answer: action },
          ],
        }).then((chosen) => chosen?.());
      },
      aside: (work) => work(),
      exit() {},
    });
    await confirming;
  }

  async #rest(cancelled: AbortSignal): Promise<void> {
    const session = this.#session;

    while (session.run && !cancelled.aborted) {
      const isAtRest = await session.run.isAtRest();
      const { status } = session;
      this.#look();

      if (status?.outcome) {
        await session.leave();
        return session.print([report(status, await whereaboutsOf(status))]);
      }
      if (!status || (isAtRest && openRequests(status).length === 0)) return;

      // `ended` rejects if a step could not be recorded.
      await Promise.race([sleep(LOOK_MS), session.run?.ended]);
    }
  }

  #changed(): void {
    const { streaming } = this.#session;
    if (streaming.length > this.#streamed)
      this.#send(chunk('agent_message', streaming.slice(this.#streamed)));
    this.#streamed = streaming.length;

    if (this.#isLookDue) return;
    this.#isLookDue = true;
    setTimeout(() => this.#look(), LOOK_MS);
  }

  #look(): void {
    const { run, status } = this.#session;
    this.#isLookDue = false;
    if (!run || !status) return;

    const entries = planOf(status);
    if (JSON.stringify(entries) !== this.#plan) this.#send({ sessionUpdate: 'plan', entries });
    this.#plan = JSON.stringify(entries);

    for (const request of openRequests(status).filter(({ id }) => !this.#asked.has(id))) {
      this.#asked.add(request.id);
      this.#ask(questionOf(request, run))
        .then(async (commands) => {
          if (!commands) return this.cancel();
          for (const command of commands) await this.#session.act(command);
        })
        .catch((error) => {
          this.#session.note(messageOf(error));
          if (
            this.#session.status?.approvals.some(
              ({ id, state }) => id === request.id && state === 'pending',
            )
          )
            this.cancel();
        });
    }
  }

  #show(passage: Passage): void {
    // The editor has shown what was typed there, and the Lead's words as they streamed.
    if (passage.kind === 'user' && !this.#isLoading) return;
    const wasStreamed = passage.kind === 'reply' && passage.from === 'lead' && this.#streamed > 0;

    this.#send(
      wasStreamed ? chunk('agent_message', '\n\n') : updateOf(passage, `event-${++this.#passages}`),
    );
  }

  #send(update: SessionUpdate): void {
    this.#client.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }
}
