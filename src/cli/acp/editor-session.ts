import { setTimeout as sleep } from 'node:timers/promises';
import type {
  AgentContext,
  ContentBlock,
  PromptResponse,
  SessionUpdate,
} from '@agentclientprotocol/sdk';
import {
  listOf,
  messageOf,
  openRun,
  type RequestStatus,
  type Run,
  requestsOf,
  type Status,
  withAttachments,
} from '../../index.ts';
import { openRequests } from '../interactive/requests.ts';
import { type Launch, Session } from '../interactive/session.ts';
import type { Passage } from '../interactive/transcript.ts';
import { report } from '../output/report.ts';
import { whereaboutsOf } from '../output/whereabouts.ts';
import { commandOf, OFFERED, runInEditor, WIDTH } from './commands.ts';
import { type Ask, askerOf, askForTrust, DECIDED, questionOf } from './questions.ts';
import { chunk, planOf, textOfPrompt, updateOf } from './updates.ts';

/** The requests are looked at no more often than this, however many records come. */
const LOOK_MS = 50;
/** The protocol has only whole plans. So a larger one is sent less often, and takes no more of the team's time. */
const PLAN_MS_A_TASK = 0.5;

/** The terminal's session, shown in an editor. A prompt lasts until the team is at rest. */
export class EditorSession {
  readonly id: string;

  readonly #launch: Launch;
  readonly #session: Session;
  readonly #client: AgentContext;
  readonly #ask: Ask;
  readonly #unusedServers: string[];
  /** The requests that the editor has been asked about, each with the way to withdraw that. */
  readonly #asked = new Map<string, AbortController>();

  /** Ends every prompt that has come so far. */
  #prompts = new AbortController();
  /** Prompts, loads and letting go of the run take turns. */
  #queue: Promise<unknown> = Promise.resolve();
  #hasBegun = false;
  /** The run has finished or broken, and the editor has yet to hear of it. */
  #isOver = false;
  #isLoading = false;
  #isClosing = false;
  #isLookDue = false;
  #isPlanDue = false;
  #streamed = 0;
  #plan = '[]';
  #planLength = 0;

  constructor(launch: Launch & { id: string }, client: AgentContext, unusedServers: string[]) {
    this.id = launch.id;
    this.#launch = launch;
    this.#client = client;
    this.#ask = askerOf(client, launch.id);
    this.#unusedServers = unusedServers;

    // The editor gives the same flags every time, and they must not undo a `/budget` or a `/model`.
    const { deny, onAsk } = launch.config;
    this.#session = new Session({ ...launch, resumeConfig: { deny, onAsk } })
      .on('passage', (passage) => this.#show(passage))
      .on('change', () => this.#changed())
      .on('over', () => {
        this.#isOver = true;
        this.#later(() => this.#reportEnd());
      })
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
  load(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#leave();
      const status = await (await openRun({ run: this.id })).glance();

      this.#hasBegun = true;
      this.#isLoading = true;
      await this.#session.recall(this.id).finally(() => {
        this.#isLoading = false;
      });

      this.#plan = '[]';
      this.#showPlan(status);
      await (status.outcome ? this.#report(status) : this.#session.open(this.id));
    });
  }

  prompt(blocks: ContentBlock[]): Promise<PromptResponse> {
    const cancelled = this.#prompts.signal;

    return this.#inTurn(async () => {
      const wasOpen = Boolean(this.#session.run);
      try {
        if (!cancelled.aborted) await this.#take(blocks, cancelled);
        await this.#rest(cancelled);
      } catch (error) {
        // The editor shows the prompt as over, so a team that it set going must not work on.
        if (!wasOpen) await this.#leave().catch(() => {});
        if (!cancelled.aborted) throw error;
      }
      if (!cancelled.aborted) return { stopReason: 'end_turn' };

      await this.#stop();
      return { stopReason: 'cancelled' };
    });
  }

  /** A team also works between prompts, as after a load. */
  cancel(): void {
    this.#prompts.abort();
    this.#prompts = new AbortController();
    this.#later(() => this.#stop());
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.cancel();
    await this.#queue;
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** For work that no request waits for. */
  #later(work: () => Promise<void>): void {
    this.#inTurn(work).catch((error) => this.#session.note(messageOf(error)));
  }

  /** Nothing may be spent once the editor shows that it has stopped. */
  async #stop(): Promise<void> {
    // After a cancel the Lead waits for the user's next word. After a close it goes on where it was.
    if (!this.#isClosing) await this.#session.run?.act({ command: 'hush' }).catch(() => {});
    this.#showPlan(await this.#leave());
  }

  #leave(): Promise<Status | undefined> {
    for (const question of this.#asked.values()) question.abort();
    this.#asked.clear();
    this.#isOver = false;
    this.#streamed = 0;
    return this.#session.leave();
  }

  async #take(blocks: ContentBlock[], cancelled: AbortSignal): Promise<void> {
    const session = this.#session;
    const command = commandOf(blocks);
    if (!command) return this.#hasBegun ? this.#say(blocks) : this.#begin(blocks, cancelled);

    await runInEditor(command.name, command.argument, {
      ...{ id: this.id, session, isStored: this.#hasBegun && !session.run },
      ask: (question) => this.#ask(question, cancelled),
    });
  }

  async #begin(blocks: ContentBlock[], cancelled: AbortSignal): Promise<void> {
    const session = this.#session;
    if (!this.#launch.trust) await askForTrust(this.#ask, cancelled);
    if (cancelled.aborted) return;

    await session.introduce(WIDTH);
    if (this.#unusedServers.length > 0) {
      const names = listOf(this.#unusedServers);
      session.note(
        `The editor's MCP servers (${names}) are not used. A team gets those of .mcp.json.`,
      );
    }
    await session.say('lead', textOfPrompt(blocks, session.root));
  }

  /** The message is made first, so that one which cannot be sent resumes nothing. */
  async #say(blocks: ContentBlock[]): Promise<void> {
    const session = this.#session;
    const stored = await openRun({ run: this.id });
    const { deny } = session.run?.settings ?? (await stored.settings());

    const typed = textOfPrompt(blocks, stored.location.repository.root);
    const rules = [...deny, ...(this.#launch.config.deny ?? [])];
    const text = await withAttachments(typed, process.cwd(), rules);

    if (!session.run) {
      if ((await stored.glance()).outcome) return session.continue({ run: this.id, text });
      await session.open(this.id);
    }
    await session.act({ command: 'send', to: 'lead', text });
  }

  async #rest(cancelled: AbortSignal): Promise<void> {
    const session = this.#session;

    while (session.run && !cancelled.aborted) {
      const isAtRest = await session.run.isAtRest();
      this.#look();

      if (this.#isOver) return this.#reportEnd();
      if (isAtRest && this.#asked.size === 0) return this.#showPlan(session.status);
      await sleep(LOOK_MS);
    }
  }

  /** Rejects if the run ended because a step could not be recorded. */
  async #reportEnd(): Promise<void> {
    const status = this.#isOver && (await this.#leave());
    if (!status) return;

    this.#showPlan(status);
    await this.#report(status);
  }

  async #report(status: Status): Promise<void> {
    this.#session.print([report(status, await whereaboutsOf(status))]);
  }

  #changed(): void {
    this.#stream();
    this.#planLater();
    if (this.#isLookDue) return;
    this.#isLookDue = true;
    setTimeout(() => this.#look(), LOOK_MS);
  }

  #planLater(): void {
    if (this.#isPlanDue) return;
    this.#isPlanDue = true;

    const show = () => {
      this.#isPlanDue = false;
      this.#showPlan(this.#session.status);
    };
    setTimeout(show, Math.max(LOOK_MS, this.#planLength * PLAN_MS_A_TASK)).unref();
  }

  /** A reply ends its paragraph, also one that broke off and will be made again. */
  #stream(): void {
    const { streaming } = this.#session;
    const news = streaming.length < this.#streamed ? '\n\n' : streaming.slice(this.#streamed);

    if (news) this.#send(chunk('agent_message', news));
    this.#streamed = streaming.length;
  }

  #look(): void {
    const { run } = this.#session;
    this.#isLookDue = false;
    if (!run) return;

    const requests = openRequests({ approvals: requestsOf(run.view) });
    const open = new Map(requests.map((request) => [request.id, request]));
    for (const [id, request] of open) if (!this.#asked.has(id)) void this.#put(request, run);

    // A terminal, the page or the rule that another answer added may have decided it.
    for (const [id, question] of this.#asked) {
      if (!open.has(id) && this.#asked.delete(id)) question.abort(DECIDED);
    }
  }

  /** A request that gets no decision stops the team, or the prompt would never end. */
  async #put(request: RequestStatus, run: Run): Promise<void> {
    const question = new AbortController();
    this.#asked.set(request.id, question);
    this.#showPlan(this.#session.status);

    try {
      const commands = await this.#ask(questionOf(request, run), question.signal);
      for (const command of commands ?? []) await this.#session.act(command);
      if (commands) return;
    } catch (error) {
      this.#session.note(messageOf(error));
    }

    this.#look();
    if (!question.signal.aborted) this.cancel();
  }

  #showPlan(status: Status | undefined): void {
    if (!status) return;

    const entries = planOf(status);
    const plan = JSON.stringify(entries);
    if (plan !== this.#plan) this.#send({ sessionUpdate: 'plan', entries });
    this.#plan = plan;
    this.#planLength = entries.length;
  }

  #show(passage: Passage): void {
    // The editor has shown what was typed there, and the Lead's words as they streamed.
    if (passage.kind === 'user' && !this.#isLoading) return;
    const wasStreamed = passage.kind === 'reply' && passage.from === 'lead' && this.#streamed > 0;

    if (wasStreamed) this.#stream();
    else this.#send(updateOf(passage));
  }

  #send(update: SessionUpdate): void {
    this.#client.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }
}
